#include "backend/fabric/problems/acks.h"

#include "backend/fabric/names.h"
#include "backend/fabric/problems/absence.h"

/* Errors come in bursts, so a link counts as repaired only after BURST_QUIET_SECONDS without one.
 * Sooner is enough if this many errors were due at the acknowledged rate and none came. */
#define ERRORS_MISSED 30
#define LONG_WATCH_SECONDS 2.5

struct Acks {
    GHashTable *set; /* of Ack */
};

static guint ack_hash(const void *data)
{
    const Ack *ack = data;
    guint node = ack->guid || !ack->node ? guid_hash(&ack->guid) : g_str_hash(ack->node);

    return (node * 257 + ack->port) * 31 + ack->kind;
}

static gboolean ack_equal(const void *first, const void *second)
{
    const Ack *a = first, *b = second;

    return a->kind == b->kind && a->guid == b->guid && a->port == b->port &&
           (a->guid || !g_strcmp0(a->node, b->node));
}

/* A key to look the finding's ack up by. It borrows the name. */
static Ack key_of(const Problem *finding)
{
    return (Ack){finding->kind, finding->at.guid, finding->at.port, .node = finding->at.name};
}

Acks *acks_new(void)
{
    Acks *acks = g_new(Acks, 1);

    acks->set = g_hash_table_new_full(ack_hash, ack_equal, ack_free, NULL);
    return acks;
}

void acks_free(Acks *acks)
{
    if (acks)
        g_hash_table_unref(acks->set);
    g_free(acks);
}

/* What an ack's counters say at both ends of its link, whatever the baseline. */
typedef struct {
    int64_t total;
    uint64_t highest;
    bool is_saturated;
    double seconds_still; /* as far as this run has watched */
} Tally;

static bool add_end(Tally *tally, const Port *end, uint32_t set)
{
    const PortCounters *counters = port_counters(end);

    if (counters && counters->status == READING_UNSUPPORTED)
        return true;
    if (!counters || counters->status != READING_GOOD)
        return false;
    tally->is_saturated |= !!(counters->saturated & set);
    tally->seconds_still = MIN(tally->seconds_still, counters->interval);
    for (Counter counter = 0; counter < COUNTER_COUNT; counter++) {
        if (!(set & COUNTER_BIT(counter)))
            continue;
        tally->total = (int64_t)((tally->total + counters_total(counters, counter)) & INT64_MAX);
        tally->highest = MAX(tally->highest, counters_total(counters, counter));
        if (counter < ERROR_COUNTERS && counter_burst(end, counter) &&
            !counter_burst(end, counter)->is_recalled)
            tally->seconds_still = 0;
    }
    return true;
}

/* False unless both ends have been read. */
static bool tally_link(Tally *tally, const Port *port, uint32_t set)
{
    *tally = (Tally){.seconds_still = BURST_QUIET_SECONDS};
    return port && set && add_end(tally, port, set) && add_end(tally, port->peer, set);
}

Ack *ack_new(const Problem *finding)
{
    Ack *ack = g_new(Ack, 1);
    Tally tally;

    *ack = key_of(finding);
    ack->node = g_strdup(place_name(&finding->at));
    ack->peer = g_strdup(place_name(&finding->peer));
    ack->peer_port = finding->peer.port;
    ack->text = g_strdup(finding->text);
    ack->measure = finding->measure;
    ack->peer_guid = finding->peer.guid;
    ack->counters = finding->counters;
    if (tally_link(&tally, place_port(&finding->at), ack->counters)) {
        ack->total = tally.total;
        ack->total_since = unix_now();
    }
    return ack;
}

void ack_free(void *data)
{
    Ack *ack = data;

    g_free(ack->node);
    g_free(ack->peer);
    g_free(ack->text);
    g_free(ack->user);
    g_free(ack->reason);
    g_free(ack);
}

void acks_add(Acks *acks, Ack *ack)
{
    g_hash_table_remove(acks->set, ack);
    g_hash_table_add(acks->set, ack);
}

void acks_remove(Acks *acks, const Ack *ack)
{
    g_hash_table_remove(acks->set, ack);
}

Ack *acks_find(const Acks *acks, const Ack *ack)
{
    return g_hash_table_lookup(acks->set, ack);
}

static bool has_run_out(const Ack *ack, int64_t now)
{
    return ack->until && now >= ack->until;
}

static int compare_acks(const void *first, const void *second)
{
    const Ack *a = *(Ack *const *)first, *b = *(Ack *const *)second;
    int order = a->time != b->time ? (a->time < b->time ? -1 : 1) : name_compare(a->node, b->node);

    return order ? order : a->port - b->port;
}

GPtrArray *acks_list(const Acks *acks, int64_t now)
{
    GPtrArray *list = g_ptr_array_new();

    FOR_EACH_KEY(Ack, ack, acks->set)
        if (!has_run_out(ack, now))
            g_ptr_array_add(list, ack);
    g_ptr_array_sort(list, compare_acks);
    return list;
}

/* A figure from counters changes all the time without the problem getting worse. */
static bool comes_from_counting(ProblemKind kind)
{
    return kind == PROBLEM_ERRORS_RISING || kind == PROBLEM_OVER_THRESHOLD ||
           kind == PROBLEM_FLAPPING;
}

