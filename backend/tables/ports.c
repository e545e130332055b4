#include "backend/tables/ports.h"

#include "backend/fabric/models.h"
#include "backend/fabric/port.h"

enum { SUPPORTED, ENABLED };

static const void *node_of(const void *row, Subnet *subnet)
{
    return ((const Port *)row)->node;
}

static const void *peer_of(const void *row, Subnet *subnet)
{
    return ((const Port *)row)->peer;
}

static const void *former_peer_of(const void *row, Subnet *subnet)
{
    const Port *port = row;

    return port->peer ? NULL : port->former_peer;
}

static const void *if_peer_is_gone(const void *row, Subnet *subnet)
{
    return former_peer_of(row, subnet) ? row : NULL;
}

void fill_port_node(Cell *cell, const void *row, Subnet *subnet, int which)
{
    const Node *node = ((const Port *)row)->node;

    cell_node(cell, node);
    cell->tone = node_is_present(node) ? TONE_PLAIN : TONE_DIM;
}

void fill_port_node_guid(Cell *cell, const void *row, Subnet *subnet, int which)
{
    cell_node_guid(cell, ((const Port *)row)->node);
}

void fill_port_number(Cell *cell, const void *row, Subnet *subnet, int which)
{
    cell_number(cell, ((const Port *)row)->number);
}

void fill_port_lid(Cell *cell, const void *row, Subnet *subnet, int which)
{
    if (port_lid(row) && node_is_present(((const Port *)row)->node))
        cell_number(cell, port_lid(row));
}

static void fill_lmc(Cell *cell, const void *row, Subnet *subnet, int which)
{
    if (port_lid(row))
        cell_number(cell, port_end_port(row)->facts.lmc);
}

static void fill_port_guid(Cell *cell, const void *row, Subnet *subnet, int which)
{
    cell_number(cell, port_end_port(row)->facts.guid);
}

static void fill_state(Cell *cell, const void *row, Subnet *subnet, int which)
{
    PortState state = ((const Port *)row)->facts.state;

    cell_number(cell, state);
    cell->tone = state == STATE_ACTIVE ? TONE_PLAIN : state > STATE_DOWN ? TONE_WARNING : TONE_DIM;
}

static void fill_phys(Cell *cell, const void *row, Subnet *subnet, int which)
{
    PhysState phys = ((const Port *)row)->facts.phys;

    cell_number(cell, phys);
    cell->tone = phys == PHYS_LINK_UP ? TONE_PLAIN : phys == PHYS_POLLING ? TONE_DIM : TONE_WARNING;
}

void fill_port_width(Cell *cell, const void *row, Subnet *subnet, int which)
{
    cell_number(cell, ((const Port *)row)->facts.width);
    cell->tone = port_could_be_width(row) ? TONE_WARNING : TONE_PLAIN;
}

/* Unknown while QDR has not been told from FDR10. */
void fill_port_speed(Cell *cell, const void *row, Subnet *subnet, int which)
{
    const Port *port = row;

    if (port->facts.speed_uncertain)
        cell->shown = "QDR?";
    else
        cell_number(cell, port->facts.speed);
    cell->tone = port_could_be_speed(port) ? TONE_WARNING : TONE_PLAIN;
}

static void fill_could_be(Cell *cell, const void *row, Subnet *subnet, int which)
{
    const char *width = width_name(port_could_be_width(row));
    const char *speed = speed_name(port_could_be_speed(row));

    cell->tone = TONE_WARNING;
    cell_text(cell, width ? width : speed);
    if (width && speed) {
        g_stpcpy(g_stpcpy(g_stpcpy(cell->buffer, width), " "), speed);
        cell_text(cell, cell->buffer);
    }
}

static void fill_note(Cell *cell, const void *row, Subnet *subnet, int which)
{
    port_note(cell, row, subnet);
}

