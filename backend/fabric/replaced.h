/* Nodes whose place another has taken. */
#pragma once

#include "backend/fabric/fabric.h"

/* The node that has taken over the cables of one that is gone; or NULL. */
Node *node_successor(const Node *gone);

/* Frees the counters and records of replaced and dismissed nodes, which nothing shows. A node that
 * is merely gone keeps them, to be compared when it is back. */
void fabric_free_replaced_readings(Fabric *fabric);
