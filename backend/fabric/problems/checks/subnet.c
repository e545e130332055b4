/* What the subnet manager should have seen to: itself, unique addresses, and Active links. */
#include "backend/fabric/models.h"
#include "backend/fabric/problems/checks/checks.h"

/* An SM may take this long to notice a new link and bring it up. */
#define ACTIVATION_SECONDS 30

static GPtrArray *end_ports(const Fabric *fabric)
{
    GPtrArray *ports = g_ptr_array_sized_new(fabric->nodes->len);

    FOR_EACH_NODE(fabric, node)
        FOR_EACH_END_PORT(node, port)
            if (node_is_present(node) && (node_is_switch(node) || port->peer || port_is_up(port)))
                g_ptr_array_add(ports, port);
    return ports;
}

/* An SM has given our port its address, and may be where we cannot see. */
static bool sm_may_be_out_of_sight(const Checker *checker)
{
    unsigned lid = checker->fabric->status.sm_lid;

    if (!lid || fabric_port_by_lid(checker->fabric, lid))
        return false;
    FOR_EACH_UNSETTLED(checker, node)
        FOR_EACH_PORT(node, port)
            if (node_is_present(node) && (port->facts.obstacle || is_unread(checker, port)))
                return true;
    return false;
}

static void report_no_master(Checker *checker, const GString *others)
{
    Problem *problem =
        others->len ? problem_new(PROBLEM_NO_SM, "no subnet manager is master: %s", others->str)
                    : problem_new(PROBLEM_NO_SM, "no port in sight runs a subnet manager");

    problem_advise(problem, "start or restart the subnet manager; until then no link that falls "
                            "comes back, and nothing is rerouted");
    problem_set_node(problem, checker->fabric->origin->node);
    findings_add(checker->findings, problem, SUBJECT_SUBNET, 0);
}

/* " here" for the node that the row is about, else " on NAME". */
static void append_where(GString *text, const Node *node, const Node *own)
{
    g_string_append_printf(text, node == own ? " here" : " on %s", node_label(node).text);
}

static void report_masters(Checker *checker, const GPtrArray *masters, Node *first)
{
    g_autoptr(GString) list = g_string_new(NULL);

    FOR_EACH(const Port, port, masters) {
        append_where(g_string_append(list, list->len ? "," : ""), port->node, first);
        g_string_append_printf(list, " (LID %u)", port_lid(port));
    }

    Problem *problem = problem_new(PROBLEM_TWO_MASTERS, "%u subnet managers are master:%s",
                                   masters->len, list->str);
    problem_advise(problem, "stop all but one, then compare their sm_key and priority");
    problem_set_node(problem, first);
    problem->measure = masters->len;
    findings_add(checker->findings, problem, SUBJECT_SUBNET, 0);
}

static void check_managers(Checker *checker, const GPtrArray *ends)
{
    static const char *const states[] = {[SM_NOT_ACTIVE] = "is not active",
                                         [SM_DISCOVERING] = "is still discovering",
                                         [SM_STANDBY] = "is on standby",
                                         [SM_SILENT] = "does not answer"};
    g_autoptr(GPtrArray) masters = g_ptr_array_new();
    g_autoptr(GString) others = g_string_new(NULL);
    const Port *origin = checker->fabric->origin;
    TrapState traps = checker->fabric->status.traps;
    bool may_have_master = traps == TRAPS_LIVE || traps == TRAPS_FOLLOWING;
    Node *first = NULL;

    FOR_EACH(Port, port, ends) {
        SmState state = port->facts.sm_state;

        if (!port_runs_sm(port))
            continue;
        if (state == SM_MASTER) {
            g_ptr_array_add(masters, port);
            first = first && node_compare(first, port->node) < 0 ? first : port->node;
        } else if (state != SM_UNKNOWN && origin) {
            g_string_append(others, others->len ? ", the one" : "the one");
            append_where(others, port->node, origin->node);
            g_string_append_printf(others, " %s", states[state]);
        }
        may_have_master |= state == SM_MASTER || state == SM_UNKNOWN;
    }
    if (!may_have_master && origin && !sm_may_be_out_of_sight(checker))
        report_no_master(checker, others);
    if (masters->len > 1)
        report_masters(checker, masters, first);
}

