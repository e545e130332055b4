#include "backend/fabric/fabric.h"

#include "backend/fabric/counters.h"
#include "backend/fabric/names.h"
#include "backend/fabric/records.h"

static void node_free(void *data)
{
    Node *node = data;

    if (!node)
        return;
    if (node->name != node->description)
        g_free(node->name);
    g_free(node->description);
    g_free(node->system_name);
    g_free(node->member);
    node_free_counters(node);
    records_unref(node->records);
    g_free(node);
}

guint guid_hash(const void *guid)
{
    return (*(const uint64_t *)guid * 0x9e3779b97f4a7c15U) >> 32;
}

Fabric *fabric_new(GHashTable *name_map)
{
    Fabric *fabric = g_new0(Fabric, 1);

    fabric->nodes = g_ptr_array_new_with_free_func(node_free);
    g_ptr_array_add(fabric->nodes, NULL);
    fabric->last_touches = g_array_new(FALSE, TRUE, sizeof(uint64_t));
    fabric->by_guid = g_hash_table_new(guid_hash, g_int64_equal);
    fabric->by_system = g_hash_table_new(name_hash, name_equal);
    fabric->name_map = name_map ? g_hash_table_ref(name_map) : NULL;
    fabric->labels = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    fabric->disable_records = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    return fabric;
}

void fabric_free(Fabric *fabric)
{
    if (!fabric)
        return;
    g_hash_table_unref(fabric->by_guid);
    g_hash_table_unref(fabric->by_system);
    g_hash_table_unref(fabric->labels);
    g_hash_table_unref(fabric->disable_records);
    g_clear_pointer(&fabric->name_map, g_hash_table_unref);
    g_clear_pointer(&fabric->touched_nodes, g_ptr_array_unref);
    g_clear_pointer(&fabric->touched_ports, g_ptr_array_unref);
    g_array_unref(fabric->last_touches);
    g_ptr_array_unref(fabric->nodes);
    g_free(fabric);
}

void fabric_empty(Fabric *fabric)
{
    g_hash_table_remove_all(fabric->by_guid);
    g_hash_table_remove_all(fabric->by_system);
    g_ptr_array_set_size(fabric->nodes, 1);
    fabric->origin = NULL;
}

Node *fabric_add_node(Fabric *fabric, uint64_t guid, NodeType type, unsigned port_count)
{
    Node *node = g_malloc0(sizeof(Node) + (port_count + 1) * sizeof(Port));

    node->guid = guid;
    node->index = fabric->nodes->len;
    node->type = type;
    node->port_count = port_count;
    node->sibling = node;
    for (unsigned number = 0; number <= port_count; number++) {
        node->ports[number].node = node;
        node->ports[number].number = number;
    }
    g_ptr_array_add(fabric->nodes, node);
    g_array_set_size(fabric->last_touches, fabric->nodes->len);
    g_hash_table_add(fabric->by_guid, node); /* a node starts with its GUID, so it is its own key */
    node_set_description(fabric, node, NULL, 0);
    fabric_touch_node(fabric, node);
    return node;
}

Node *fabric_node(const Fabric *fabric, uint64_t guid)
{
    return g_hash_table_lookup(fabric->by_guid, &guid);
}

Port *fabric_port(const Fabric *fabric, PortId id)
{
    Node *node = fabric_node_at(fabric, id >> 8);
    unsigned number = id & 0xff;

    return node && number <= node->port_count ? &node->ports[number] : NULL;
}

static Port *find_end_port(const Fabric *fabric, Presence presence,
                           bool (*matches)(const PortFacts *, uint64_t), uint64_t wanted)
{
    FOR_EACH_NODE(fabric, node)
        FOR_EACH_END_PORT(node, port)
            if (node->facts.presence == presence && matches(&port->facts, wanted))
                return port;
    return NULL;
}

static bool has_lid(const PortFacts *facts, uint64_t lid)
{
    return facts_own_lid(facts, lid) && facts->state != STATE_DOWN;
}

static bool has_guid(const PortFacts *facts, uint64_t guid)
{
    return facts->guid == guid;
}

Port *fabric_port_by_lid(const Fabric *fabric, unsigned lid)
{
    return lid <= MAX_UNICAST_LID ? find_end_port(fabric, NODE_PRESENT, has_lid, lid) : NULL;
}

Port *fabric_port_by_guid(const Fabric *fabric, uint64_t port_guid)
{
    return port_guid ? find_end_port(fabric, NODE_PRESENT, has_guid, port_guid) : NULL;
}

Port *fabric_gone_port_by_guid(const Fabric *fabric, uint64_t port_guid)
{
    return port_guid ? find_end_port(fabric, NODE_GONE, has_guid, port_guid) : NULL;
}

void fabric_link(Fabric *fabric, Port *a, Port *b)
{
    if (a->peer == b)
        return;
    fabric_unlink(fabric, a);
    fabric_unlink(fabric, b);
    a->peer = b;
    b->peer = a;
    a->neighbour = b->node;
    b->neighbour = a->node;
    a->former_peer = b->former_peer = NULL;
    fabric_touch_port(fabric, a);
    fabric_touch_port(fabric, b);
}

void fabric_unlink(Fabric *fabric, Port *port)
{
    Port *peer = port->peer;

    if (!peer)
        return;
    port->former_peer = peer;
    peer->former_peer = port;
    port->peer = peer->peer = NULL;
    port->neighbour = peer->neighbour = NULL;
    fabric_touch_port(fabric, port);
    fabric_touch_port(fabric, peer);
}

static void remember_node(Fabric *fabric, Node *node)
{
    if (fabric->touched_nodes && !node->touched) {
        node->touched = true;
        g_ptr_array_add(fabric->touched_nodes, node);
    }
}

bool port_facts_equal(const PortFacts *a, const PortFacts *b)
{
    bool is_equal = true;

#define PORT_FACT(number, type, name, ...) is_equal &= a->name == b->name;
#include "backend/fabric/data.def"
    return is_equal;
}

bool node_facts_equal(const NodeFacts *a, const NodeFacts *b)
{
    bool is_equal = true;

#define NODE_FACT(number, type, name, ...) is_equal &= a->name == b->name;
#include "backend/fabric/data.def"
    return is_equal;
}

static void touch(Fabric *fabric, const Node *node)
{
    g_array_index(fabric->last_touches, uint64_t, node->index) = ++fabric->touches;
    fabric->revision++;
}

Node *fabric_next_touched(const Fabric *fabric, uint64_t since, uint32_t after_index)
{
    for (uint32_t index = after_index + 1; index < fabric->nodes->len; index++)
        if (g_array_index(fabric->last_touches, uint64_t, index) > since)
            return fabric->nodes->pdata[index];
    return NULL;
}

void fabric_touch_records(Fabric *fabric, Node *node)
{
    touch(fabric, node);
    remember_node(fabric, node);
}

void fabric_touch_node(Fabric *fabric, Node *node)
{
    fabric_touch_records(fabric, node);
    fabric->links_touched = fabric->touches;
}

void fabric_note_answer(Fabric *fabric, Node *node, uint32_t now)
{
    node->facts.read_at = now;
    remember_node(fabric, node);
}

void fabric_note_reading(Fabric *fabric, Node *node)
{
    fabric->readings++;
    remember_node(fabric, node);
}

void fabric_touch_port(Fabric *fabric, Port *port)
{
    touch(fabric, port->node);
    fabric->links_touched = fabric->touches;
    if (fabric->touched_ports && !port->touched) {
        port->touched = true;
        g_ptr_array_add(fabric->touched_ports, port);
    }
}
