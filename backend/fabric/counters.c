#include "backend/fabric/counters.h"

#include "backend/fabric/port.h"

#include <math.h>
#include <string.h>

/* 120 symbol errors an hour is about what a bit error rate of 1e-12 allows on a 4x QDR link. The
 * counters without a limit also rise on healthy fabrics, or point to a fault on another link. */
const CounterInfo counter_info[COUNTER_COUNT] = {
    {"symbol_errors", "SymbolErrorCounter", "symbol errors", 16, 5, 120},
    {"link_recoveries", "LinkErrorRecoveryCounter", "link recoveries", 8, 3, 6},
    {"link_downed", "LinkDownedCounter", "link downed", 8, FLAP_THRESHOLD, 6},
    {"rcv_errors", "PortRcvErrors", "rcv errors", 16, 3, 10},
    {"rcv_remote_errors", "PortRcvRemotePhysicalErrors", "rcv remote errors", 16},
    {"rcv_relay_errors", "PortRcvSwitchRelayErrors", "rcv relay errors", 16},
    {"xmit_discards", "PortXmitDiscards", "xmit discards", 16, 100, 6000},
    {"xmit_constraint_errors", "PortXmitConstraintErrors", "xmit constraint errors", 8, 100, 6000},
    {"rcv_constraint_errors", "PortRcvConstraintErrors", "rcv constraint errors", 8, 100, 6000},
    {"integrity_errors", "LocalLinkIntegrityErrors", "integrity errors", 4, 1, 1},
    {"buffer_overruns", "ExcessiveBufferOverrunErrors", "buffer overruns", 4, 1, 1},
    {"vl15_dropped", "VL15Dropped", "vl15 dropped", 16},
    {"xmit_wait", "PortXmitWait", "xmit wait", 32},
    {"xmit_bytes", "PortXmitData", "xmit bytes", 32},
    {"rcv_bytes", "PortRcvData", "rcv bytes", 32},
    {"xmit_packets", "PortXmitPkts", "xmit packets", 32},
    {"rcv_packets", "PortRcvPkts", "rcv packets", 32},
};

/* Rates over a shorter time than this say more about the MADs' timing than about the link. */
#define SHORTEST_INTERVAL (G_USEC_PER_SEC / 20)
/* A steady burst is over early, once it has missed this many errors at its rate. */
#define ERRORS_MISSED 30
#define STEADY_RISES 3
#define SHORTEST_QUIET G_TIME_SPAN_MINUTE
#define BURST_QUIET ((int64_t)BURST_QUIET_SECONDS * G_USEC_PER_SEC)

/* History holds a rate in a byte: 0 is none, and each step above it is 2^(1/6) times the last. */
#define HISTORY_UNKNOWN 255
#define STEPS_PER_DOUBLING 6
#define STEP_OF_ONE 13

const char *reading_status_text(ReadingStatus status)
{
    static const char *const texts[] = {[READING_UNSUPPORTED] = "unsupported",
                                        [READING_REFUSED] = "refused, or redirected out of reach",
                                        [READING_SILENT] = "no answer",
                                        [READING_UNREACHABLE] = "no LID or no Active path",
                                        [READING_PARTITIONED] = "no path for a limited member"};
    return texts[status];
}

void counters_get_totals(const PortCounters *counters, uint64_t *totals, unsigned count)
{
    for (Counter counter = 0; counter < count; counter++)
        totals[counter] = counters_total(counters, counter);
}

void counters_set_totals(PortCounters *counters, const uint64_t *totals)
{
    for (Counter counter = 0; counter < ERROR_COUNTERS; counter++) {
        counters->few[counter] = totals[counter];
        if (totals[counter] > UINT16_MAX && !counters->many)
            counters->many = g_new(uint64_t, ERROR_COUNTERS);
    }
    if (counters->many)
        memcpy(counters->many, totals, ERROR_COUNTERS * sizeof *totals);
    memcpy(counters->traffic, totals + ERROR_COUNTERS, sizeof counters->traffic);
}

bool counters_have_errors(const PortCounters *counters, const uint64_t *totals)
{
    for (Counter counter = 0; counter < ERROR_COUNTERS; counter++)
        if (counters_total(counters, counter) != totals[counter])
            return false;
    return true;
}

