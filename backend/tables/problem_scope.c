/* Which problems a FILTER means. */
#include "backend/fabric/port.h"
#include "backend/subnet/health.h"
#include "backend/tables/health.h"

/* The nodes that a FILTER names, and the leaves that they hang from. */
typedef struct {
    Subnet *subnet;
    Filter *filter;
    GHashTable *named, *leaves;
} Scope;

/* With `node=leaf05` no word names nodes, yet only links of that one can have rows. */
static bool is_named(Subnet *subnet, Filter *filter, const Node *node)
{
    NameSet *names = filter_names_nodes(filter) ? NULL : filter_narrowest_names(filter);

    return names ? name_set_has_node(names, node, subnet)
                 : filter_matches_node(filter, node, subnet);
}

static Scope scope_of(Subnet *subnet, Filter *filter)
{
    Scope scope = {subnet, filter, g_hash_table_new(NULL, NULL), g_hash_table_new(NULL, NULL)};

    FOR_EACH_NODE(subnet->fabric, node) {
        if (!is_named(subnet, filter, node))
            continue;
        g_hash_table_add(scope.named, node);
        FOR_EACH_PORT(node, port)
            if (!node_is_switch(node) && port_cabled_peer(port))
                g_hash_table_add(scope.leaves, port_cabled_peer(port)->node);
    }
    return scope;
}

static void scope_clear(Scope *scope)
{
    g_hash_table_unref(scope->named);
    g_hash_table_unref(scope->leaves);
}

/* Of a leaf, all but its links to other people's hosts. */
static bool scope_has_port(const Scope *scope, const Port *port)
{
    if (!port || g_hash_table_contains(scope->named, port->node))
        return port != NULL;

    const Port *far = port_cabled_peer(port);
    return g_hash_table_contains(scope->leaves, port->node) &&
           (!port->number || (far && node_is_switch(far->node)));
}

static bool is_in_scope(const Scope *scope, const Problem *finding)
{
    Subnet *subnet = scope->subnet;
    Filter *filter = scope->filter;
    bool concerns_all = finding->kind == PROBLEM_NO_SM || finding->kind == PROBLEM_TWO_MASTERS;

    if (filter_matches(filter, finding, subnet))
        return true;
    return ((concerns_all && g_hash_table_size(scope->named)) ||
            scope_has_port(scope, place_port(&finding->at)) ||
            scope_has_port(scope, place_port(&finding->peer))) &&
           filter_matches_rest(filter, finding, subnet);
}

static GPtrArray *rows_matching(Subnet *subnet, Filter *filter, bool with_leaves)
{
    const Problems *problems = health_problems(subnet);
    bool is_scoped = with_leaves && problems && problems->rows->len && filter_names_nodes(filter);
    Scope scope = is_scoped ? scope_of(subnet, filter) : (Scope){0};
    GPtrArray *rows = g_ptr_array_new();

    for (unsigned i = 0; problems && i < problems->rows->len; i++) {
        Problem *row = problems->rows->pdata[i];

        FOR_EACH_FINDING(row, finding) {
            if (is_scoped ? is_in_scope(&scope, finding)
                          : filter_matches(filter, finding, subnet)) {
                g_ptr_array_add(rows, row);
                break;
            }
        }
    }
    if (is_scoped)
        scope_clear(&scope);
    return rows;
}

GPtrArray *problems_matching(Subnet *subnet, Filter *filter)
{
    return rows_matching(subnet, filter, false);
}

GPtrArray *problems_in_scope(Subnet *subnet, Filter *filter)
{
    return rows_matching(subnet, filter, true);
}

static GArray *all_counted_ports(const Fabric *fabric)
{
    GArray *ids = g_array_new(FALSE, FALSE, sizeof(PortId));

    FOR_EACH_NODE(fabric, node)
        FOR_EACH_PORT(node, port)
            if (port_has_counted_link(port))
                g_array_append_vals(ids, &(PortId){port_id(port)}, 1);
    return ids;
}

GArray *ports_in_scope(Subnet *subnet, Filter *filter)
{
    if (!filter || filter_is_empty(filter))
        return all_counted_ports(subnet->fabric);

    g_autoptr(GPtrArray) ports = g_ptr_array_new();
    Scope scope = scope_of(subnet, filter);

    FOR_EACH_NODE(subnet->fabric, node) {
        if (!g_hash_table_contains(scope.named, node) && !g_hash_table_contains(scope.leaves, node))
            continue;
        FOR_EACH_PORT(node, port)
            if (port_has_counted_link(port) && scope_has_port(&scope, port))
                g_ptr_array_add(ports, port);
    }
    scope_clear(&scope);
    return link_end_ids(ports);
}
