#include "backend/fabric/change/cut.h"

Cut *cut_new(const Fabric *fabric, const Port *origin, GHashTable *links)
{
    Cut *cut = g_new(Cut, 1);

    *cut = (Cut){origin, links, reach_new(fabric, origin, NULL)};
    cut->after = g_hash_table_size(links) ? reach_new(fabric, origin, links) : cut->before;
    return cut;
}

void cut_free(Cut *cut)
{
    if (!cut)
        return;
    if (cut->after != cut->before)
        reach_free(cut->after);
    reach_free(cut->before);
    g_hash_table_unref(cut->links);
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