RateHistory *port_rate_history(const Port *port)
{
    Node *node = port->node;

    if (!node->rate_history)
        node->rate_history = g_new0(RateHistory, node->port_count);
    return &node->rate_history[port->number - 1];
}

static uint8_t history_step(double rate)
{
    if (isnan(rate))
        return HISTORY_UNKNOWN;
    if (rate <= 0)
        return 0;

    long step = lround(log2(rate) * STEPS_PER_DOUBLING) + STEP_OF_ONE;
    return CLAMP(step, 1, HISTORY_UNKNOWN - 1);
}

static void add_history(const Port *port, PortCounters *counters)
{
    double rates[SERIES_COUNT] = {counter_rate(port, COUNTER_XMIT_BYTES),
                                  counter_rate(port, COUNTER_RCV_BYTES),
                                  counter_rate(port, COUNTER_XMIT_WAIT), port_error_rate(port)};

    for (Series series = 0; series < SERIES_COUNT; series++) {
        uint8_t *steps = port_rate_history(port)->steps[series];
        memmove(steps, steps + 1, HISTORY_LENGTH - 1);
        steps[HISTORY_LENGTH - 1] = history_step(rates[series]);
    }
    counters->history_length = MIN(counters->history_length + 1, HISTORY_LENGTH);
}

unsigned counters_history(const Port *port, Series series, double *rates)
{
    const PortCounters *counters = port_counters(port);
    unsigned length = counters ? counters->history_length : 0;

    for (unsigned i = 0; i < length; i++) {
        int step = port_rate_history(port)->steps[series][HISTORY_LENGTH - length + i];
        rates[i] = step ? exp2((double)(step - STEP_OF_ONE) / STEPS_PER_DOUBLING) : 0;
        if (step == HISTORY_UNKNOWN)
            rates[i] = NAN;
    }
    return length;
}

bool burst_is_alarming(const ErrorBurst *burst, Counter counter)
{
    const CounterInfo *info = &counter_info[counter];
    double hours = (double)(burst->last_rise - burst->start) / G_TIME_SPAN_HOUR;

    return info->per_hour && burst->count >= info->least &&
           (double)burst->count > info->per_hour * hours;
}

void burst_add(ErrorBurst *burst, Counter counter, uint64_t rise, int64_t before, int64_t now)
{
    /* A long, harmless trickle must not lower the rate of a new burst. */
    int64_t since = burst_is_alarming(burst, counter) ? burst->last_rise : burst->start;

    if (!burst->count || now - since > BURST_QUIET)
        *burst = (ErrorBurst){.start = before};
    *burst = (ErrorBurst){burst->start, now, burst->count + rise, burst->rises + 1};
}

bool burst_is_over(const ErrorBurst *burst, const PortCounters *counters, Counter counter,
                   int64_t now, int64_t shortest_quiet)
{
    int64_t quiet = now - burst->last_rise;

    /* A saturated counter cannot show that errors have stopped. */
    if (counters->saturated & COUNTER_BIT(counter) && !burst->has_retrained)
        return false;
    if (quiet > BURST_QUIET)
        return true;
    return counter != COUNTER_LINK_DOWNED && burst_is_alarming(burst, counter) &&
           (burst->has_retrained || quiet >= shortest_quiet) &&
           (double)burst->count * (double)quiet >=
               ERRORS_MISSED * (double)(burst->last_rise - burst->start);
}

/* Returns whether there is anything new to say of the counter. */
static bool follow_burst(PortCounters *counters, Counter counter, uint64_t rise, int64_t now)
{
    ErrorBurst *burst = &counters->errors->bursts[counter];
    bool was_alarming = burst_is_alarming(burst, counter);

    if (rise) {
        burst_add(burst, counter, rise, counters->time, now);
        return true;
    }
    if (!burst_is_over(burst, counters, counter, now,
                       burst->rises >= STEADY_RISES ? SHORTEST_QUIET : BURST_QUIET))
        return false;
    *burst = (ErrorBurst){0};
    return was_alarming;
}

