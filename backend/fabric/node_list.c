#include "backend/fabric/node_list.h"

#include "backend/fabric/names.h"

static int compare_nodes(const void *a, const void *b)
{
    return node_compare(*(Node *const *)a, *(Node *const *)b);
}

void nodes_sort(GPtrArray *nodes)
{
    if (nodes->len > 1)
        g_ptr_array_sort(nodes, compare_nodes);
}

GPtrArray *fabric_nodes_by_name(const Fabric *fabric, bool (*keep)(const Node *node))
{
    GPtrArray *nodes = g_ptr_array_new();
    FOR_EACH_NODE(fabric, node)
        if (keep(node))
            g_ptr_array_add(nodes, node);
    nodes_sort(nodes);
    return nodes;
}
