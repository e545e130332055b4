#include "backend/fabric/replaced.h"

#include "backend/fabric/names.h"
#include "backend/fabric/port.h"
#include "backend/fabric/records.h"

static unsigned cables_taken_over(const Node *gone, const Node *other)
{
    unsigned count = 0;

    FOR_EACH_PORT(gone, port)
        count += port->former_peer && port->former_peer->neighbour == other;
    return count;
}

static unsigned cable_count(const Node *node)
{
    unsigned count = 0;

    FOR_EACH_PORT(node, port)
        count += port->peer && !node_is_sharp(port->neighbour);
    return count;
}

/* A new switch may have any name, but an adapter with another is another machine's. */
Node *node_successor(const Node *gone)
{
    Node *best = NULL;
    unsigned most = 0;

    FOR_EACH_PORT(gone, port) {
        Node *other = port->former_peer ? port->former_peer->neighbour : NULL;
        if (!other || other == best || other->type != gone->type || node_is_present(gone) ||
            (!node_is_switch(gone) && gone->system_name && other->system_name &&
             !name_equal(gone->name, other->name)))
            continue;

        unsigned taken = cables_taken_over(gone, other);
        if (taken > most && taken * 2 > cable_count(other)) {
            best = other;
            most = taken;
        }
    }
    return best;
}

static bool has_unsaved_errors(const Node *node)
{
    FOR_EACH_PORT(node, port)
        if (port_counters(port) && port_counters(port)->is_unsaved)
            return true;
    return false;
}

void fabric_free_replaced_readings(Fabric *fabric)
{
    FOR_EACH_NODE(fabric, node) {
        if (node_is_present(node) || !(node->counters || node->records) ||
            (node->facts.presence == NODE_GONE && !node_successor(node)) ||
            has_unsaved_errors(node))
            continue;
        node_free_counters(node);
        records_unref(g_steal_pointer(&node->records));
    }
}
