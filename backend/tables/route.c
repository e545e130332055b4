#include "backend/tables/health.h"
#include "backend/tables/ports.h"

static const void *node_of(const void *row, Subnet *subnet)
{
    return ((const RouteRow *)row)->node;
}

static const void *in_port(const void *row, Subnet *subnet)
{
    return ((const RouteRow *)row)->in;
}

static const void *out_port(const void *row, Subnet *subnet)
{
    return ((const RouteRow *)row)->out;
}

static void fill_share(Cell *cell, const void *port, Subnet *subnet, int which)
{
    cell_share(cell, port_xmit_load(port));
}

static void fill_errors(Cell *cell, const void *port, Subnet *subnet, int which)
{
    uint64_t total;

    if (link_error_total(port, &total))
        cell_number(cell, total);
}

static void fill_note(Cell *cell, const void *row, Subnet *subnet, int which)
{
    cell_text(cell, ((const RouteRow *)row)->note);
    cell->tone = ((const RouteRow *)row)->tone;
}

static const Column route_columns[] = {
    {"path", "PATH", "Which pair of rails, counting from 1", COLUMN_NUMBER, MEMBER(RouteRow, path)},
    {"node", "NODE", "The node", COLUMN_NAME, fill_node, .of = node_of},
    {"node_guid", "NODE GUID", "Its GUID", COLUMN_GUID, fill_node_guid, .of = node_of},
    {"in_port", "IN", "The port that packets come in by", COLUMN_NUMBER, fill_port_number,
     .of = in_port},
    {"out_port", "OUT", "The port that they leave by", COLUMN_NUMBER, fill_port_number,
     .of = out_port},
    {"width", "WIDTH", "The width of that link", COLUMN_CHOICE, fill_port_width, .of = out_port,
     .choices = width_name},
    {"speed", "SPEED", "Its speed", COLUMN_CHOICE, fill_port_speed, .of = out_port,
     .choices = speed_name},
    {"share", "SHARE", "The percentage of its capacity in use in this direction", COLUMN_REAL,
     fill_share, .of = out_port},
    {"congestion", "CONGESTION", "The higher xmit_wait_rate of its two ends", COLUMN_REAL,
     fill_link_traffic, MEASURE_CONGESTION, .of = out_port},
    {"errors", "ERRORS", "Errors counted so far at both its ends", COLUMN_NUMBER, fill_errors,
     .of = out_port},
    {"error_rate", "ERROR RATE", "Errors a second at both its ends", COLUMN_REAL, fill_link_traffic,
     MEASURE_ERRORS, .of = out_port},
    {"note", "NOTE",
     "The bottleneck, a dead end, a loop, and errors on other links that adaptive "
     "routing could take",
     COLUMN_TEXT, fill_note},
    {0},
};

static Port *port_of_hop(const void *data, Subnet *subnet)
{
    const RouteRow *row = data;

    return row->out ? row->out : row->in ? row->in : &row->node->ports[0];
}

const Table route_table = {
    .name = "route",
    .help = "A node on the way, both ends included",
    .columns = {route_columns},
    .text_columns =
        "path,node,in_port,out_port,width,speed,share,congestion,errors,error_rate,note",
    .port = port_of_hop,
};
