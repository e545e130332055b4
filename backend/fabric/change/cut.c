#include "backend/fabric/change/cut.h"

#include "backend/fabric/port.h"

bool link_is_active(const Port *port)
{
    return port->facts.state == STATE_ACTIVE && port_is_up(port) &&
           (!port->peer || port->peer->facts.state == STATE_ACTIVE);
}

static uint32_t group_of(uint32_t *groups, uint32_t index)
{
    while (groups[index] != index)
        index = groups[index] = groups[groups[index]];
    return index;
}

/* False if the switches at the link's ends were in one group already. */
static bool join_groups(uint32_t *groups, const Port *port)
{
    uint32_t own = group_of(groups, port->node->index);
    uint32_t other = group_of(groups, port->neighbour->index);

    groups[own] = other;
    return own != other;
}

/* A link that is not Active is no alternative to one that is. It counts only if it is the only link
 * between two groups of switches, so that a part which no SM has brought up is guarded too. */
static GHashTable *find_no_paths(const Fabric *fabric, GHashTable *links)
{
    GHashTable *no_paths = g_hash_table_new(NULL, NULL);
    g_autofree uint32_t *groups = g_new(uint32_t, fabric->nodes->len);
    g_autoptr(GPtrArray) idle = g_ptr_array_new();

    FOR_EACH_KEY(void, id, links)
        g_hash_table_add(no_paths, id);
    for (uint32_t i = 0; i < fabric->nodes->len; i++)
        groups[i] = i;
    FOR_EACH_NODE(fabric, node) {
        if (!node_is_switch(node))
            continue;
        FOR_EACH_PORT(node, port) {
            const Node *far = port->neighbour;

            if (!far || !node_is_switch(far) || far->index <= node->index)
                continue;
            if (link_is_active(port))
                join_groups(groups, port);
            else if (!link_is_cut(links, port))
                g_ptr_array_add(idle, port);
        }
    }
    FOR_EACH(const Port, port, idle)
        if (!join_groups(groups, port))
            g_hash_table_add(no_paths, GUINT_TO_POINTER(port_id(port)));
    return no_paths;
}

Cut *cut_new(const Fabric *fabric, const Port *origin, GHashTable *links)
{
    Cut *cut = g_new(Cut, 1);
    unsigned count = g_hash_table_size(links);

    *cut = (Cut){origin, links, reach_new(fabric, origin, NULL)};
    cut->after = count ? reach_new(fabric, origin, links) : cut->before;
    cut->no_paths = count ? find_no_paths(fabric, links) : g_hash_table_ref(links);
    cut->traffic = g_hash_table_size(cut->no_paths) > count
                       ? reach_new(fabric, origin, cut->no_paths)
                       : cut->after;
    return cut;
}

void cut_free(Cut *cut)
{
    if (!cut)
        return;
    if (cut->traffic != cut->after)
        reach_free(cut->traffic);
    if (cut->after != cut->before)
        reach_free(cut->after);
    reach_free(cut->before);
    g_hash_table_unref(cut->links);
    g_hash_table_unref(cut->no_paths);
    g_free(cut);
}

bool cut_spares(const Cut *cut, const Port *port)
{
    return reach_has_port(cut->after, port) &&
           (node_is_switch(port->node) || port == cut->origin || !link_is_cut(cut->links, port));
}

/* Of two ends that both go out of reach, the nearer comes back first as the cut is undone. */
bool cut_is_far_end(const Cut *cut, const Port *port)
{
    Route own, other;

    if (cut_spares(cut, port))
        return false;
    return cut_spares(cut, port->peer) ||
           (reach_route(cut->before, port, &own) && reach_route(cut->before, port->peer, &other) &&
            other.hops < own.hops);
}