/* Each of the two gets a finding, in the row of the first. */
static void report_duplicate(Checker *checker, ProblemKind kind, const char *address,
                             const Port *first, const Port *second)
{
    bool in_order = node_compare(first->node, second->node) <= 0;
    const Port *pair[] = {in_order ? first : second, in_order ? second : first};

    for (unsigned i = 0; i < 2; i++) {
        const Port *other = pair[!i];
        Problem *problem =
            other->node == pair[i]->node
                ? problem_new(kind, "duplicate %s: port %u has it too", address, other->number)
                : problem_new(kind, "duplicate %s: %s has it too", address,
                              node_label(other->node).text);
        problem_advise(problem, kind == PROBLEM_DUPLICATE_LID
                                    ? "reset one of the two, so that the SM gives it a new LID"
                                    : "take one of the two off the fabric and give it a new GUID");
        findings_add_link(checker->findings, problem, pair[i], link_subject(pair[0]));
    }
}

void check_addresses(Checker *checker)
{
    g_autoptr(GPtrArray) ends = end_ports(checker->fabric);
    g_autofree const Port **by_lid = g_new0(const Port *, MAX_UNICAST_LID + 1);
    g_autoptr(GHashTable) by_guid = g_hash_table_new(guid_hash, g_int64_equal);
    char address[48];

    FOR_EACH(Port, port, ends) {
        unsigned base = port_lid(port), end = base ? base + (1U << (port->facts.lmc & 7)) : 0;
        const Port *other = g_hash_table_lookup(by_guid, &port->facts.guid);

        if (other && !ports_are_planes(other, port)) {
            g_snprintf(address, sizeof address, "port GUID " GUID_FORMAT, port->facts.guid);
            report_duplicate(checker, PROBLEM_DUPLICATE_GUID, address, other, port);
        } else if (port->facts.guid) {
            g_hash_table_insert(by_guid, &port->facts.guid, port);
        }
        for (unsigned lid = base; lid < end && lid <= MAX_UNICAST_LID; lid++) {
            if (by_lid[lid] && !ports_are_planes(by_lid[lid], port)) {
                g_snprintf(address, sizeof address, "LID %u", lid);
                report_duplicate(checker, PROBLEM_DUPLICATE_LID, address, by_lid[lid], port);
                break;
            }
            by_lid[lid] = port;
        }
    }
}

static bool end_is_stuck(const Checker *checker, const Port *port)
{
    return port_is_up(port) &&
           (port->facts.state == STATE_INIT || port->facts.state == STATE_ARMED) &&
           checker->criteria->now >= port->facts.changed_at + ACTIVATION_SECONDS;
}

static bool link_is_stuck(const Checker *checker, const Port *port)
{
    return port->peer && (end_is_stuck(checker, port) || end_is_stuck(checker, port->peer));
}

static Problem *advise_on_stuck(Problem *problem)
{
    problem_advise(problem, "look in the SM's log for why it does not bring this up; then `reset`");
    return problem;
}

static void check_stuck_switch(Checker *checker, Node *node)
{
    unsigned links = 0;

    FOR_EACH_PORT(node, port) {
        if (port->peer && !link_is_stuck(checker, port))
            return;
        links += port->peer != NULL;
    }
    if (links > 1) {
        Problem *problem = problem_new(PROBLEM_STUCK, "none of its %u links is Active", links);
        findings_add_node(checker->findings, advise_on_stuck(problem), node, SUBJECT_SUBNET);
    }
}

static void report_stuck_link(Checker *checker, const Port *port)
{
    const Port *end = end_is_stuck(checker, port) ? port : port->peer;
    Problem *problem = problem_new(PROBLEM_STUCK, "the link is up but stuck in %s",
                                   port_state_name(end->facts.state));
    Subject cause = SUBJECT_SUBNET;

    if (!findings_have(checker->findings, cause))
        cause = node_subject(port->node);
    if (!findings_have(checker->findings, cause))
        cause = node_subject(port->peer->node);
    findings_add_link(checker->findings, advise_on_stuck(problem), port, cause);
}

void check_subnet(Checker *checker)
{
    if (!checker->criteria->live)
        return;

    g_autoptr(GPtrArray) ends = end_ports(checker->fabric);
    check_managers(checker, ends);
    FOR_EACH_UNSETTLED(checker, node)
        if (node_is_switch(node))
            check_stuck_switch(checker, node);
    FOR_EACH_UNSETTLED(checker, node)
        FOR_EACH_PORT(node, port)
            if (link_is_stuck(checker, port) && port_key_end(port) == port)
                report_stuck_link(checker, port);
}
