/* What the counters say of a link, and links that keep falling. */
#include "backend/fabric/problems/checks/errors.h"

#include "backend/fabric/problems/checks/checks.h"
#include "backend/fabric/problems/slowed_links.h"
#include "backend/fabric/records.h"

/* link_downed also counts ports that were disabled on purpose. Where we have watched the link
 * ourselves and not seen it flap, only this many counted falls overrule us. */
#define FALLS_BEYOND_DOUBT 10
/* A change is in the journal at most this long before its link falls. */
#define CHANGE_DELAY G_TIME_SPAN_SECOND

#define LINK_LAYER_COUNTERS                                                      \
    (COUNTER_BIT(COUNTER_SYMBOL_ERRORS) | COUNTER_BIT(COUNTER_LINK_RECOVERIES) | \
     COUNTER_BIT(COUNTER_RCV_ERRORS) | COUNTER_BIT(COUNTER_INTEGRITY_ERRORS) |   \
     COUNTER_BIT(COUNTER_BUFFER_OVERRUNS))

typedef struct {
    GString *text; /* NULL while there is nothing to say */
    const Port *last_end;
    uint32_t counters;
    double measure;
} Evidence;

/* The clauses about one end share a tag, which follows the last of them. */
static GString *next_clause(Evidence *evidence, const Port *end, Counter counter, double measure)
{
    if (!evidence->text)
        evidence->text = g_string_new(NULL);
    if (evidence->last_end == end)
        g_string_append(evidence->text, ", ");
    else if (evidence->last_end)
        g_string_append_printf(evidence->text, "%s; ", end_tag(evidence->last_end));
    evidence->last_end = end;
    evidence->counters |= COUNTER_BIT(counter);
    evidence->measure = MAX(evidence->measure, measure);
    return evidence->text;
}

static void append_span(GString *text, const ErrorBurst *burst)
{
    double seconds = (double)(burst->last_rise - burst->start) / G_USEC_PER_SEC;

    if (seconds < 120)
        g_string_append_printf(text, " in %.0f s", MAX(seconds, 1));
    else if (seconds < 7200)
        g_string_append_printf(text, " in %.0f min", seconds / 60);
    else
        g_string_append_printf(text, " in %.0f h", seconds / 3600);
}

static void gather_rises(Evidence *evidence, const Port *end)
{
    for (Counter counter = 0; counter < ERROR_COUNTERS; counter++) {
        const ErrorBurst *burst =
            counter == COUNTER_LINK_DOWNED ? NULL : counter_alarm(end, counter);
        if (!burst)
            continue;

        double seconds = (double)(burst->last_rise - burst->start) / G_USEC_PER_SEC;
        double excess = (double)burst->count * 3600 / seconds / counter_info[counter].per_hour;
        GString *text = next_clause(evidence, end, counter, excess);
        g_string_append_printf(text, "%s +%" PRIu64, counter_info[counter].words, burst->count);
        append_span(text, burst);
        if (counter_is_saturated(end, counter))
            g_string_append(text, " and now saturated");
    }
}

static void gather_totals(Evidence *evidence, const Port *end, const Thresholds *thresholds)
{
    for (Counter counter = 0; counter < COUNTER_COUNT; counter++) {
        uint64_t value, limit = thresholds->limits[counter];

        if (thresholds->set & COUNTER_BIT(counter) && counter_value(end, counter, &value) &&
            value > limit)
            g_string_append_printf(next_clause(evidence, end, counter, (double)value),
                                   "%s %" PRIu64 ", over the limit of %" PRIu64,
                                   counter_info[counter].words, value, limit);
    }
}

/* A narrow counter on a very bad cable fills up in seconds, and then looks like an old total. */
static void gather_saturated(Evidence *evidence, const Port *end)
{
    for (Counter counter = 0; counter < ERROR_COUNTERS; counter++) {
        uint64_t value;

        if (counter_info[counter].per_hour && counter_is_saturated(end, counter) &&
            counter_value(end, counter, &value) && !counter_alarm(end, counter))
            g_string_append_printf(next_clause(evidence, end, counter, evidence->measure + 1),
                                   "%s saturated", counter_info[counter].words);
    }
}

static const char *advice_on_rises(uint32_t counters)
{
    if (counters & LINK_LAYER_COUNTERS)
        return "reseat, clean or replace the cable; `disable` the port meanwhile";
    if (counters & COUNTER_BIT(COUNTER_XMIT_DISCARDS))
        return "packets wait until they are dropped: look for a stalled node behind this port";
    return "check the partitions that the SM gives these ports";
}

