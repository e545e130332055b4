#include "backend/subnet/problem_recorder.h"

#include "backend/fabric/port.h"
#include "backend/fabric/problems/absence.h"
#include "backend/jobs/problem_edits.h"
#include "backend/subnet/health.h"

/* What shows for less than this comes of a change that has been read only in part. */
#define SETTLING_TIME (G_TIME_SPAN_SECOND / 2)
#define REFRESH_GAP (10 * G_TIME_SPAN_SECOND)
/* An event this recent about the same place is taken to be about the same fault. */
#define ECHO_TIME (15 * G_TIME_SPAN_SECOND)
#define ECHO_LINES 500

/* What this run has made of one finding. Times are Unix microseconds, unless they say otherwise. */
typedef struct {
    char *sent;            /* how it was last sent to the store; NULL if it has not been */
    int64_t changed_at;    /* monotonic: since when it has differed from that; else 0 */
    int64_t doubted_at;    /* since when the store has said the opposite; else 0 */
    uint64_t checkable_at; /* the least health_revision() whose silence on it counts; or 0 */
    bool is_found;
    unsigned round; /* the last in which it was found */
} Tracked;

struct ProblemRecorder {
    Subnet *subnet;
    int64_t started_at;
    GHashTable *standing; /* LoggedProblem by key, as last read; NULL before that */
    GHashTable *tracked;  /* by key */
    unsigned round;
    bool is_busy;
    int64_t next_refresh; /* monotonic */
};

static void tracked_free(void *tracked)
{
    g_free(((Tracked *)tracked)->sent);
    g_free(tracked);
}

ProblemRecorder *problem_recorder_new(Subnet *subnet)
{
    ProblemRecorder *recorder = g_new(ProblemRecorder, 1);

    *recorder =
        (ProblemRecorder){subnet, g_get_real_time(), NULL,
                          g_hash_table_new_full(g_str_hash, g_str_equal, g_free, tracked_free)};
    return recorder;
}

void problem_recorder_free(ProblemRecorder *recorder)
{
    g_clear_pointer(&recorder->standing, g_hash_table_unref);
    g_hash_table_unref(recorder->tracked);
    g_free(recorder);
}

static Tracked *track(ProblemRecorder *recorder, const char *key)
{
    Tracked *tracked = g_hash_table_lookup(recorder->tracked, key);

    if (!tracked) {
        tracked = g_new0(Tracked, 1);
        g_hash_table_insert(recorder->tracked, g_strdup(key), tracked);
    }
    return tracked;
}

Request *problem_recorder_ask(void)
{
    return &problem_edits_request_new()->request.request;
}

void problem_recorder_take(ProblemRecorder *recorder, Request *request)
{
    GHashTable *standing = ((ProblemEditsRequest *)request)->standing;
    int64_t now = g_get_real_time();
    GHashTableIter each;
    void *key, *logged;

    recorder->is_busy = false;
    recorder->next_refresh = g_get_monotonic_time() + REFRESH_GAP;
    if (request->error) {
        g_hash_table_remove_all(recorder->tracked);
        g_clear_pointer(&recorder->standing, g_hash_table_unref);
        return;
    }
    /* One that is yet to begin is from before the clock was set back. */
    for (g_hash_table_iter_init(&each, standing);
         !recorder->standing && g_hash_table_iter_next(&each, &key, &logged);) {
        int64_t since = ((LoggedProblem *)logged)->since;

        track(recorder, key)->doubted_at = since <= now ? since : 1;
    }
    g_clear_pointer(&recorder->standing, g_hash_table_unref);
    recorder->standing = g_hash_table_ref(standing);
}

void problem_recorder_find_links(const ProblemRecorder *recorder, ProblemKind kind, GArray *ends)
{
    if (!recorder->standing)
        return;
    FOR_EACH_VALUE(LoggedProblem, logged, recorder->standing) {
        Place at = logged->finding->at;

        at.node = fabric_node(recorder->subnet->fabric, at.guid);

        const Port *port = logged->finding->kind == kind && at.port > 0 ? place_port(&at) : NULL;
        if (port && port->peer)
            g_array_append_vals(ends, (PortId[]){port_id(port), port_id(port->peer)}, 2);
    }
}

static void on_saved(Request *request, void *recorder)
{
    problem_recorder_take(recorder, request);
}

/* Whether all of the picture has been read since the store began to say otherwise. */
static bool knows_better(const ProblemRecorder *recorder, Tracked *tracked)
{
    int64_t fresh_since = recorder->subnet->fabric->status.fresh_since * G_TIME_SPAN_SECOND;

    if (!tracked->doubted_at)
        tracked->doubted_at = g_get_real_time();
    return MAX(fresh_since, recorder->started_at) > tracked->doubted_at;
}