static void fill_gbps(Cell *cell, const void *row, Subnet *subnet, int which)
{
    const PortFacts *facts = &((const Port *)row)->facts;
    double bits = rate_bits_per_second(facts->width, facts->speed);

    if (bits > 0 && !facts->speed_uncertain)
        cell_real(cell, (double)(int64_t)(bits / 1e8 + 0.5) / 10);
}

static void fill_set(Cell *cell, unsigned set, const char *(*name)(unsigned))
{
    char *end = cell->buffer;

    for (unsigned n = 0; n < MAX_CHOICES; n++)
        if (set & RATE_BIT(n) && name(n))
            end = g_stpcpy(g_stpcpy(end, end == cell->buffer ? "" : " "), name(n));
    cell_text(cell, end == cell->buffer ? NULL : cell->buffer);
}

static void fill_widths(Cell *cell, const void *row, Subnet *subnet, int which)
{
    const PortFacts *facts = &((const Port *)row)->facts;

    fill_set(cell, which == ENABLED ? facts->widths_enabled : facts->widths_supported, width_name);
}

static void fill_speeds(Cell *cell, const void *row, Subnet *subnet, int which)
{
    const PortFacts *facts = &((const Port *)row)->facts;

    fill_set(cell, which == ENABLED ? facts->speeds_enabled : facts->speeds_supported, speed_name);
}

static void fill_label(Cell *cell, const void *row, Subnet *subnet, int which)
{
    CageLabel label = port_cage_label(subnet->fabric, row);

    if (*label.text)
        cell_printf(cell, "%s", label.text);
}

const Column port_columns[] = {
    {"node", "NODE", "The mapped name, else the description", COLUMN_NAME, fill_port_node},
    {"node_guid", "NODE GUID", "The node's GUID", COLUMN_GUID, fill_port_node_guid},
    {"type", "TYPE", "The kind of node", COLUMN_CHOICE, MEMBER(Node, type), .of = node_of,
     .choices = node_type_name},
    {"port", "PORT", "The port's number", COLUMN_NUMBER, fill_port_number},
    {"label", "LABEL", "The cage label, where the model or a file tells it", COLUMN_TEXT,
     fill_label},
    {"port_guid", "PORT GUID", "The port's GUID; for a switch, that of port 0", COLUMN_GUID,
     fill_port_guid},
    {"lid", "LID", "The LID that reaches the port", COLUMN_NUMBER, fill_port_lid},
    {"lmc", "LMC", "The port owns 2^LMC LIDs", COLUMN_NUMBER, fill_lmc},
    {"state", "STATE", "The logical state", COLUMN_CHOICE, fill_state, .choices = port_state_name},
    {"phys", "PHYS", "The physical state", COLUMN_CHOICE, fill_phys, .choices = phys_state_name},
    {"width", "WIDTH", "The link's width", COLUMN_CHOICE, fill_port_width, .choices = width_name},
    {"speed", "SPEED", "The link's speed", COLUMN_CHOICE, fill_port_speed, .choices = speed_name},
    {"fdr10", "FDR10", "How the port stands to FDR10; read for every port only when named",
     COLUMN_CHOICE, MEMBER(Port, facts.fdr10), .choices = fdr10_name, .needs = NEEDS(FDR10)},
    {"gbps", "GBPS", "Gigabits of data a second that the link carries each way", COLUMN_REAL,
     fill_gbps},
    {"could_be", "COULD BE", "The better width, speed or both that both ends support", COLUMN_TEXT,
     fill_could_be},
    {"widths_supported", "WIDTHS SUPPORTED", "The widths that the port supports", COLUMN_TEXT,
     fill_widths, SUPPORTED},
    {"widths_enabled", "WIDTHS ENABLED", "The widths that it may negotiate", COLUMN_TEXT,
     fill_widths, ENABLED},
    {"speeds_supported", "SPEEDS SUPPORTED", "The speeds that the port supports", COLUMN_TEXT,
     fill_speeds, SUPPORTED},
    {"speeds_enabled", "SPEEDS ENABLED", "The speeds that it may negotiate", COLUMN_TEXT,
     fill_speeds, ENABLED},
    {"mtu", "MTU", "The link's MTU in bytes", COLUMN_NUMBER, MEMBER(Port, facts.mtu),
     .zero_is_unknown = true},
    {"data_lanes", "DATA LANES", "Data virtual lanes in use", COLUMN_NUMBER,
     MEMBER(Port, facts.data_lanes), .zero_is_unknown = true},
    {"peer", "PEER", "The node at the other end", COLUMN_NAME, fill_port_node, .of = peer_of},
    {"peer_guid", "PEER GUID", "Its node GUID", COLUMN_GUID, fill_port_node_guid, .of = peer_of},
    {"peer_port", "PORT", "Its port", COLUMN_NUMBER, fill_port_number, .of = peer_of},
    {"peer_lid", "PEER LID", "Its LID", COLUMN_NUMBER, fill_port_lid, .of = peer_of},
    {"former_peer", "FORMER PEER", "The node last seen at the other end, while there is none",
     COLUMN_NAME, fill_port_node, .of = former_peer_of},
    {"last_seen", "LAST SEEN", "When that was", COLUMN_TIME, fill_seconds,
     offsetof(Port, facts.last_seen), .of = if_peer_is_gone, .largest_first = true},
    {"changed", "CHANGED", "When the link was last seen to change", COLUMN_TIME, fill_seconds,
     offsetof(Port, facts.changed_at), .largest_first = true},
    {"note", "NOTE", "What stands out: could be, was, silent, flapping, why it is disabled",
     COLUMN_TEXT, fill_note},
    {0},
};

