/* What can be reached from one port, and by which directed route. */
#pragma once

#include "backend/fabric/fabric.h"

#define MAX_HOPS 63

/* The ports to leave by, in order. No hops leads to the local node. */
typedef struct {
    uint8_t hops;
    uint8_t exits[MAX_HOPS];
} Route;

typedef struct Reach Reach;

/* Shortest ways from `origin`, never over a link that has an end in `cut`, a set of PortIds that
 * may be NULL. Only switches pass packets on. */
Reach *reach_new(const Fabric *fabric, const Port *origin, GHashTable *cut);
void reach_free(Reach *reach);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Reach, reach_free)

bool link_is_cut(GHashTable *cut, const Port *port);

bool reach_has_node(const Reach *reach, const Node *node);
/* Whether reach_route() has a route. */
bool reach_has_port(const Reach *reach, const Port *port);

/* The neighbour's port that leads to the node; NULL for the origin and for what is out of reach. */
Port *reach_entry(const Reach *reach, const Node *node);

/* Takes in the peer of `exit`, a port of a reached node, unless it is reached already. */
void reach_extend(Reach *reach, Port *exit);

/* The route to the agent that answers for `port`. An adapter's port is entered by its own link. */
bool reach_route(const Reach *reach, const Port *port, Route *route);

/* The route that leaves by `exit`, to whatever is behind it. */
bool reach_route_through(const Reach *reach, const Port *exit, Route *route);