static bool follow_errors(PortCounters *counters, const uint64_t *rises, int64_t now)
{
    bool changed = false;

    for (Counter counter = 0; counter < ERROR_COUNTERS && !counters->errors; counter++)
        if (rises[counter])
            counters->errors = g_new0(ErrorTrack, 1);
    for (Counter counter = 0; counter < ERROR_COUNTERS && counters->errors; counter++) {
        /* Any link makes errors as it falls, as when its host reboots. */
        bool excused = rises[COUNTER_LINK_DOWNED] && counter != COUNTER_LINK_DOWNED;
        counters->errors->rates[counter] = (float)rises[counter] / counters->interval;
        counters->errors->bursts[counter].has_retrained |= excused;
        changed |= follow_burst(counters, counter, excused ? 0 : rises[counter], now);
    }
    return changed;
}

/* What was counted since the baseline carries over a reset. Returns the set of those that fell. */
static uint32_t measure_rises(PortCounters *counters, const Reading *reading, uint64_t *rises)
{
    uint32_t fallen = 0;

    for (Counter counter = 0; counter < COUNTER_COUNT; counter++) {
        uint64_t before = counters_total(counters, counter), now = reading->values[counter];

        if (!(counters->known & reading->known & COUNTER_BIT(counter)))
            continue;
        rises[counter] = counter_rise(before, now, reading->forms_differ & COUNTER_BIT(counter));
        if (now < before) {
            fallen |= COUNTER_BIT(counter);
            if (counters->baseline)
                counters->baseline[counter] -= before + rises[counter] - now;
        }
    }
    return fallen;
}

static bool compare_with_last(PortCounters *counters, const Reading *reading)
{
    uint64_t rises[COUNTER_COUNT] = {0};
    uint32_t fallen = measure_rises(counters, reading, rises);
    uint32_t timed = counters->known & reading->known & ~fallen & ~reading->saturated;

    counters->interval = (float)(reading->time - counters->time) / G_USEC_PER_SEC;
    for (Counter counter = ERROR_COUNTERS; counter < COUNTER_COUNT; counter++)
        counters->rates[counter - ERROR_COUNTERS] =
            timed & COUNTER_BIT(counter) ? (float)rises[counter] / counters->interval : NAN;
    if (fallen)
        counters->reset_at = g_get_real_time() / G_USEC_PER_SEC;

    bool has_news = follow_errors(counters, rises, reading->time);
    counters->is_unsaved |= has_news || !counters_have_errors(counters, reading->values);
    return has_news || fallen;
}

static void forget(PortCounters *counters)
{
    g_free(counters->baseline);
    g_free(counters->errors);
    g_free(counters->many);
    *counters = (PortCounters){0};
}

void counters_apply(Fabric *fabric, const Reading *reading)
{
    Port *port = fabric_port(fabric, reading->port);
    Node *node = port->node;

    if (!port->number)
        return;
    if (!node->counters)
        node->counters = g_new0(PortCounters, node->port_count);

    PortCounters *counters = &node->counters[port->number - 1];
    if (reading->after_clear) {
        forget(counters);
        counters->was_cleared = counters->is_unsaved = true;
    }
    fabric->readings++;
    fabric->first_readings += !counters->is_recalled;
    fabric->revision += reading_failed(counters->status) != reading_failed(reading->status);
    counters->status = reading->status;
    node->counters_of_note |= reading_failed(reading->status);
    if (reading->status != READING_GOOD ||
        (counters->known && reading->time - counters->time < SHORTEST_INTERVAL))
        return;

    if (counters->known)
        fabric->revision += compare_with_last(counters, reading);
    fabric->revision += reading->after_clear || counters->saturated != reading->saturated;
    node->counters_of_note |= counters->errors || reading->saturated;
    counters->known = reading->known;
    counters->saturated = reading->saturated;
    counters->forms_differ = reading->forms_differ;
    counters->time = reading->time;
    counters_set_totals(counters, reading->values);
    if (counters->interval > 0)
        add_history(port, counters);
}

void counters_set_baseline(Port *port)
{
    PortCounters *counters = (PortCounters *)port_counters(port);

    if (!counters || !counters->known)
        return;
    if (!counters->baseline)
        counters->baseline = g_new(uint64_t, COUNTER_COUNT);
    counters_get_totals(counters, counters->baseline, COUNTER_COUNT);
    g_clear_pointer(&counters->errors, g_free);
    counters->reset_at = 0;
}

