#include "backend/commands/filter_scope.h"

#include "backend/fabric/port.h"

/* For more, a discovery is not much slower, and it brings the store up to date. */
#define MOST_NAMES 2048

/* The store folds the case of ASCII only, and a part that is all digits may be a port's number. */
static bool can_be_looked_up(const char *name, bool is_part)
{
    return g_str_is_ascii(name) && (!is_part || name[strspn(name, G_CSET_DIGITS)]);
}

/* Every list is looked up, so that only names that the fabric lacks are said to be unknown. */
bool filter_scope_name(Call *call, Part *part)
{
    Filter *filter = call->query->filter;
    const NameSet *narrowest = filter_narrowest_names(filter);
    g_autoptr(GPtrArray) sets = filter_name_sets(filter);

    for (unsigned i = 0; narrowest && i < sets->len; i++) {
        const NameSet *set = sets->pdata[i];
        const GPtrArray *names = name_set_names(set);
        bool are_parts = !name_set_is_exact(set);

        for (unsigned n = 0; n < names->len && (set == narrowest || name_set_is_list(set)); n++) {
            if (part->names->len == MOST_NAMES || !can_be_looked_up(names->pdata[n], are_parts))
                return false;
            g_ptr_array_add(part->names, names->pdata[n]);
            if (are_parts && set == narrowest)
                g_ptr_array_add(part->texts, names->pdata[n]);
        }
    }
    return narrowest != NULL;
}

/* A row shows the former peer's name, so read that node too: it may have been renamed. */
static void add_former_peer(const Port *port, GPtrArray *ports)
{
    if (!port->former_peer || !node_is_present(port->former_peer->node))
        return;
    FOR_EACH_END_PORT(port->former_peer->node, end)
        if (end->peer || !end->number)
            g_ptr_array_add(ports, end);
}

bool filter_scope_choose(Call *call, GPtrArray *ports)
{
    Subnet *subnet = call->subnet;
    NameSet *names = filter_narrowest_names(call->query->filter);
    g_autoptr(GPtrArray) unknown = filter_unknown_names(call->query->filter, subnet, false);

    if (unknown->len || (!name_set_is_exact(names) && !name_set_is_of_whole_names(names, subnet)))
        return false;
    FOR_EACH_NODE(subnet->fabric, node) {
        bool is_named = name_set_has_node(names, node, subnet);

        if (!node_is_present(node) && is_named)
            return false;
        FOR_EACH_PORT(node, port) {
            if (!is_named && !(port->former_peer && node_is_present(node) &&
                               name_set_has_node(names, port->former_peer->node, subnet)))
                continue;
            /* The peer was silent. Confirming that takes a timeout, so discover everything. */
            if (!port->peer && port_is_up(port))
                return false;
            g_ptr_array_add(ports, port);
            add_former_peer(port, ports);
        }
    }
    return ports->len > 0;
}

const Scope listing_scope = {filter_scope_name, filter_scope_choose};