static void report(Checker *checker, const Port *port, ProblemKind kind, Evidence *evidence)
{
    if (!evidence->text)
        return;

    const Port *end = evidence->last_end;
    Problem *problem = problem_new(kind, "%s%s%s", evidence->text->str, end_tag(end),
                                   kind == PROBLEM_SATURATED ? ", so a rise cannot be seen" : "");
    problem->measure = evidence->measure;
    problem->counters = evidence->counters;
    if (kind == PROBLEM_SATURATED &&
        !(evidence->counters & (LINK_LAYER_COUNTERS | COUNTER_BIT(COUNTER_LINK_DOWNED))))
        problem->severity = SEVERITY_INFO;
    if (kind == PROBLEM_SATURATED)
        problem_advise(problem, "`clear-counters` on %s, and see whether they come back",
                       port_label(end).text);
    else if (kind == PROBLEM_ERRORS_RISING)
        problem_advise(problem, "%s", advice_on_rises(evidence->counters));
    else
        problem_advise(problem, "`clear-counters`, and see whether they rise again");
    findings_add_link(checker->findings, problem, port, 0);
    g_string_free(evidence->text, TRUE);
}

/* Subtracts the falls that our own changes have caused since then. */
static uint64_t without_own_changes(uint64_t falls, const Criteria *criteria, const Port *end,
                                    int64_t since)
{
    unsigned changes = criteria->limits ? limits_count_changes(criteria->limits, end, since) : 0;

    return falls - MIN(falls, changes);
}

static uint64_t recent_falls(const Criteria *criteria, const Port *end)
{
    const ErrorBurst *burst = counter_burst(end, COUNTER_LINK_DOWNED);

    return burst ? without_own_changes(burst->count, criteria, end,
                                       burst->start + criteria->to_unix - CHANGE_DELAY)
                 : 0;
}

/* 0 unless the link is flapping. */
static uint64_t falls(const Criteria *criteria, const Port *end)
{
    bool was_seen = criteria->now < end->facts.changed_at + FLAP_QUIET_SECONDS;
    uint64_t recent = recent_falls(criteria, end), total = 0;

    if (port_is_flapping(end, criteria->now))
        return end->facts.flaps;
    if (counter_alarm(end, COUNTER_LINK_DOWNED) &&
        recent >= (was_seen ? FALLS_BEYOND_DOUBT : FLAP_THRESHOLD))
        return recent;
    /* A link with many earlier falls that falls again while we watch is still flapping. */
    if (criteria->brief && recent && !counter_burst(end, COUNTER_LINK_DOWNED)->is_recalled &&
        counter_value(end, COUNTER_LINK_DOWNED, &total))
        total = without_own_changes(total, criteria, end, 0);
    return total >= FLAP_THRESHOLD ? total : 0;
}

/* Whether what the counter shows is a problem at either end of the link. */
static bool is_proven(const Criteria *criteria, const Port *port, Counter counter)
{
    const Port *peer = port_cabled_peer(port);

    if (counter == COUNTER_LINK_DOWNED)
        return falls(criteria, port) || (peer && falls(criteria, peer));
    return counter_alarm(port, counter) || counter_alarm(peer, counter);
}

Counter counter_in_doubt(const Criteria *criteria, const Port *port, bool watch_is_over)
{
    for (Counter counter = 0; counter < ERROR_COUNTERS; counter++) {
        const ErrorBurst *burst = counter_burst(port, counter);
        if (!burst || burst->is_recalled || !counter_info[counter].per_hour)
            continue;

        uint64_t count =
            counter == COUNTER_LINK_DOWNED ? recent_falls(criteria, port) : burst->count;
        if (counter == COUNTER_LINK_DOWNED && count == 1 && watch_is_over)
            continue;

        double hours = (double)(port_counters(port)->time - burst->start) / G_TIME_SPAN_HOUR;
        if ((double)count > counter_info[counter].per_hour * hours &&
            !is_proven(criteria, port, counter))
            return counter;
    }
    return COUNTER_COUNT;
}

