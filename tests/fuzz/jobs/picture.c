#include "tests/fuzz/jobs/picture.h"

#include "backend/fabric/port.h"
#include "backend/fabric/reach.h"

void picture_check_consistent(const Fabric *picture)
{
    g_autoptr(Reach) reach = reach_new(picture, picture->origin, NULL);

    FOR_EACH_NODE(picture, node) {
        g_assert_true(node_is_present(node) == reach_has_node(reach, node));
        g_assert_true(!node_is_present(node) || fabric_node(picture, node->guid) == node);
        g_assert_null(node->ports[0].peer);
        FOR_EACH_PORT(node, port) {
            if (!port->peer)
                continue;
            g_assert_true(node_is_present(node));
            g_assert_true(port->peer != port && port->peer->peer == port);
            g_assert_true(!port->former_peer && !port->facts.obstacle);
        }
    }
}

void picture_check_copy(const Fabric *picture, const Fabric *copy)
{
    g_assert_cmpuint(port_id(copy->origin), ==, port_id(picture->origin));
    FOR_EACH_NODE(picture, node) {
        const Node *twin = fabric_node_at(copy, node->index);

        g_assert_cmpuint(twin->facts.presence, ==, node->facts.presence);
        g_assert_cmpstr(twin->description, ==, node->description);
        for (unsigned number = 0; number <= node->port_count; number++) {
            const Port *port = &node->ports[number], *other = &twin->ports[number];

            g_assert_cmpuint(port_id(other->peer), ==, port_id(port->peer));
            g_assert_cmpuint(port_id(other->former_peer), ==, port_id(port->former_peer));
            g_assert_cmpmem(&other->facts, sizeof(PortFacts), &port->facts, sizeof(PortFacts));
        }
    }
}

static uint64_t address_of(const Port *port)
{
    return port ? port->node->guid << 8 | port->number : 0;
}

static void check_port(const Port *port, const Port *truth, const Reach *reach)
{
    Route route;
    bool is_seen = reach_route(reach, truth, &route);

    g_assert_cmphex(address_of(port->peer), ==, is_seen ? address_of(truth->peer) : 0);
    g_assert_cmpuint(port->facts.obstacle, ==, OBSTACLE_NONE);
    if (!is_seen)
        return;
    g_assert_cmpuint(port->facts.state, ==, truth->peer ? STATE_ACTIVE : STATE_DOWN);
    g_assert_cmpuint(port->facts.speed, ==, truth->peer ? SPEED_QDR : SPEED_UNKNOWN);
    g_assert_true(!truth->peer || port_lid(port) == port_lid(truth));
}

void picture_check_true(const Fabric *picture, const Fabric *subnet)
{
    g_autoptr(Reach) reach = reach_new(subnet, subnet->origin, NULL);

    FOR_EACH_NODE(picture, node) {
        const Node *truth = fabric_node(subnet, node->guid);

        g_assert_true(!node_is_present(node) || (truth && reach_has_node(reach, truth)));
    }
    FOR_EACH_NODE(subnet, truth) {
        const Node *node = fabric_node(picture, truth->guid);

        if (!reach_has_node(reach, truth))
            continue;
        g_assert_true(node && node_is_present(node));
        g_assert_true(node->type == truth->type && node->port_count == truth->port_count);
        g_assert_cmpstr(node->description, ==, truth->description);
        FOR_EACH_PORT(node, port)
            check_port(port, &truth->ports[port->number], reach);
    }
}