void counters_end_bursts(Fabric *fabric, const Port *port)
{
    PortCounters *counters = (PortCounters *)port_counters(port);

    if (!counters || !counters->errors)
        return;
    for (Counter counter = 0; counter < ERROR_COUNTERS; counter++)
        if (counter_tells_of_cable(counter))
            counters->errors->bursts[counter] = (ErrorBurst){0};
    counters->is_unsaved = true;
    fabric->readings++;
    fabric->revision++;
}

void node_free_counters(Node *node)
{
    for (unsigned i = 0; node->counters && i < node->port_count; i++)
        forget(&node->counters[i]);
    g_clear_pointer(&node->counters, g_free);
    g_clear_pointer(&node->rate_history, g_free);
}

bool port_has_counted_link(const Port *port)
{
    if (!node_is_present(port->node) || !port->number)
        return false;
    return port->peer || (node_is_switch(port->node) && (port_is_up(port) || port->former_peer));
}

/* The counters, if this one is among them and the latest attempt to read it went well. */
static const PortCounters *current(const Port *port, Counter counter)
{
    const PortCounters *counters = port_counters(port);
    bool is_good = counters && counters->status == READING_GOOD && port_has_counted_link(port);

    return is_good && counters->known & COUNTER_BIT(counter) ? counters : NULL;
}

bool counter_value(const Port *port, Counter counter, uint64_t *value)
{
    const PortCounters *counters = port_counters(port);

    if (!counters || counters->status != READING_GOOD || !node_is_present(port->node) ||
        !(counters->known & COUNTER_BIT(counter)))
        return false;
    *value =
        counters_total(counters, counter) - (counters->baseline ? counters->baseline[counter] : 0);
    return true;
}

bool counter_is_saturated(const Port *port, Counter counter)
{
    const PortCounters *counters = port_counters(port);

    return counters && counters->saturated & COUNTER_BIT(counter);
}

double counter_rate(const Port *port, Counter counter)
{
    const PortCounters *counters = current(port, counter);

    if (!counters || counters->interval <= 0 || counter_is_saturated(port, counter))
        return NAN;
    if (counter >= ERROR_COUNTERS)
        return counters->rates[counter - ERROR_COUNTERS];
    return counters->errors ? counters->errors->rates[counter] : 0;
}

bool counter_rate_is_missing(const Port *port, Counter counter)
{
    const PortCounters *counters = port_counters(port);
    bool lacks_it =
        counters &&
        (counters->status == READING_UNSUPPORTED ||
         (counters->status == READING_GOOD && !(counters->known & COUNTER_BIT(counter))));

    return !lacks_it && isnan(counter_rate(port, counter));
}

bool port_error_rate_is_partial(const Port *port)
{
    const PortCounters *counters = port_counters(port);

    for (Counter counter = 0; counters && counters->saturated && counter < ERROR_COUNTERS;
         counter++)
        if (counter_info[counter].per_hour && counter_is_saturated(port, counter))
            return true;
    return counter_rate_is_missing(port, COUNTER_SYMBOL_ERRORS);
}

double port_error_rate(const Port *port)
{
    const PortCounters *counters = current(port, COUNTER_SYMBOL_ERRORS);
    double sum = 0;

    if (!counters || counters->interval <= 0)
        return NAN;
    for (Counter counter = 0; counter < ERROR_COUNTERS && counters->errors; counter++)
        sum += counter_info[counter].per_hour ? counters->errors->rates[counter] : 0;
    return sum > 0 || !port_error_rate_is_partial(port) ? sum : NAN;
}

const ErrorBurst *counter_burst(const Port *port, Counter counter)
{
    const PortCounters *counters = port_counters(port);
    const ErrorBurst *burst =
        counters && counters->errors ? &counters->errors->bursts[counter] : NULL;

    return burst && burst->count && port_has_counted_link(port) ? burst : NULL;
}

const ErrorBurst *counter_alarm(const Port *port, Counter counter)
{
    const ErrorBurst *burst = counter_burst(port, counter);

    return burst && burst_is_alarming(burst, counter) ? burst : NULL;
}