static void check_link(Checker *checker, const Port *port)
{
    const Thresholds *thresholds = checker->criteria->thresholds;
    const Port *ends[] = {port, port_cabled_peer(port)};
    Evidence rises = {0}, totals = {0}, saturated = {0};
    uint64_t most_falls = 0;
    const ErrorBurst *timed_falls = NULL;

    for (unsigned i = 0; i < 2 && ends[i]; i++) {
        uint64_t count = falls(checker->criteria, ends[i]);

        if (count > most_falls) {
            most_falls = count;
            timed_falls = count == recent_falls(checker->criteria, ends[i])
                              ? counter_burst(ends[i], COUNTER_LINK_DOWNED)
                              : NULL;
        }
        gather_rises(&rises, ends[i]);
        if (port_is_up(ends[i]))
            gather_saturated(&saturated, ends[i]);
        if (thresholds)
            gather_totals(&totals, ends[i], thresholds);
    }
    report(checker, port, PROBLEM_ERRORS_RISING, &rises);
    report(checker, port, PROBLEM_OVER_THRESHOLD, &totals);
    report(checker, port, PROBLEM_SATURATED, &saturated);
    if (most_falls) {
        g_autoptr(GString) when = g_string_new(timed_falls ? "" : " so far");
        if (timed_falls)
            append_span(when, timed_falls);

        Problem *problem = problem_new(PROBLEM_FLAPPING, "the link fell %" PRIu64 " times%s",
                                       most_falls, when->str);
        problem->measure = (double)most_falls;
        problem->counters = COUNTER_BIT(COUNTER_LINK_DOWNED);
        problem_advise(problem, "`disable` the port, since each fall reroutes the subnet; then "
                                "replace the cable");
        findings_add_link(checker->findings, problem, port, 0);
    }
}

/* Errors an hour of the node's uptime. That counts as at least an hour, or the errors of a boot
 * would pass for a high rate. */
static void gather_averages(Evidence *evidence, const Criteria *criteria, const Port *end)
{
    const PortCounters *counters = port_counters(end);
    const Firmware *firmware = counters ? node_firmware(end->node) : NULL;

    if (!firmware || !firmware->uptime || (criteria->live && !counters->is_first))
        return;

    double hours = MAX(firmware->uptime / 3600.0, 1);
    for (Counter counter = 0; counter < ERROR_COUNTERS; counter++) {
        const CounterInfo *info = &counter_info[counter];
        uint64_t total;

        if (info->per_hour && counter_value(end, counter, &total) &&
            (double)total > info->per_hour * hours && !counter_alarm(end, counter))
            g_string_append_printf(next_clause(evidence, end, counter, (double)total),
                                   "%" PRIu64
                                   " %s in %.0f h of uptime, over the limit of %u an hour",
                                   total, info->words, hours, info->per_hour);
    }
}

/* Limits on totals from a file take the place of these. */
void check_totals(Checker *checker)
{
    const Criteria *criteria = checker->criteria;

    if (criteria->thresholds && criteria->thresholds->set)
        return;
    FOR_EACH_NODE(checker->fabric, node) {
        FOR_EACH_PORT(node, port) {
            const PortCounters *counters = port_counters(port);
            Evidence near = {0}, far = {0};

            if (!counters || (criteria->live && !counters->is_first) || !port->peer)
                continue;
            gather_averages(&near, criteria, port);
            if (!near.text)
                continue;
            gather_averages(port_key_end(port) == port ? &near : &far, criteria, port->peer);
            if (!far.text) {
                report(checker, port, PROBLEM_OVER_THRESHOLD, &near);
                continue;
            }
            g_string_free(near.text, TRUE);
            g_string_free(far.text, TRUE);
        }
    }
}

static bool may_have_errors(const Checker *checker, const Port *port)
{
    const PortCounters *counters = port_counters(port);
    const Thresholds *thresholds = checker->criteria->thresholds;

    return port->facts.flaps || (counters && (counters->errors || counters->saturated ||
                                              (thresholds && thresholds->set)));
}

void check_errors(Checker *checker)
{
    FOR_EACH_UNSETTLED(checker, node) {
        FOR_EACH_PORT(node, port) {
            const PortCounters *counters = port_counters(port);

            checker->has_unread_counters |=
                port->peer && counters && reading_failed(counters->status);
            if (!may_have_errors(checker, port))
                continue;
            const Port *key = port_key_end(port);
            if (node_is_present(key->node) && (key == port || !may_have_errors(checker, key)))
                check_link(checker, key);
        }
    }
}
