/* The SL that the SA gives for the path to each LID. On a torus, any other can deadlock. */
#pragma once

#include "backend/jobs/engine.h"

/* In place of an SL: partitions keep us from the port. */
#define NO_PATH 16

/* Asks for every path at once, unless that was done lately: for a job that visits all nodes. */
void service_levels_prefetch(Engine *engine);

/* -1 if the SA has to be asked first; but 0 while it does not answer. */
int service_level(Engine *engine, unsigned lid);

/* Calls `known` once service_level() has an answer. `guid` is that of the port with the LID. */
void service_level_ask(Engine *engine, unsigned lid, uint64_t guid, void (*known)(void *data),
                       void *data);
