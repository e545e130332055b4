/* verify: watches links that somebody has worked on. */
#include "backend/commands/health/steps.h"
#include "backend/commands/repair/links.h"
#include "backend/fabric/change/plan_text.h"
#include "backend/fabric/margins.h"
#include "backend/fabric/plural.h"
#include "backend/fabric/port.h"
#include "backend/files/audit.h"
#include "backend/jobs/repairs.h"
#include "backend/jobs/survey_requests.h"
#include "backend/store/acks_file.h"
#include "backend/subnet/health.h"
#include "backend/subnet/recording.h"

#include <math.h>

#define USUAL_WATCH_MS 10000
#define IDLE_SHARE 0.01
/* At 95% confidence, a time without errors rules out only rates that would have brought three. */
#define ERRORS_RULED_OUT 3

/* One end of a link, when the watch began. */
typedef struct {
    const Port *port;
    bool is_read;
    int64_t time;
    uint64_t values[COUNTER_COUNT];
} WatchedEnd;

typedef struct {
    WatchedEnd ends[2];
    uint32_t last_seen;
} Watch;

static WatchedEnd end_now(const Port *port)
{
    const PortCounters *counters = port_counters(port);
    WatchedEnd end = {port, counters && counters->status == READING_GOOD};

    if (end.is_read) {
        end.time = counters->time;
        counters_get_totals(counters, end.values, COUNTER_COUNT);
    }
    return end;
}

static void judge_errors(LinkVerdict *link, const WatchedEnd *before)
{
    WatchedEnd now = end_now(before->port);
    const char *end = end_tag_as(before->port, before->port == link->port);

    if (!before->is_read || !now.is_read || now.time == before->time)
        return verdict_add_fault(link, VERDICT_UNCHECKED, "the counters could not be read%s", end);
    for (Counter counter = 0; counter < ERROR_COUNTERS; counter++) {
        const char *words = counter_info[counter].words;

        if (!counter_tells_of_cable(counter))
            continue;
        if (now.values[counter] > before->values[counter])
            verdict_add_fault(link, VERDICT_FAULTY, "%s +%" PRIu64 "%s", words,
                              now.values[counter] - before->values[counter], end);
        else if (now.values[counter] < before->values[counter])
            verdict_add_fault(link, VERDICT_UNCHECKED, "the count of %s was reset%s", words, end);
        else if (counter_is_saturated(before->port, counter))
            verdict_add_fault(link, VERDICT_UNCHECKED, "%s saturated%s, so run `clear-counters`",
                              words, end);
    }
}

static bool is_same_host(const Node *a, const Node *b)
{
    return a && a != b && !node_is_switch(a) && a->system_name && b->system_name &&
           name_equal(a->system_name, b->system_name);
}

/* Where the store says that it led, if that is elsewhere. The end that has been known for longer
 * tells, since a new node's first peer may have been the wrong one. Which of a host's adapters
 * belongs here is left to `crossed_rails`. */
static char *describe_move(Call *call, const Port *port)
{
    const PortPast *past = links_past(call->data, port), *far = links_past(call->data, port->peer);

    if (!past || !far)
        return NULL;
    if (far->first_seen && (!past->first_seen || far->first_seen < past->first_seen)) {
        const PortPast *newer = past;

        past = far;
        far = newer;
        port = port->peer;
    }

    const Node *old = fabric_node(call->subnet->fabric, past->peer_guid), *now = port->neighbour;
    bool is_gone = old ? !node_is_present(old) : !past->peer_is_present;
    bool is_new = !far->first_seen || far->first_seen > past->peer_first_seen;
    bool is_replaced = is_gone && is_new &&
                       (node_is_switch(now) || name_is_factory(now->description ?: "") ||
                        name_is_factory(past->peer_description) ||
                        name_equal(now->description, past->peer_description));
    if (!past->peer_guid || is_same_host(old, now) ||
        (past->peer_port == port->peer->number && (old == now || is_replaced)))
        return NULL;
    return g_strdup_printf("%s led to %s [%u] before", port_label(port).text,
                           old ? node_label(old).text : past->peer_description, past->peer_port);
}

static bool has_good_light(const Port *port)
{
    return port_cable_grade(port) == GRADE_GOOD && !isnan(port_margin(port, GAUGE_RX_POWER).margin);
}

static bool is_copper(const Port *port)
{
    return port_cable(port) && (port_cable(port)->type == CABLE_PASSIVE_COPPER ||
                                port_cable(port)->type == CABLE_ACTIVE_COPPER);
}

