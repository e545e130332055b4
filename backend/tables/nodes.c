#include "backend/fabric/port.h"
#include "backend/tables/ports.h"

enum { VENDOR, DEVICE };

void cell_node_guid(Cell *cell, const Node *node)
{
    if (!node->facts.guid_of_port)
        cell_number(cell, node->guid);
}

void fill_node(Cell *cell, const void *row, Subnet *subnet, int which)
{
    cell_node(cell, row);
}

void fill_node_guid(Cell *cell, const void *row, Subnet *subnet, int which)
{
    cell_node_guid(cell, row);
}

/* A switch's port 0; an adapter's first port that has a link, else its first. */
static Port *port_of_node(const void *row, Subnet *subnet)
{
    Node *node = (Node *)row;

    if (node_is_switch(node) || !node->port_count)
        return &node->ports[0];
    FOR_EACH_PORT(node, port)
        if (port->peer)
            return port;
    return &node->ports[1];
}

static void fill_lid(Cell *cell, const void *row, Subnet *subnet, int which)
{
    unsigned lid = port_lid(port_of_node(row, subnet));

    if (lid && node_is_present(row))
        cell_number(cell, lid);
}

static void fill_ports_up(Cell *cell, const void *row, Subnet *subnet, int which)
{
    unsigned up = 0;

    FOR_EACH_PORT((const Node *)row, port)
        up += port->peer || port_is_up(port);
    if (node_is_present(row))
        cell_number(cell, up);
}

static void fill_id(Cell *cell, const void *row, Subnet *subnet, int which)
{
    const NodeFacts *facts = &((const Node *)row)->facts;
    unsigned id = which == VENDOR ? facts->vendor_id : facts->device_id;

    if (!id)
        return;
    cell_number(cell, id);
    cell_show_as(cell, "0x%x", id);
}

static const char *sm_state_name(unsigned state)
{
    static const char *const names[] = {NULL,      "not_active", "discovering",
                                        "standby", "master",     "silent"};

    return state < G_N_ELEMENTS(names) ? names[state] : NULL;
}

/* If several of its ports run one, the master counts, and else one that is silent. */
static void fill_sm(Cell *cell, const void *row, Subnet *subnet, int which)
{
    FOR_EACH_END_PORT((const Node *)row, port)
        if (node_is_present(row) && port_runs_sm(port) && cell->number != SM_MASTER &&
            (port->facts.sm_state == SM_MASTER || port->facts.sm_state > cell->number))
            cell_number(cell, port->facts.sm_state);
}

static const Column node_columns[] = {
    {"node", "NODE", "The mapped name, else the description", COLUMN_NAME, fill_node},
    {"node_guid", "GUID", "The node's GUID", COLUMN_GUID, fill_node_guid},
    {"type", "TYPE", "The kind of node", COLUMN_CHOICE, MEMBER(Node, type),
     .choices = node_type_name},
    {"lid", "LID", "A switch's LID, or that of an adapter's first port with a link", COLUMN_NUMBER,
     fill_lid},
    {"ports", "PORTS", "How many external ports it has", COLUMN_NUMBER, MEMBER(Node, port_count)},
    {"ports_up", "UP", "How many of them have a link", COLUMN_NUMBER, fill_ports_up},
    {"description", "DESCRIPTION", "What the node calls itself", COLUMN_TEXT,
     MEMBER(Node, description)},
    {"system", "SYSTEM", "The host, switch or chassis that its name tells of", COLUMN_TEXT,
     MEMBER(Node, system_name)},
    {"member", "MEMBER", "Which adapter or board of that it is", COLUMN_TEXT, MEMBER(Node, member)},
    {"system_guid", "SYSTEM GUID", "The system image GUID", COLUMN_GUID,
     MEMBER(Node, facts.system_guid)},
    {"vendor_id", "VENDOR", "The vendor's ID", COLUMN_NUMBER, fill_id, VENDOR},
    {"device_id", "DEVICE", "The device's ID", COLUMN_NUMBER, fill_id, DEVICE},
    {"last_read", "LAST READ", "When it last answered", COLUMN_TIME, fill_seconds,
     offsetof(Node, facts.read_at)},
    {"sm", "SM", "The state of the subnet manager that it runs", COLUMN_CHOICE, fill_sm,
     .choices = sm_state_name, .needs = NEEDS(SM_STATE), .not_in_details = true},
    {0},
};

const Table nodes_table = {
    .name = "nodes",
    .help = "Each switch, adapter and router that is reached",
    .columns = {node_columns, node_physical_columns},
    .text_columns = "node,type,node_guid,lid,ports,ports_up,description",
    .data_columns = "node,node_guid,type,lid,ports,ports_up,description,system,member,system_guid,"
                    "vendor_id,device_id",
    .collect = nodes_by_name,
    .port = port_of_node,
};
