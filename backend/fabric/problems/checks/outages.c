/* Ports that are down, disabled or lead to silence, and the nodes that were lost behind them. */
#include "backend/fabric/change/disable_record.h"
#include "backend/fabric/problems/checks/checks.h"
#include "backend/fabric/records.h"

/* This many unused ports that are disabled on one switch were disabled together. */
#define DISABLED_TOGETHER 4
#define LONGEST_CHANGE_SECONDS 60

/* Gone nodes that were cabled to each other, or that are one host. */
typedef struct {
    GPtrArray *nodes; /* the first stands for all */
    GPtrArray *edges; /* the ports of present nodes that led to them */
} GoneGroup;

static bool is_disabled(const Port *port)
{
    return port->facts.phys == PHYS_DISABLED;
}

static void add_if_gone(GoneGroup *group, Node *node, bool *seen)
{
    if (node->facts.presence == NODE_GONE && !seen[node->index]) {
        seen[node->index] = true;
        g_ptr_array_add(group->nodes, node);
    }
}

static void collect_group(const Checker *checker, GoneGroup *group, Node *start, bool *seen)
{
    const Host *host = hosts_find(checker->hosts, start);
    unsigned most_edges = 0, lead = 0;

    add_if_gone(group, start, seen);
    for (unsigned i = 0; host && !host->rails && i < host->adapter_count; i++)
        add_if_gone(group, host->adapters[i], seen);
    for (unsigned i = 0; i < group->nodes->len; i++) {
        Node *node = group->nodes->pdata[i];
        unsigned before = group->edges->len;

        FOR_EACH_PORT(node, port) {
            Port *far = port_cabled_peer(port);
            if (far && node_is_present(far->node))
                g_ptr_array_add(group->edges, far);
            else if (far && node_is_switch(node))
                add_if_gone(group, far->node, seen);
        }
        if (node_is_switch(node) && group->edges->len - before > most_edges) {
            most_edges = group->edges->len - before;
            lead = i;
        }
    }
    group->nodes->pdata[0] = group->nodes->pdata[lead];
    group->nodes->pdata[lead] = start;
}

static Problem *describe_group(const GoneGroup *group)
{
    const Node *lead = group->nodes->pdata[0];
    unsigned silent = 0, disabled = 0, adapters = 0, links = group->edges->len;
    g_autoptr(GString) rest = g_string_new(NULL);
    Problem *problem;

    for (unsigned i = 0; i < links; i++) {
        silent += port_meets_silence(group->edges->pdata[i]);
        disabled += is_disabled(group->edges->pdata[i]);
    }
    FOR_EACH(const Node, node, group->nodes)
        adapters += node_is_host_adapter(node);
    if (node_is_switch(lead) && adapters)
        g_string_printf(rest, "; %u adapter%s went with it", adapters, plural(adapters, "s"));

    if (silent) {
        problem = problem_new(PROBLEM_SILENT_NODE, "does not answer, with %u link%s up%s", silent,
                              plural(silent, "s"), rest->str);
        problem_advise(problem, ADVICE_ON_SILENCE);
    } else if (disabled == links) {
        problem = problem_new(PROBLEM_DISABLED, "every port to it is disabled%s", rest->str);
        problem_advise(problem, "`%s` it when it is ready, or `ack` it",
                       node_is_switch(lead) ? "undrain" : "enable");
    } else {
        problem = problem_new(PROBLEM_NODE_GONE, "gone, with %u link%s down%s", links,
                              plural(links, "s"), rest->str);
        problem_advise(
            problem,
            "check its power; if it is gone for good, `ack` it, or `:dismiss` it in the console");
    }
    problem->measure = group->nodes->len;
    return problem;
}

static void report_group(Checker *checker, const GoneGroup *group, GHashTable *causes)
{
    Node *lead = group->nodes->pdata[0];
    bool one_link = group->edges->len == 1;

    /* Without a port that led to it, it was replaced. A lone adapter is reported at its link. */
    if (!group->edges->len || (one_link && !node_is_switch(lead)))
        return;

    Problem *problem = describe_group(group);
    findings_add_node(checker->findings, problem, lead,
                      one_link ? link_subject(group->edges->pdata[0]) : 0);
    problem->at.is_host = !node_is_switch(lead) && lead->system_name && group->nodes->len > 1;
    for (unsigned i = 0; i < group->edges->len && !one_link; i++)
        g_hash_table_insert(causes, group->edges->pdata[i], GUINT_TO_POINTER(node_subject(lead)));

    Label label = node_label(lead);
    const char *name = problem->at.is_host ? "the rest of its host" : label.text;
    for (unsigned i = 1; i < group->nodes->len; i++)
        if (!node_is_sharp(group->nodes->pdata[i]))
            findings_add_node(checker->findings,
                              problem_new(PROBLEM_NODE_GONE, "gone along with %s", name),
                              group->nodes->pdata[i], node_subject(lead));
}