static void describe_pass(GString *text, const Port *port, const BerLimits *limits)
{
    bool has_good_ber = port_ber_grade(port, limits) == GRADE_GOOD &&
                        port_ber_grade(port->peer, limits) == GRADE_GOOD;
    g_autofree char *state = link_state_text(&port->facts);

    g_string_append_printf(text, "%s, no errors or falls", state);
    g_string_append(text, has_good_ber ? ", BER within limits" : ", BER not checked");
    if (!is_copper(port) && !is_copper(port->peer))
        g_string_append(text, has_good_light(port) && has_good_light(port->peer)
                                  ? ", light within limits"
                                  : ", light not checked");
}

static void describe_serial(GString *text, const Links *links, const Port *port, const char *where)
{
    const Cable *cable = port_cable(port);
    const PortPast *past = links_past(links, port);

    if (!cable || !*cable->serial)
        return;

    g_autofree char *since = past && past->cable_since ? moment_text(past->cable_since) : NULL;
    g_string_append_printf(text, "; serial %s%s", cable->serial, where);
    if (!past || !*past->cable.serial)
        g_string_append(text, ", with none on record to compare");
    else if (!g_str_equal(cable->serial, past->cable.serial))
        g_string_append_printf(text, ", changed from %s", past->cable.serial);
    else if (*past->former_cable.serial)
        g_string_append_printf(text, ", changed from %s at %s", past->former_cable.serial, since);
    else
        g_string_append_printf(text, ", unchanged%s%s", since ? " since " : "", since ?: "");
}

/* A fibre has a module at each end, and either may have been changed. */
static void describe_serials(GString *text, const Links *links, const Port *port)
{
    const Cable *near = port_cable(port), *far = port_cable(port->peer);

    if (near && far && g_str_equal(near->serial, far->serial)) {
        describe_serial(text, links, port, "");
        return;
    }
    for (const Port *end = port; end; end = end == port ? port->peer : NULL)
        describe_serial(text, links, end, end_tag_as(end, end == port));
}

static LinkVerdict judge(Call *call, const LinkProblems *problems, const Watch *watch)
{
    const Port *port = watch->ends[0].port;
    g_autofree char *move = port->peer ? describe_move(call, port) : NULL;
    LinkVerdict link = link_verdict(problems, port, move, true);

    if (!link.verdict)
        verdict_add_fault(&link, VERDICT_MISSING, "no link");
    if (!port->peer)
        return link;
    if (port->peer != watch->ends[1].port || port->facts.last_seen != watch->last_seen)
        verdict_add_fault(&link, VERDICT_FAULTY, "the link was not up all the time");
    else
        for (unsigned i = 0; i < 2; i++)
            judge_errors(&link, &watch->ends[i]);

    g_autoptr(GString) text = g_string_new(link.why);
    if (link.verdict == VERDICT_GOOD)
        describe_pass(text, port, &call->subnet->settings->ber_limits);
    describe_serials(text, call->data, port);
    verdict_set_why(&link, text->str);
    return link;
}

static double bits_per_second(const Port *port)
{
    return rate_bits_per_second(port->facts.width, port->facts.speed);
}

static bool was_idle(const Watch *watch)
{
    const Port *port = watch->ends[0].port;
    WatchedEnd before = watch->ends[0], now = end_now(port);
    double bytes = (double)(now.values[COUNTER_XMIT_BYTES] - before.values[COUNTER_XMIT_BYTES]) +
                   (double)(now.values[COUNTER_RCV_BYTES] - before.values[COUNTER_RCV_BYTES]);

    return bytes * 8 <
           IDLE_SHARE * bits_per_second(port) * (double)(now.time - before.time) / G_USEC_PER_SEC;
}

static void describe_watch(GString *text, const Links *links, const GArray *verdicts)
{
    double seconds = links->interval_ms / 1000.0, slowest = INFINITY;
    unsigned counts[VERDICT_COUNT] = {0}, idle = 0;

    for (unsigned i = 0; i < verdicts->len; i++) {
        const LinkVerdict *link = &g_array_index(verdicts, LinkVerdict, i);

        counts[link->verdict]++;
        if (link->verdict != VERDICT_GOOD)
            continue;
        idle += was_idle(&g_array_index(links->watch, Watch, i));
        slowest = MIN(slowest, bits_per_second(link->port));
    }

    g_autofree char *summary = verdicts_text(counts);
    g_string_append_printf(text, "%s.\n", summary);
    if (counts[VERDICT_GOOD] && slowest > 0)
        g_string_append_printf(text,
                               "%g s without errors rules out only error rates above %.0e; "
                               "--interval watches longer.\n",
                               seconds, ERRORS_RULED_OUT / (slowest * seconds));
    if (idle)
        g_string_append_printf(text, "%u link%s idle, so faults that need load would not show.\n",
                               idle, idle == 1 ? " was" : "s were");
}

