/* A switch that hung before we ever saw it shows only as a silent port on each neighbour. In a
 * tree, those neighbours are also cabled to a working switch of its level, which is how we group
 * the ports. */
#include "backend/fabric/problems/checks/checks.h"

typedef enum { SIDE_ABOVE, SIDE_BELOW } Facing;

typedef struct {
    Checker *checker;
    GHashTable *causes;
    /* A switch in the middle is found twice, from above and from below: by level and side. */
    Subject awaiting_other_side[8][2];
} Search;

static bool is_unexplained(const Search *search, const Port *port)
{
    return port->facts.obstacle == OBSTACLE_SILENT && !port_last_peer(port) &&
           !g_hash_table_contains(search->causes, port);
}

/* Uplinks are usually adjacent ports, which tells them from host ports. */
static bool is_beside_uplink(const Search *search, const Port *port)
{
    const Tiers *tiers = search->checker->tiers;

    return tiers_is_uplink(tiers, port - 1) ||
           (port->number < port->node->port_count && tiers_is_uplink(tiers, port + 1));
}

static Port *silent_port(const Search *search, const Node *node, GHashTable *taken)
{
    bool has_hosts = tiers_level(search->checker->tiers, node) == TIER_LEAF;

    FOR_EACH_PORT(node, port)
        if (is_unexplained(search, port) && !g_hash_table_contains(taken, port) &&
            (!has_hosts || is_beside_uplink(search, port) ||
             g_hash_table_contains(taken, port - 1)))
            return port;
    return NULL;
}

static Subject report(Search *search, const Node *working, Facing side, const Port *first,
                      unsigned count)
{
    unsigned level = tiers_level(search->checker->tiers, working);
    Subject *awaiting = search->awaiting_other_side[level], subject = awaiting[!side];

    if (subject) {
        awaiting[!side] = 0;
        return subject;
    }

    Problem *problem = problem_new(
        PROBLEM_SILENT_NODE,
        "a %s switch seems to be silent: nothing answers behind this and %u more port%s",
        tier_name(level), count - 1, plural(count - 1, "s"));
    problem_advise(problem, ADVICE_ON_SILENCE);
    problem->measure = count;
    findings_add_link(search->checker->findings, problem, first, 0);
    if (level == TIER_LEAF)
        search->checker->lost_leaf = port_id(first);
    return awaiting[side] = port_id(first);
}

static void find_silent_twin(Search *search, const Node *working, Facing side,
                             const bool *has_silent)
{
    const Tiers *tiers = search->checker->tiers;
    g_autoptr(GHashTable) taken = g_hash_table_new(NULL, NULL);
    const Port *first = NULL;
    unsigned links = 0;
    bool several_switches = false;

    FOR_EACH_PORT(working, port) {
        if (!port->peer || !tiers_is_uplink(tiers, side == SIDE_ABOVE ? port : port->peer))
            continue;
        const Node *far = port->peer->node;
        Port *silent = has_silent[far->index] ? silent_port(search, far, taken) : NULL;
        links++;
        if (silent) {
            g_hash_table_add(taken, silent);
            several_switches |= first && first->node != far;
            first = first ? first : silent;
        }
    }

    unsigned count = g_hash_table_size(taken);
    if (!several_switches || count * 4 < links * 3)
        return;

    Subject subject = report(search, working, side, first, count);
    FOR_EACH_KEY(Port, port, taken)
        g_hash_table_insert(search->causes, port, GUINT_TO_POINTER(subject));
}

GHashTable *find_silent_switches(Checker *checker)
{
    Search search = {checker, g_hash_table_new(NULL, NULL)};
    g_autofree bool *has_silent = g_new0(bool, checker->fabric->nodes->len);
    unsigned count = 0;

    FOR_EACH_UNSETTLED(checker, node) {
        FOR_EACH_PORT(node, port)
            has_silent[node->index] |= is_unexplained(&search, port);
        count += has_silent[node->index];
    }
    if (count < 2)
        return search.causes;
    FOR_EACH_NODE(checker->fabric, node) {
        if (tiers_level(checker->tiers, node)) {
            find_silent_twin(&search, node, SIDE_ABOVE, has_silent);
            find_silent_twin(&search, node, SIDE_BELOW, has_silent);
        }
    }
    return search.causes;
}
