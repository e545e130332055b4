/* Nodes in the order that people look for them. */
#pragma once

#include "backend/fabric/fabric.h"

/* A new array of the nodes that `keep` accepts, sorted by node_compare(). */
GPtrArray *fabric_nodes_by_name(const Fabric *fabric, bool (*keep)(const Node *node));