/* Gives for how long it has differed, or -1 if that is too short a time. */
static int64_t settled_age(const ProblemRecorder *recorder, Tracked *tracked)
{
    int64_t now = g_get_monotonic_time();

    if (!tracked->changed_at)
        tracked->changed_at = now;
    return recorder->subnet->stays_current && now - tracked->changed_at < SETTLING_TIME
               ? -1
               : now - tracked->changed_at;
}

static bool is_about(const Event *event, const Place *place)
{
    return place->guid && ((event->node_guid == place->guid &&
                            (event->port <= 0 || place->port <= 0 || event->port == place->port)) ||
                           (event->peer_guid == place->guid &&
                            (place->port <= 0 || event->peer_port == place->port)));
}

static bool tells_of(const Event *event, const Problem *finding, bool has_ended)
{
    if (finding->kind == PROBLEM_NO_SM)
        return event->kind == (has_ended ? EVENT_SM_CHANGED : EVENT_SM_LOST);
    if (finding->counters)
        return !has_ended && finding->kind == PROBLEM_FLAPPING &&
               event->kind == EVENT_LINK_FLAPPING && is_about(event, &finding->at);
    return (event->source == SOURCE_ACTION || event->kind == EVENT_PORT_RETURNED ||
            (event_is(event, KIND_DERIVED) && (has_ended || event->severity > SEVERITY_INFO))) &&
           (is_about(event, &finding->at) || is_about(event, &finding->peer));
}

static bool is_echo(const ProblemRecorder *recorder, const Problem *row, bool has_ended)
{
    int64_t since = g_get_real_time() - ECHO_TIME;
    const GList *link = recorder->subnet->events->lines.tail;
    const Problem *finding;

    for (unsigned lines = 0; link && lines < ECHO_LINES; link = link->prev, lines++) {
        const Event *event = ((LogLine *)link->data)->event;

        for (unsigned i = 0; event->time > since && (finding = problem_finding(row, i)); i++)
            if (tells_of(event, finding, has_ended) && !finding->counters == !row->counters)
                return true;
    }
    return false;
}

static void note_found(ProblemRecorder *recorder, ProblemEditsRequest *edits, const char *key,
                       const Problem *finding, const char *head)
{
    Tracked *tracked = track(recorder, key);

    if (tracked->round == recorder->round)
        return;
    if (!tracked->is_found)
        *tracked = (Tracked){tracked->sent, .is_found = true};
    tracked->round = recorder->round;

    g_autofree char *now = g_strdup_printf("%d %d %s %s", finding->severity, finding->acked,
                                           head ?: "", finding->text);
    bool is_stored = g_hash_table_contains(recorder->standing, key);

    /* Another run has ended it. New errors would have changed its text. */
    if (!g_strcmp0(now, tracked->sent) &&
        (is_stored || finding->counters || !knows_better(recorder, tracked))) {
        tracked->changed_at = 0;
        return;
    }

    int64_t age = settled_age(recorder, tracked);
    if (age < 0)
        return;
    problem_edits_add(edits, key, finding, head, age,
                      !head && !is_stored && is_echo(recorder, finding, false));
    g_free(tracked->sent);
    *tracked = (Tracked){g_steal_pointer(&now), .is_found = true, .round = recorder->round};
}

/* Whether the run has watched the port's errors, and has seen none of these. */
static bool is_quiet(const Port *port, uint32_t set)
{
    const PortCounters *counters = port_counters(port);

    if (counters && counters->status == READING_UNSUPPORTED)
        return true;
    if (!counters || counters->status != READING_GOOD || !counters->is_recalled ||
        counters->interval <= 0)
        return false;
    for (Counter counter = 0; counters->errors && counter < ERROR_COUNTERS; counter++)
        if (set & COUNTER_BIT(counter) && counters->errors->rates[counter] > 0)
            return false;
    return true;
}

static bool shows_only_on_a_link(ProblemKind kind)
{
    return kind >= PROBLEM_ERRORS_RISING && kind <= PROBLEM_OVER_THRESHOLD;
}