/* Switches go first, so that they take their hosts with them. */
static void check_gone_nodes(Checker *checker, GHashTable *causes)
{
    g_autofree bool *seen = g_new0(bool, checker->fabric->nodes->len);
    g_autoptr(GPtrArray) nodes = g_ptr_array_new(), edges = g_ptr_array_new();
    GoneGroup group = {nodes, edges};

    for (unsigned pass = 0; pass < 2; pass++) {
        FOR_EACH_UNSETTLED(checker, node) {
            if (node->facts.presence != NODE_GONE || seen[node->index] ||
                (!pass && !node_is_switch(node)))
                continue;
            g_ptr_array_set_size(nodes, 0);
            g_ptr_array_set_size(edges, 0);
            collect_group(checker, &group, node, seen);
            report_group(checker, &group, causes);
        }
    }
}

/* The second half of a cage that is not split reads as disabled. */
static bool is_unused_half(const Port *port)
{
    return is_split_switch(port->node) && port->number % 2 == 0 && !port->former_peer &&
           port[-1].facts.width != WIDTH_2X && !is_disabled(port - 1);
}

static bool is_disabled_unused(const Port *port)
{
    return is_disabled(port) && !port_last_peer(port) && !is_unused_half(port);
}

static Subject check_disabled_together(Checker *checker, Node *node)
{
    unsigned count = 0;

    FOR_EACH_PORT(node, port)
        count += is_disabled_unused(port);
    if (count < DISABLED_TOGETHER)
        return 0;

    Problem *problem = problem_new(PROBLEM_DISABLED, "%u ports are disabled", count);
    problem_advise(problem, "`enable` them, or `ack` them if that is meant");
    problem->measure = count;
    findings_add_node(checker->findings, problem, node, 0);
    return node_subject(node);
}

static void check_unread_ports(Checker *checker, Node *node)
{
    unsigned count = 0;

    FOR_EACH_PORT(node, port)
        count += is_unread(checker, port);
    if (!count)
        return;

    Problem *problem = problem_new(PROBLEM_SILENT_NODE, "the state of %u port%s could not be read",
                                   count, plural(count, "s"));
    problem_advise(problem, "check the node and its firmware");
    problem->measure = count;
    findings_add_node(checker->findings, problem, node, 0);
}

/* "port 3" if it is on the same node as the row's own. */
static Label label_beside(const Port *port, const Port *own)
{
    Label label = port_label(port);

    if (port->node == own->node)
        g_snprintf(label.text, sizeof label.text, "port %u", port->number);
    return label;
}

static Problem *describe_obstacle(const Port *port)
{
    Problem *problem;

    if (port->facts.obstacle == OBSTACLE_DUPLICATE && port->former_peer == port) {
        problem = problem_new(PROBLEM_DUPLICATE_GUID, "the port seems to be linked to itself");
        problem_advise(problem, "look for a loop-back plug, else for a node with the same GUID");
    } else if (port->facts.obstacle == OBSTACLE_DUPLICATE) {
        const Node *claimed = port->former_peer ? port->former_peer->node : NULL;
        const Port *place = port->former_peer ? port->former_peer->peer : NULL;
        problem = problem_new(PROBLEM_DUPLICATE_GUID, "the node behind it has the GUID of %s%s%s",
                              claimed ? node_label(claimed).text : "another", place ? " on " : "",
                              place ? label_beside(place, port).text : "");
        problem_advise(problem, "find which of the two is the copy, and give it a GUID of its own");
    } else if (port->facts.obstacle == OBSTACLE_SILENT) {
        problem = problem_new(PROBLEM_SILENT_NODE, "the link is up, but nothing answers behind it");
        problem_advise(problem, ADVICE_ON_SILENCE);
    } else {
        problem = problem_new(PROBLEM_SILENT_NODE,
                              "the link is up, but what is behind it cannot be read: %s",
                              obstacle_text(port->facts.obstacle));
        problem_advise(problem,
                       port->facts.obstacle == OBSTACLE_NO_KEY
                           ? "give --guid2mkey the SM's latest file, with its `neighbors` beside it"
                           : "run ibconsole closer to that node, or on it");
    }
    return problem;
}

/* History does not keep a port's down reason, so take the text of the row that was recorded. */
static void use_recorded_reason(const Checker *checker, Problem *problem, const Port *port)
{
    if (!checker->criteria->recorded)
        return;
    FOR_EACH(const Problem, row, checker->criteria->recorded) {
        if (row->kind == PROBLEM_LINK_DOWN && place_port(&row->at) == port && row->next_step) {
            g_free(problem->text);
            problem->text = g_strdup(row->text);
            problem_advise(problem, "%s", row->next_step);
        }
    }
}

