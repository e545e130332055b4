#include "backend/fabric/problems/diagnosis.h"

#include "backend/fabric/problems/acks.h"
#include "backend/fabric/problems/cabling/diff.h"
#include "backend/fabric/problems/checks/checks.h"

enum { ADDRESSES = 1, RATES = 2, CROSSED_RAILS = 4, UPLINKS = 8 };

typedef struct {
    unsigned count;
    Severity severity;
    const Problem *last_row;
} RollUp;

static void mark_port(Problems *problems, Port *port, Problem *finding)
{
    const Problem *other = g_hash_table_lookup(problems->by_port, port);

    if (!other || finding->severity > other->severity)
        g_hash_table_insert(problems->by_port, port, finding);
}

static void mark_place(Problems *problems, const Place *place, const Problem *row, Problem *finding)
{
    Port *port = place_port(place);

    if (!port)
        return;
    mark_port(problems, port, finding);

    RollUp *roll_up = g_hash_table_lookup(problems->by_node, place->node);
    if (!roll_up) {
        roll_up = g_new0(RollUp, 1);
        g_hash_table_insert(problems->by_node, place->node, roll_up);
    }
    roll_up->count += roll_up->last_row != row;
    roll_up->last_row = row;
    roll_up->severity = MAX(roll_up->severity, finding->severity);
}

static void index_row(Problems *problems, Problem *row, const Criteria *criteria)
{
    bool all_acked = true;

    FOR_EACH_FINDING(row, finding) {

        finding->acked = criteria->acks && acks_cover(criteria->acks, finding, criteria->now);
        all_acked &= finding->acked;
        if (!finding->acked) {
            mark_place(problems, &finding->at, row, finding);
            mark_place(problems, &finding->peer, row, finding);
        }
    }
    row->acked = all_acked;
    problems->open_count += !all_acked;
}

static bool is_settled(const Checker *checker, const Port *port)
{
    const PortFacts *facts = &port->facts;

    return !port->former_peer && !facts->obstacle && !facts->flaps &&
           facts->phys != PHYS_DISABLED && facts->state != STATE_INIT &&
           facts->state != STATE_ARMED && !is_unread(checker, port);
}

/* One walk over all ports, in place of one for each check: on a large fabric, the walks are most of
 * the work, and the console waits for it. */
static Node **find_unsettled(const Checker *checker, const Port **without_rates)
{
    const Thresholds *thresholds = checker->criteria->thresholds;
    bool tests_totals = thresholds && thresholds->set;
    g_autofree bool *is_unsettled = g_new0(bool, checker->fabric->nodes->len);
    GPtrArray *nodes = g_ptr_array_new();

    FOR_EACH_NODE(checker->fabric, node) {
        is_unsettled[node->index] |= node->counters_of_note || (tests_totals && node->counters);
        FOR_EACH_PORT(node, port) {
            if (port_lacks_rates(port))
                *without_rates = port;
            if (is_settled(checker, port))
                continue;
            is_unsettled[node->index] = true;
            if (port->neighbour)
                is_unsettled[port->neighbour->index] = true;
        }
    }
    for (unsigned i = 1; i < checker->fabric->nodes->len; i++)
        if (is_unsettled[i])
            g_ptr_array_add(nodes, fabric_node_at(checker->fabric, i));
    g_ptr_array_add(nodes, NULL);
    return (Node **)g_ptr_array_free(nodes, FALSE);
}

/* For a check that finds something or not by the facts alone: no counters, records or time. */
static void check_unless_passed(Problems *problems, Checker *checker,
                                void (*check)(Checker *checker), unsigned bit)
{
    unsigned before = findings_count(checker->findings);

    if (!(problems->passed & bit))
        check(checker);
    if (findings_count(checker->findings) == before)
        problems->passed |= bit;
}

Problems *problems_renew(Problems *old, const Fabric *fabric, const Criteria *criteria)
{
    Problems *problems = g_new0(Problems, 1);
    bool is_unchanged = old && old->touches == fabric->touches;
    bool compares = !(fabric->status.is_part && fabric->status.was_compared);

    problems->touches = fabric->touches;
    problems->tiers = is_unchanged ? g_steal_pointer(&old->tiers) : tiers_new(fabric);
    problems->hosts = is_unchanged ? g_steal_pointer(&old->hosts) : hosts_new(fabric);
    problems->passed = is_unchanged ? old->passed : 0;
    problems_free(old);
    problems->by_port = g_hash_table_new(NULL, NULL);
    problems->by_node = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    problems->expected_peers = g_hash_table_new_full(NULL, NULL, NULL, g_free);

    Checker checker = {fabric, criteria, problems->tiers, problems->hosts, findings_new()};
    checker.unsettled = find_unsettled(&checker, &problems->without_rates);
    check_unless_passed(problems, &checker, check_addresses, ADDRESSES);
    check_subnet(&checker);
    check_outages(&checker);
    if (criteria->expected)
        diff_into(criteria->expected, fabric, checker.findings, problems->expected_peers,
                  &checker.lost_leaf);
    if (compares)
        check_unless_passed(problems, &checker, check_rates, RATES);
    check_errors(&checker);
    check_recorded(&checker);
    if (!criteria->recorded) {
        check_totals(&checker);
        check_cables(&checker);
        check_hardware(&checker);
        check_firmware(&checker);
    }
    if (compares) {
        check_rails(&checker);
        check_unless_passed(problems, &checker, check_crossed_rails, CROSSED_RAILS);
        check_unless_passed(problems, &checker, check_uplinks, UPLINKS);
    }
    g_free(checker.unsettled);

    problems->is_partial = checker.has_unread_counters || problems->without_rates ||
                           !criteria->live || !fabric->origin;
    problems->rows = findings_finish(checker.findings);
    FOR_EACH(Problem, row, problems->rows)
        index_row(problems, row, criteria);
    return problems;
}

void problems_free(Problems *problems)
{
    if (!problems)
        return;
    g_ptr_array_unref(problems->rows);
    tiers_free(problems->tiers);
    hosts_free(problems->hosts);
    g_hash_table_unref(problems->by_port);
    g_hash_table_unref(problems->by_node);
    g_hash_table_unref(problems->expected_peers);
    g_free(problems);
}

const Problem *problems_at_port(const Problems *problems, const Port *port)
{
    return g_hash_table_lookup(problems->by_port, port);
}

unsigned problems_count_at(const Problems *problems, const Node *node)
{
    const RollUp *roll_up = g_hash_table_lookup(problems->by_node, node);

    return roll_up ? roll_up->count : 0;
}

Severity problems_severity_at(const Problems *problems, const Node *node)
{
    const RollUp *roll_up = g_hash_table_lookup(problems->by_node, node);

    return roll_up ? roll_up->severity : SEVERITY_INFO;
}

const char *problems_expected_peer(const Problems *problems, const Port *port)
{
    return port->peer ? NULL : g_hash_table_lookup(problems->expected_peers, port);
}
