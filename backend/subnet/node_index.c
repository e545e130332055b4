#include "backend/subnet/node_index.h"

#include "backend/fabric/names.h"

#include <string.h>

typedef struct NodeIndex {
    uint64_t links_touched;
    GStringChunk *texts;
    GPtrArray *labels; /* by node index; NULL until asked for */
    GPtrArray *order;  /* every node; kept across changes, since few of them change a name */
    uint32_t *ranks;   /* NULL while `order` is in doubt */
} NodeIndex;

void node_index_forget(Subnet *subnet)
{
    g_autofree NodeIndex *index = g_steal_pointer(&subnet->node_index);

    if (!index)
        return;
    g_string_chunk_free(index->texts);
    g_ptr_array_unref(index->labels);
    g_ptr_array_unref(index->order);
    g_free(index->ranks);
}

static NodeIndex *current_index(Subnet *subnet)
{
    NodeIndex *index = subnet->node_index;
    const Fabric *fabric = subnet->fabric;

    if (!index) {
        index = subnet->node_index = g_new0(NodeIndex, 1);
        index->texts = g_string_chunk_new(1 << 14);
        index->labels = g_ptr_array_new();
        index->order = g_ptr_array_new();
    }
    if (index->links_touched != fabric->links_touched || index->labels->len != fabric->nodes->len) {
        index->links_touched = fabric->links_touched;
        g_string_chunk_clear(index->texts);
        g_ptr_array_set_size(index->labels, (int)fabric->nodes->len);
        memset(index->labels->pdata, 0, index->labels->len * sizeof(char *));
        g_clear_pointer(&index->ranks, g_free);
    }
    return index;
}

void nodes_keep_sorted(GPtrArray *nodes)
{
    for (unsigned i = 1; i < nodes->len; i++) {
        if (node_compare(nodes->pdata[i - 1], nodes->pdata[i]) > 0) {
            nodes_sort(nodes);
            return;
        }
    }
}

static NodeIndex *sorted_index(Subnet *subnet)
{
    NodeIndex *index = current_index(subnet);
    GPtrArray *order = index->order;

    if (index->ranks)
        return index;
    for (Node *node; (node = fabric_node_at(subnet->fabric, order->len + 1));)
        g_ptr_array_add(order, node);
    nodes_keep_sorted(order);
    index->ranks = g_new0(uint32_t, order->len + 1);
    for (unsigned i = 0; i < order->len; i++)
        index->ranks[((Node *)order->pdata[i])->index] = i;
    return index;
}

GPtrArray *nodes_by_name(Subnet *subnet)
{
    const GPtrArray *order = sorted_index(subnet)->order;
    GPtrArray *nodes = g_ptr_array_sized_new(order->len);

    for (unsigned i = 0; i < order->len; i++)
        if (node_is_present(order->pdata[i]))
            g_ptr_array_add(nodes, order->pdata[i]);
    return nodes;
}

const uint32_t *node_ranks(Subnet *subnet)
{
    return sorted_index(subnet)->ranks;
}

bool node_is_indexed(const Subnet *subnet, const Node *node)
{
    return subnet->fabric && fabric_node_at(subnet->fabric, node->index) == node;
}

const char *node_indexed_label(Subnet *subnet, const Node *node)
{
    NodeIndex *index = current_index(subnet);
    void **label = &index->labels->pdata[node->index];

    if (!*label)
        *label = g_string_chunk_insert(index->texts, node_label(node).text);
    return *label;
}