static Problem *describe_down_link(const Port *port, bool peer_is_there)
{
    const DownReason *reason = port_down_reason(port);
    const char *why = down_reason_words(reason);
    Problem *problem =
        problem_new(PROBLEM_LINK_DOWN, "the link is down%s%s%s%s", why ? " (" : "", why ?: "",
                    why ? ")" : "", peer_is_there ? "" : ", and the node behind it is gone");

    if (reason && reason->code == DOWN_UNPLUGGED)
        problem_advise(problem, "plug the cable in at %s", port_label(port).text);
    else if (reason && reason->code > DOWN_UNPLUGGED && reason->code <= DOWN_LAST_OF_MODULE)
        problem_advise(problem, "reseat or replace the module at %s", port_label(port).text);
    else
        problem_advise(problem, peer_is_there ? "reseat or replace the cable"
                                              : "check that the node runs; then reseat the cable");
    return problem;
}

static Problem *describe_port(const Checker *checker, const Port *port)
{
    const Port *far = port_cabled_peer(port);
    Problem *problem = NULL;

    if (is_disabled(port) && !is_unused_half(port)) {
        const DisableRecord *disabling = port_disable_record(checker->fabric, port);
        const char *end =
            end_tag_as(port, node_is_switch(port->node) || port_key_end(port) == port);

        problem = disabling
                      ? problem_new(PROBLEM_DISABLED, "disabled%s by %s%s%s", end, disabling->user,
                                    *disabling->reason ? ": " : "", disabling->reason)
                      : problem_new(PROBLEM_DISABLED, "the port is disabled%s", end);
        problem_advise(problem, "`enable` it, or `ack` it if that is meant");
    } else if (!port->peer && port->facts.obstacle) {
        problem = describe_obstacle(port);
    } else if (!port->peer && far && port->facts.state == STATE_DOWN && !is_disabled(far) &&
               port_key_end(port) == port && !node_is_sharp(far->node)) {
        problem = describe_down_link(port, node_is_present(far->node));
        use_recorded_reason(checker, problem, port);
    }
    return problem;
}

/* We cannot know which of the two has the wrong GUID, so the row lists both links. */
static void report_other_claimant(Checker *checker, const Port *port)
{
    const Port *claimed = port->former_peer;

    if (port->facts.obstacle == OBSTACLE_DUPLICATE && claimed && claimed->peer)
        findings_add_link(checker->findings,
                          problem_new(PROBLEM_DUPLICATE_GUID, "its GUID also answers behind %s",
                                      label_beside(port, claimed->peer).text),
                          claimed, link_subject(port));
}

/* A command that cannot lock or write the records has not noted that the port came back. It has
 * just read the port, though, so only a change in progress could mislead it. */
static bool is_unrecorded_return(const Checker *checker, const DisableRecord *disabling)
{
    return checker->criteria->brief &&
           disabling->time / G_USEC_PER_SEC + LONGEST_CHANGE_SECONDS < checker->criteria->now;
}

/* A port that was disabled with --for is expected back once that time is up. */
static void check_returned_ports(Checker *checker)
{
    GHashTable *records = checker->fabric->disable_records;

    FOR_EACH_KEY(void, id, records) {
        const DisableRecord *disabling = g_hash_table_lookup(records, id);
        const Port *port = fabric_port(checker->fabric, GPOINTER_TO_UINT(id));

        if (!(disabling->has_returned || is_unrecorded_return(checker, disabling)) || !port ||
            !port->facts.phys || is_disabled(port) ||
            (disabling->until && disabling->until / G_USEC_PER_SEC < checker->criteria->now))
            continue;

        Problem *problem = problem_new(
            PROBLEM_PORT_RETURNED, "the port came back by itself%s; it was disabled by %s%s%s",
            end_tag(port), disabling->user, *disabling->reason ? ": " : "", disabling->reason);
        problem->measure = (double)disabling->time;
        problem_advise(problem, "`disable` it again, or `ack` it if it has been mended");
        findings_add_link(checker->findings, problem, port, 0);
    }
}

void check_outages(Checker *checker)
{
    g_autoptr(GHashTable) causes = find_silent_switches(checker);

    check_gone_nodes(checker, causes);
    check_returned_ports(checker);
    FOR_EACH_UNSETTLED(checker, node) {
        if (!node_is_present(node))
            continue;
        check_unread_ports(checker, node);
        Subject together = check_disabled_together(checker, node);
        FOR_EACH_PORT(node, port) {
            Problem *problem =
                port->peer && !is_disabled(port) ? NULL : describe_port(checker, port);
            if (!problem)
                continue;
            Subject cause = GPOINTER_TO_UINT(g_hash_table_lookup(causes, port));
            findings_add_link(checker->findings, problem, port,
                              is_disabled_unused(port) ? together : cause);
            /* The finding is about this end, which need not be the link's key. */
            if (node_is_switch(node)) {
                problem->at = place_of_port(port);
                problem->peer = place_of_port(port_cabled_peer(port));
            }
            report_other_claimant(checker, port);
        }
    }
}

Subject unexplained_port(const Checker *checker, const Node *node)
{
    FOR_EACH_PORT(node, port)
        if (!port_cabled_peer(port) && findings_have(checker->findings, port_id(port)))
            return port_id(port);
    return 0;
}