static bool port_is_listed(const Port *port)
{
    return node_is_switch(port->node) || port->peer || port->facts.phys;
}

static bool port_stands_for_link(const Port *port)
{
    return port->peer && port_key_end(port) == port;
}

/* Switches first, as ibnetdiscover and iblinkinfo have them. */
GPtrArray *collect_ports_if(Subnet *subnet, bool (*wanted)(const Port *))
{
    g_autoptr(GPtrArray) nodes = nodes_by_name(subnet);
    GPtrArray *rows = g_ptr_array_sized_new(nodes->len);

    for (int switches = 1; switches >= 0; switches--) {
        FOR_EACH(const Node, node, nodes) {
            if (node_is_switch(node) != switches)
                continue;
            FOR_EACH_PORT(node, port)
                if (wanted(port))
                    g_ptr_array_add(rows, port);
        }
    }
    return rows;
}

static GPtrArray *collect_ports(Subnet *subnet)
{
    return collect_ports_if(subnet, port_is_listed);
}

GPtrArray *collect_links(Subnet *subnet)
{
    return collect_ports_if(subnet, port_stands_for_link);
}

Port *port_of_row(const void *row, Subnet *subnet)
{
    return (Port *)row;
}

const Table ports_table = {
    .name = "ports",
    .help = "Each external port of a switch, and each port of an adapter or router that is reached",
    .columns = {port_columns, port_disabled_columns, port_counter_columns, port_summary_columns,
                port_physical_columns},
    .text_columns = "node,port,lid,state,phys,width,speed,peer,peer_port,note",
    .data_columns = "node,node_guid,type,port,lid,state,phys,width,speed,fdr10,could_be,peer,"
                    "peer_guid,peer_port,note",
    .collect = collect_ports,
    .port = port_of_row,
};

const Table links_table = {
    .name = "links",
    .help = "Each link that is up, once: from its switch end, or from the lower GUID",
    .columns = {port_columns, port_disabled_columns, port_counter_columns, port_summary_columns},
    .more_columns = link_physical_columns,
    .text_columns = "node,port,peer,peer_port,state,width,speed,note",
    .data_columns = "node,node_guid,port,lid,state,width,speed,could_be,peer,peer_guid,peer_port,"
                    "peer_lid,note",
    .collect = collect_links,
    .port = port_of_row,
};
