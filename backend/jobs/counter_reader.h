/* Reads or clears one port's counters, with all that it takes to talk to the node's agent, and
 * passes the reading to the front end. */
#pragma once

#include "backend/fabric/counters.h"
#include "backend/jobs/engine.h"

/* MADs that may await one node's answer. */
#define NODE_WINDOW 4

typedef enum {
    READ_ALL,
    READ_ERRORS, /* leaves out traffic, which saves a MAD on older nodes */
    CLEAR_AND_READ,
} ReadMode;

typedef struct CounterReader CounterReader;

/* After a clear, a status that is not good means that the clear itself failed or is in doubt. */
typedef void ReadDone(const Reading *reading, void *data);

CounterReader *counter_reader(Engine *engine);

/* `done` may be called from within, when the port is out of reach. Gives about how many MADs this
 * takes. */
unsigned counter_reader_start(CounterReader *reader, const Port *port, ReadMode mode,
                              Priority priority, ReadDone *done, void *data);

/* Whether so many reads are under way that a sweep should wait. */
bool counter_reader_is_full(const CounterReader *reader);

/* Readings are passed on in batches; this sends the present one now. */
void counter_reader_flush(CounterReader *reader);