static bool is_ack_of(const Ack *ack, const Port *port)
{
    return (ack->guid == port->node->guid && ack->port == port->number) ||
           (ack->peer_guid == port->node->guid && ack->peer_port == port->number);
}

/* What the link still has, such as a slower peer, stays acknowledged. */
static void end_acks(Call *call, const GArray *verdicts)
{
    g_autofree char *path = acks_path(call->subnet->settings->state_dir);
    const Acks *acks = health_acks(call->subnet, NULL);
    g_autoptr(GPtrArray) all = acks ? acks_list(acks, unix_now()) : g_ptr_array_new();
    g_autoptr(GPtrArray) ended = g_ptr_array_new();
    g_autoptr(GError) error = NULL;

    FOR_EACH(Ack, ack, all)
        FOR_EACH_ELEMENT(const LinkVerdict, link, verdicts)
            if (link->verdict == VERDICT_GOOD && verdict_rules_out(ack->kind) &&
                (is_ack_of(ack, link->port) || is_ack_of(ack, link->port->peer)))
                g_ptr_array_add(ended, ack);
    if (ended->len && !acks_update(path, &(AckEdits){.removed = ended}, &error))
        call_say(call, SEVERITY_WARNING, "acknowledgements were not ended: %s", error->message);
}

static void log_pass(Call *call, const LinkVerdict *link)
{
    g_autofree char *ends = link_text(link->port);
    Event *event = event_new(
        SEVERITY_INFO, SOURCE_ACTION, EVENT_LINK_VERIFIED, "%s passed a watch of %g s (by %s): %s",
        ends, ((Links *)call->data)->interval_ms / 1000.0, operator_name(), link->why);

    counters_end_bursts(call->subnet->fabric, link->port);
    counters_end_bursts(call->subnet->fabric, link->port->peer);
    event_set_port(event, link->port);
    event->user = g_strdup(operator_name());
    call_submit(call, log_request_new(event), call_ignore_error);
}

static void conclude(Call *call)
{
    Links *links = call->data;
    g_autoptr(LinkProblems) problems = call_link_problems(call);
    g_autoptr(GArray) verdicts = g_array_new(FALSE, FALSE, sizeof(LinkVerdict));
    g_autoptr(GPtrArray) rows = g_ptr_array_new();
    g_autoptr(GString) text = g_string_new(NULL);

    FOR_EACH_ELEMENT(const Watch, watch, links->watch) {
        LinkVerdict link = judge(call, problems, watch);

        g_array_append_val(verdicts, link);
    }
    call->status = 0;
    FOR_EACH_ELEMENT(LinkVerdict, link, verdicts) {
        g_autofree char *ends = link_text(link->port);

        g_ptr_array_add(rows, link);
        g_string_append_printf(text, "%s  %s: %s\n", verdict_result(link->verdict), ends,
                               link->why);
        if (link->verdict == VERDICT_GOOD)
            log_pass(call, link);
        else
            call->status = STATUS_FOUND;
    }
    /* Or another run would blame the new cable for the errors of the old. */
    recording_save_errors(call->subnet);
    end_acks(call, verdicts);
    describe_watch(text, links, verdicts);
    if (call_wants_rows(call))
        call_show_rows(call, rows);
    else
        call_show_text(call, "Verify", text->str);
}

static void read_again(Call *call)
{
    call_read_links(call, 0, conclude);
}

static void end_watch(Call *call)
{
    call_submit(call, inspect_request_new(port_ids(((Links *)call->data)->ports)),
                call_ignore_error);
    call_when_idle(call, read_again);
}

static void begin_watch(Call *call)
{
    Links *links = call->data;
    unsigned up = 0;

    links->watch = g_array_new(FALSE, FALSE, sizeof(Watch));
    FOR_EACH(const Port, port, links->ports) {
        Watch watch = {{end_now(port), end_now(port->peer)}, port->facts.last_seen};

        g_array_append_val(links->watch, watch);
        up += port->peer != NULL;
    }
    if (up && call->format == FORMAT_TEXT)
        call_say(call, SEVERITY_INFO, "watching %u link%s for %g s", up, plural(up, "s"),
                 links->interval_ms / 1000.0);
    call_after(call, up ? links->interval_ms : 0, end_watch);
}

static void read_first(Call *call)
{
    if (read_interval(call, USUAL_WATCH_MS, &((Links *)call->data)->interval_ms))
        call_read_links(call, 0, begin_watch);
}

void run_verify(Call *call)
{
    call_find_links(call, read_first);
}
