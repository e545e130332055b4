/* Nodes in the order that people look for them. */
#pragma once

#include "backend/fabric/fabric.h"

/* By node_compare(). */
void nodes_sort(GPtrArray *nodes);

/* A new array of the nodes that `keep` accepts, sorted. */
GPtrArray *fabric_nodes_by_name(const Fabric *fabric, bool (*keep)(const Node *node));