/* If the port now leads to another node, its errors are a new fault. An ack with --for lasts even
 * then. */
static bool has_other_peer(const Ack *ack, uint64_t peer_guid)
{
    return ack->counters && !ack->until && ack->peer_guid && peer_guid &&
           peer_guid != ack->peer_guid;
}

bool acks_cover(const Acks *acks, const Problem *finding, int64_t now)
{
    Ack key = key_of(finding);
    const Ack *ack = acks_find(acks, &key);
    /* The measure of a returned port is the time at which it was disabled. */
    double leeway = comes_from_counting(finding->kind) || finding->kind == PROBLEM_HIGH_BER ? 10
                    : finding->kind == PROBLEM_PORT_RETURNED                                ? 1
                                                                                            : 1.001;

    return ack && !has_run_out(ack, now) && !has_other_peer(ack, finding->peer.guid) &&
           !(finding->counters & ~ack->counters) && finding->measure <= ack->measure * leeway;
}

/* NULL unless its node is in this fabric. Port 0 stands for the whole node. */
static const Port *port_of(const Fabric *fabric, const Ack *ack)
{
    const Node *found = ack->guid ? fabric_node(fabric, ack->guid) : NULL;

    if (!ack->guid && ack->node)
        FOR_EACH_NODE(fabric, node)
            if (!g_strcmp0(ack->node, node->name) || !g_strcmp0(ack->node, node->system_name))
                found = node;
    if (!found || !node_is_present(found) || ack->port > found->port_count)
        return NULL;
    return &found->ports[MAX(ack->port, 0)];
}

/* The measure of rising errors is their rate as a multiple of its limit. */
static bool misses_errors(const Ack *ack, double seconds)
{
    if (ack->kind != PROBLEM_ERRORS_RISING)
        return false;
    for (Counter counter = 0; counter < ERROR_COUNTERS; counter++)
        if (ack->counters & COUNTER_BIT(counter) &&
            ack->measure * counter_info[counter].per_hour * seconds / 3600 < ERRORS_MISSED)
            return false;
    return true;
}

/* One run may be too short to see the fault, so its absence proves nothing by itself. */
static bool counters_show_repair(const Ack *ack, const Tally *tally, const Criteria *criteria)
{
    if (tally->is_saturated)
        return false;
    if (ack->kind == PROBLEM_SATURATED)
        return true;
    if (ack->kind == PROBLEM_OVER_THRESHOLD)
        return (double)tally->highest < ack->measure;
    if (ack->total_since && ack->total == tally->total &&
        criteria->now >= ack->total_since + BURST_QUIET_SECONDS)
        return true;
    return criteria->brief && misses_errors(ack, tally->seconds_still) &&
           (tally->seconds_still >= LONG_WATCH_SECONDS || tally->total < ack->total);
}

static GHashTable *acks_with_a_finding(const Acks *acks, const GPtrArray *rows)
{
    GHashTable *with_finding = g_hash_table_new(NULL, NULL);

    if (!g_hash_table_size(acks->set))
        return with_finding;
    FOR_EACH(const Problem, row, rows) {
        FOR_EACH_FINDING(row, finding) {
            Ack key = key_of(finding);
            Ack *ack = acks_find(acks, &key);

            if (ack && (!ack->counters || ack->counters & finding->counters))
                g_hash_table_add(with_finding, ack);
        }
    }
    return with_finding;
}

/* The links that a scoped run judges are those whose counters it asks for. */
static bool is_only_remembered(const Fabric *fabric, const Port *port)
{
    return fabric->status.is_part && !port_counters(port);
}

void acks_review(Acks *acks, const Fabric *fabric, const Problems *problems,
                 const Criteria *criteria, GPtrArray *mended, GPtrArray *recounted)
{
    g_autoptr(GHashTable) with_finding = acks_with_a_finding(acks, problems->rows);
    g_autoptr(GPtrArray) all = acks_list(acks, 0);

    FOR_EACH(Ack, ack, all) {
        const Port *port = port_of(fabric, ack);
        Tally tally;

        if (ack->until || !port || is_only_remembered(fabric, port) ||
            (port->number && (!port->peer || port->facts.state != STATE_ACTIVE)))
            continue;

        bool is_counted = tally_link(&tally, port, ack->counters);
        bool is_checked = ack->counters
                              ? is_counted && counters_show_repair(ack, &tally, criteria)
                              : criteria->expected || !problem_needs_expected_cabling(ack->kind);

        /* Errors from before this run still make a row, but say nothing of the repair. */
        bool stands =
            ack->kind != PROBLEM_ERRORS_RISING && g_hash_table_contains(with_finding, ack);

        if ((is_checked && !stands && absence_shows_repair(problems, fabric, ack->kind, port)) ||
            (port->peer && has_other_peer(ack, port->peer->node->guid))) {
            g_ptr_array_add(mended, ack);
        } else if (is_counted && comes_from_counting(ack->kind) &&
                   (!ack->total_since || ack->total != tally.total)) {
            ack->total = tally.total;
            ack->total_since = criteria->now;
            g_ptr_array_add(recounted, ack);
        }
    }
}
