#include "backend/fabric/problems/acks.h"

#include "backend/fabric/names.h"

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

/* Only good for looking up. */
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

Ack *ack_new(const Problem *finding)
{
    Ack *ack = g_new(Ack, 1);

    *ack = key_of(finding);
    ack->node = g_strdup(place_name(&finding->at));
    ack->peer = g_strdup(place_name(&finding->peer));
    ack->peer_port = finding->peer.port;
    ack->text = g_strdup(finding->text);
    ack->measure = finding->measure;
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
    GHashTableIter each;
    void *ack;

    for (g_hash_table_iter_init(&each, acks->set); g_hash_table_iter_next(&each, &ack, NULL);)
        if (!has_run_out(ack, now))
            g_ptr_array_add(list, ack);
    g_ptr_array_sort(list, compare_acks);
    return list;
}

/* What is counted goes up and down, or only up, without anything being worse. */
static bool comes_from_counting(ProblemKind kind)
{
    return kind == PROBLEM_ERRORS_RISING || kind == PROBLEM_OVER_THRESHOLD ||
           kind == PROBLEM_FLAPPING;
}

bool acks_cover(const Acks *acks, const Problem *finding, int64_t now)
{
    Ack key = key_of(finding);
    const Ack *ack = g_hash_table_lookup(acks->set, &key);
    double leeway = comes_from_counting(finding->kind) ? 10 : 1.001;

    return ack && !has_run_out(ack, now) && finding->measure <= ack->measure * leeway;
}

/* A run may be too short to see what is counted, or have no expected cabling to compare with. */
static bool shows_in_every_run(ProblemKind kind)
{
    return !comes_from_counting(kind) && kind != PROBLEM_SATURATED && kind != PROBLEM_MOVED_CABLE &&
           kind != PROBLEM_RATE_CHANGED && kind < PROBLEM_REPLACED_NODE &&
           kind != PROBLEM_MISSING_NODE && kind != PROBLEM_MISSING_CABLE;
}

static bool is_in_working_order(const Fabric *fabric, const Ack *ack)
{
    const Node *node = fabric_node(fabric, ack->guid);

    if (!node || !node_is_present(node) || ack->port > node->port_count)
        return false;
    return ack->port <= 0 ||
           (node->ports[ack->port].peer && node->ports[ack->port].facts.state == STATE_ACTIVE);
}

GPtrArray *acks_mended(const Acks *acks, const Fabric *fabric, const GPtrArray *rows)
{
    g_autoptr(GHashTable) standing = g_hash_table_new(NULL, NULL);
    GPtrArray *mended = acks_list(acks, 0);
    const Problem *finding;

    for (unsigned row = 0; row < rows->len && mended->len; row++) {
        for (unsigned i = 0; (finding = problem_finding(rows->pdata[row], i)); i++) {
            Ack key = key_of(finding);
            g_hash_table_add(standing, g_hash_table_lookup(acks->set, &key));
        }
    }
    for (unsigned i = mended->len; i--;) {
        const Ack *ack = mended->pdata[i];
        if (ack->until || g_hash_table_contains(standing, ack) || !shows_in_every_run(ack->kind) ||
            !is_in_working_order(fabric, ack))
            g_ptr_array_remove_index_fast(mended, i);
    }
    return mended;
}
