/* Port counters as the front end keeps them: totals, its own baselines, rates and a short history.
 * The worker only passes readings on. */
#pragma once

#include "backend/fabric/fabric.h"

/* In the order of the wire, errors first. */
typedef enum {
    COUNTER_SYMBOL_ERRORS,
    COUNTER_LINK_RECOVERIES,
    COUNTER_LINK_DOWNED,
    COUNTER_RCV_ERRORS,
    COUNTER_RCV_REMOTE_ERRORS,
    COUNTER_RCV_RELAY_ERRORS,
    COUNTER_XMIT_DISCARDS,
    COUNTER_XMIT_CONSTRAINT_ERRORS,
    COUNTER_RCV_CONSTRAINT_ERRORS,
    COUNTER_INTEGRITY_ERRORS,
    COUNTER_BUFFER_OVERRUNS,
    COUNTER_VL15_DROPPED,
    COUNTER_XMIT_WAIT,
    COUNTER_XMIT_BYTES,
    COUNTER_RCV_BYTES,
    COUNTER_XMIT_PACKETS,
    COUNTER_RCV_PACKETS,
    COUNTER_COUNT,
} Counter;

#define ERROR_COUNTERS COUNTER_XMIT_WAIT
#define COUNTER_BIT(counter) (1U << (counter))

typedef struct {
    const char *name;       /* "symbol_errors" */
    const char *diags_name; /* "SymbolErrorCounter", as perfquery has it */
    const char *words;      /* "symbol errors" */
    unsigned bits;          /* of its basic form, in PortCounters */
    /* A rise is a problem from `least` errors on, at more than `per_hour`; never if that is 0. */
    unsigned least, per_hour;
} CounterInfo;

extern const CounterInfo counter_info[COUNTER_COUNT];

typedef enum {
    READING_NONE,
    READING_GOOD,
    READING_UNSUPPORTED, /* the node says that it has no counters */
    READING_REFUSED,     /* any other rejection, or a redirection that cannot be followed */
    READING_SILENT,
    READING_UNREACHABLE, /* no LID, or no Active port to get there by */
    READING_PARTITIONED, /* we are a limited member, and share no partition with it */
} ReadingStatus;

static inline bool reading_failed(ReadingStatus status)
{
    return status > READING_UNSUPPORTED;
}

/* Why there are no counters; NULL if there are, or nobody has asked. */
const char *reading_status_text(ReadingStatus status);

typedef struct {
    PortId port;
    uint8_t status;            /* ReadingStatus */
    bool after_clear;          /* we have just reset them ourselves */
    uint32_t known, saturated; /* sets of COUNTER_BIT */
    uint32_t forms_differ;     /* the set whose basic and 64-bit values are not the same */
    int64_t time;              /* monotonic microseconds */
    uint64_t values[COUNTER_COUNT];
} Reading;

static inline bool counter_counts_bytes(Counter counter)
{
    return counter == COUNTER_XMIT_BYTES || counter == COUNTER_RCV_BYTES;
}

/* Takes a value as the port gave it. Counters stick at their maximum, and data is counted in words
 * of four bytes. */
static inline void reading_set(Reading *reading, Counter counter, uint64_t value, bool is_extended)
{
    unsigned unit = counter_counts_bytes(counter) ? 4 : 1;
    uint64_t maximum = is_extended ? MIN(INT64_MAX, UINT64_MAX / unit)
                                   : (UINT64_C(1) << counter_info[counter].bits) - 1;

    reading->known |= COUNTER_BIT(counter);
    reading->saturated |= value >= maximum ? COUNTER_BIT(counter) : 0;
    reading->values[counter] = MIN(value, maximum) * unit;
}

/* An error counter's present run of rising. It is over after this long without a rise, or sooner:
 * see burst_is_over(). */
#define BURST_QUIET_SECONDS 600
typedef struct {
    int64_t start, last_rise; /* monotonic microseconds */
    uint64_t count;
    unsigned rises;     /* how many readings have shown one */
    bool has_retrained; /* the link has fallen since the last rise, as when its cable is changed */
    bool is_recalled;   /* it comes from comparing with an earlier run: this one has seen no rise */
} ErrorBurst;

typedef struct {
    float rates[ERROR_COUNTERS];
    ErrorBurst bursts[ERROR_COUNTERS];
} ErrorTrack;

/* What graphs are drawn of. */
typedef enum { SERIES_XMIT, SERIES_RCV, SERIES_WAIT, SERIES_ERRORS, SERIES_COUNT } Series;
#define HISTORY_LENGTH 24

/* A port's latest rates, a byte each, the oldest first. */
typedef struct RateHistory {
    uint8_t steps[SERIES_COUNT][HISTORY_LENGTH];
} RateHistory;

/* There is one for each port of a subnet, so what few ports need hangs from a pointer, and what a
 * ranking reads comes first. */