/* Whether this run would have found it, if it were still there. */
static bool could_check(Subnet *subnet, const Problem *finding, const Criteria *criteria)
{
    const Fabric *fabric = subnet->fabric;
    Place at = finding->at;

    at.node = at.guid ? fabric_node(fabric, at.guid) : NULL;

    const Port *port = at.port > 0 ? place_port(&at) : NULL;
    if ((problem_needs_expected_cabling(finding->kind) && !criteria->expected) ||
        (finding->kind == PROBLEM_OVER_THRESHOLD && criteria->thresholds->set &&
         finding->counters & ~criteria->thresholds->set) ||
        (place_port(&at) &&
         !absence_shows_repair(health_problems(subnet), fabric, finding->kind, place_port(&at))))
        return false;
    /* Of a part of the fabric, only those links were asked about whose counters were. */
    if (fabric->status.is_part && !port_counters(port))
        return false;

    const Port *peer = port ? port_cabled_peer(port) : NULL;
    if (!peer || (finding->peer.guid && peer->node->guid != finding->peer.guid))
        return true;
    if (finding->kind == PROBLEM_STUCK)
        return port->facts.state != STATE_INIT && port->facts.state != STATE_ARMED;
    if (shows_only_on_a_link(finding->kind) && !port->peer)
        return false;
    return !finding->counters || (is_quiet(port, finding->counters) &&
                                  (!port->peer || is_quiet(peer, finding->counters)));
}

/* The rows may be older than the readings by which it could be checked. */
static bool is_judged_afresh(Subnet *subnet, Tracked *tracked)
{
    if (subnet->stays_current && !tracked->checkable_at) {
        tracked->checkable_at = health_revision(subnet) + 1;
        health_judge_again(subnet);
    }
    return health_revision(subnet) >= tracked->checkable_at;
}

static void note_missing(ProblemRecorder *recorder, ProblemEditsRequest *edits, const char *key,
                         const Problem *finding, const Criteria *criteria)
{
    Tracked *tracked = track(recorder, key);

    if (tracked->round == recorder->round)
        return;
    if (tracked->is_found)
        *tracked = (Tracked){tracked->sent};
    if ((!tracked->sent && !knows_better(recorder, tracked)) ||
        !could_check(recorder->subnet, finding, criteria)) {
        tracked->checkable_at = 0;
        return;
    }

    int64_t age = settled_age(recorder, tracked);
    if (!is_judged_afresh(recorder->subnet, tracked) || age < 0)
        return;
    problem_edits_add(edits, key, NULL, NULL, age, is_echo(recorder, finding, true));
    g_hash_table_remove(recorder->tracked, key);
}

static gboolean is_forgotten(void *key, void *tracked, void *data)
{
    const ProblemRecorder *recorder = data;

    return ((Tracked *)tracked)->round != recorder->round &&
           !g_hash_table_contains(recorder->standing, key);
}

/* Without an SM that may be every link, and their states are in the history anyway. */
static bool only_awaits_sm(const Problem *row, const Problem *finding)
{
    return row->kind == PROBLEM_NO_SM && finding->kind == PROBLEM_STUCK;
}

static void compare(ProblemRecorder *recorder, ProblemEditsRequest *edits, const GPtrArray *rows,
                    const Criteria *criteria)
{
    const Problem *finding;
    GHashTableIter each;
    void *key, *logged;

    recorder->round++;
    for (unsigned row = 0; row < rows->len; row++) {
        g_autofree char *head = problem_key(rows->pdata[row]);

        for (unsigned i = 0; (finding = problem_finding(rows->pdata[row], i)); i++) {
            if (only_awaits_sm(rows->pdata[row], finding))
                continue;

            g_autofree char *own = problem_key(finding);
            note_found(recorder, edits, own, finding, i ? head : NULL);
        }
    }
    for (g_hash_table_iter_init(&each, recorder->standing);
         g_hash_table_iter_next(&each, &key, &logged);)
        note_missing(recorder, edits, key, ((LoggedProblem *)logged)->finding, criteria);
    g_hash_table_foreach_remove(recorder->tracked, is_forgotten, recorder);
}

void problem_recorder_save(ProblemRecorder *recorder, const GPtrArray *rows,
                           const Criteria *criteria)
{
    Subnet *subnet = recorder->subnet;
    const Fabric *fabric = subnet->fabric;

    if (recorder->is_busy || subnet->shortfall || !fabric->status.connected)
        return;

    ProblemEditsRequest *edits = problem_edits_request_new();
    if (recorder->standing)
        compare(recorder, edits, rows, criteria);
    if (!edits->edits->len &&
        (!subnet->stays_current || g_get_monotonic_time() < recorder->next_refresh))
        return request_free(&edits->request.request);
    recorder->is_busy = true;
    subnet_submit(subnet, &edits->request.request, on_saved, recorder);
}
