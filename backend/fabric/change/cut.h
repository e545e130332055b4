/* A set of links that go down together, and what is in reach with them and without. */
#pragma once

#include "backend/fabric/reach.h"

/* Valid until the fabric's revision rises. */
typedef struct {
    const Port *origin;
    GHashTable *links;     /* a set of PortIds: one end, or both, of each */
    Reach *before, *after; /* by directed route, which crosses any link that is up */
    GHashTable *no_paths;  /* `links`, and links between switches that carry no traffic */
    Reach *traffic;        /* what is in reach without all those */
} Cut;

/* Takes over `links`. */
Cut *cut_new(const Fabric *fabric, const Port *origin, GHashTable *links);
void cut_free(Cut *cut);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Cut, cut_free)

static inline bool link_joins_switches(const Port *port)
{
    return port->peer && node_is_switch(port->node) && node_is_switch(port->neighbour);
}

/* Whether the port's link carries traffic. */
bool link_is_active(const Port *port);

/* Whether the agent that answers for the port stays in reach. */
bool cut_spares(const Cut *cut, const Port *port);

/* Whether a link that is up must be cut from its other end, for the cut to be undone in-band. */
bool cut_is_far_end(const Cut *cut, const Port *port);