typedef struct PortCounters {
    uint8_t status; /* of the latest attempt; all else is from the latest good reading */
    uint8_t history_length;
    bool was_cleared : 1; /* by this run */
    /* For subnet/error_memory.c. */
    bool is_recalled : 1, is_first : 1, is_unsaved : 1;
    uint32_t next_save;

    uint32_t known, saturated;
    float interval; /* seconds between the last two readings; 0 before the second */
    float rates[COUNTER_COUNT - ERROR_COUNTERS]; /* of the counters that are no errors */
    ErrorTrack *errors;                          /* NULL until an error counter rises */
    int64_t time;
    uint32_t forms_differ;
    uint32_t reset_at;  /* when a reset that was not ours was noticed, in Unix seconds; or 0 */
    uint64_t *baseline; /* by Counter, or NULL */

    /* See counters_total(). The errors are `many` once one of them has outgrown `few`. */
    uint64_t *many;
    uint16_t few[ERROR_COUNTERS];
    uint64_t traffic[COUNTER_COUNT - ERROR_COUNTERS];
} PortCounters;

/* As the hardware has it. */
static inline uint64_t counters_total(const PortCounters *counters, Counter counter)
{
    if (counter >= ERROR_COUNTERS)
        return counters->traffic[counter - ERROR_COUNTERS];
    return counters->many ? counters->many[counter] : counters->few[counter];
}

/* The first `count` of them, and all of them. */
void counters_get_totals(const PortCounters *counters, uint64_t *totals, unsigned count);
void counters_set_totals(PortCounters *counters, const uint64_t *totals);

/* Whether its error counters have these totals. */
bool counters_have_errors(const PortCounters *counters, const uint64_t *totals);

/* Raises the fabric's `readings`, and its `revision` too if errors rise, stop or saturate, or
 * readings begin or cease to fail. */
void counters_apply(Fabric *fabric, const Reading *reading);

/* By how much it has risen at least. One that fell was reset, and has risen by its new value;
 * unless that is the old total of its other form. */
static inline uint64_t counter_rise(uint64_t before, uint64_t now, bool forms_differ)
{
    return now >= before ? now - before : forms_differ ? 0 : now;
}

/* Adds a rise between two readings, or begins anew with it. */
void burst_add(ErrorBurst *burst, Counter counter, uint64_t rise, int64_t before, int64_t now);
bool burst_is_alarming(const ErrorBurst *burst, Counter counter);

/* Whether the counter has been still for long enough. A link that erred steadily is soon known to
 * be mended, but unless it has been retrained, no sooner than `shortest_quiet`. */
bool burst_is_over(const ErrorBurst *burst, const PortCounters *counters, Counter counter,
                   int64_t now, int64_t shortest_quiet);

/* Makes the port's totals count from their present values. */
void counters_set_baseline(Port *port);

/* For a port whose link has passed `verify`; it may be NULL. Discards are not the cable's doing,
 * and their bursts stay. */
void counters_end_bursts(Fabric *fabric, const Port *port);

static inline bool counter_tells_of_cable(Counter counter)
{
    return counter <= COUNTER_RCV_ERRORS || counter == COUNTER_INTEGRITY_ERRORS ||
           counter == COUNTER_BUFFER_OVERRUNS;
}

void node_free_counters(Node *node);

/* NULL before the first attempt to read them. */
static inline const PortCounters *port_counters(const Port *port)
{
    const PortCounters *all = port && port->number ? port->node->counters : NULL;

    return all && all[port->number - 1].status ? &all[port->number - 1] : NULL;
}

/* Whether sweeps read the port: it has a link, or has had one. */
bool port_has_counted_link(const Port *port);

/* The total since the baseline; false if unknown or out of date. */
bool counter_value(const Port *port, Counter counter, uint64_t *value);
bool counter_is_saturated(const Port *port, Counter counter);

/* Per second, between the last two readings; NAN if unknown, as when it is saturated. */
double counter_rate(const Port *port, Counter counter);

/* Whether the port has the counter, or may have, and yet its rate is unknown. */
bool counter_rate_is_missing(const Port *port, Counter counter);

/* The sum of the rates of all the errors that can make a problem. If some are missing, it is a
 * lower bound, and NAN in place of 0. */
double port_error_rate(const Port *port);
bool port_error_rate_is_partial(const Port *port);

/* The burst, if the counter has risen lately; else NULL. */
const ErrorBurst *counter_burst(const Port *port, Counter counter);

/* The burst, if the counter rises faster than counter_info allows; else NULL. */
const ErrorBurst *counter_alarm(const Port *port, Counter counter);

/* Makes room for it if need be. */
RateHistory *port_rate_history(const Port *port);

/* Fills in up to HISTORY_LENGTH rates, one for each reading, oldest first and right to about 6%;
 * NAN where unknown. Gives their number. */
unsigned counters_history(const Port *port, Series series, double *rates);
