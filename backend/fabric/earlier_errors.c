#include "backend/fabric/earlier_errors.h"

/* Short, so that `problems` right after a repair no longer shows the old errors. */
#define SHORTEST_QUIET (3 * G_TIME_SPAN_SECOND)

/* Nothing, if the other reading is the later one: a total that seemed to fall would be a reset. */
static uint64_t rise_since(const PortCounters *counters, const EarlierErrors *earlier,
                           Counter counter)
{
    if (earlier->time >= counters->time || !(counters->known & COUNTER_BIT(counter)))
        return 0;
    return counter_rise(earlier->totals[counter], counters_total(counters, counter),
                        counters->forms_differ & COUNTER_BIT(counter));
}

bool earlier_errors_show_fall(const Port *port, const EarlierErrors *earlier)
{
    return rise_since(port_counters(port), earlier, COUNTER_LINK_DOWNED);
}

/* Both ends count a fall. A node that boots may take its link down several times, but then counts
 * from zero. */
static uint64_t without_reboots(uint64_t falls, const Port *port)
{
    const PortCounters *far = port_counters(port->peer);

    if (!far || far->status != READING_GOOD || !(far->known & COUNTER_BIT(COUNTER_LINK_DOWNED)))
        return falls;
    return MIN(falls, counters_total(far, COUNTER_LINK_DOWNED));
}

/* A rise that this run did not see happened before its first reading. */
static int64_t latest_rise(const Port *port, const EarlierErrors *earlier, Counter counter)
{
    const PortCounters *counters = port_counters(port);
    int64_t before = counters->time - (int64_t)(counters->interval * G_USEC_PER_SEC);

    return counter_burst(port, counter) || before <= earlier->time ? counters->time : before;
}

static ErrorBurst burst_since(const Port *port, const EarlierErrors *earlier, Counter counter,
                              bool link_fell)
{
    const PortCounters *counters = port_counters(port);
    uint64_t rise = rise_since(counters, earlier, counter);
    ErrorBurst burst = earlier->bursts[counter];

    burst.last_rise = MIN(burst.last_rise, counters->time);
    burst.start = MIN(burst.start, burst.last_rise - 1);
    if (counter == COUNTER_LINK_DOWNED) {
        rise = without_reboots(rise, port);
    } else if (link_fell) {
        rise = 0;
        burst.has_retrained = true;
    }
    if (rise)
        burst_add(&burst, counter, rise, earlier->time, latest_rise(port, earlier, counter));
    else if (burst_is_over(&burst, counters, counter, counters->time, SHORTEST_QUIET))
        burst.count = 0;
    return burst;
}

/* A burst that reaches back to an earlier run may have a lower rate. It must not replace one of
 * this run unless it is alarming too. */
static bool says_more(const ErrorBurst *longer, const ErrorBurst *seen, Counter counter)
{
    if (!seen->count || burst_is_alarming(longer, counter))
        return longer->count > seen->count;
    return false;
}

void earlier_errors_apply(Fabric *fabric, Port *port, const EarlierErrors *earlier, bool link_fell)
{
    PortCounters *counters = &port->node->counters[port->number - 1];

    for (Counter counter = 0; counter < ERROR_COUNTERS; counter++) {
        ErrorBurst burst = burst_since(port, earlier, counter, link_fell);

        if (!burst.count)
            continue;
        if (!counters->errors)
            counters->errors = g_new0(ErrorTrack, 1);

        ErrorBurst *seen = &counters->errors->bursts[counter];
        burst.is_recalled = !seen->count;
        if (says_more(&burst, seen, counter))
            *seen = burst;
        port->node->counters_of_note = true;
        fabric->revision++;
    }
}
