#include "backend/tables/verdicts.h"

#include "backend/fabric/port.h"
#include "backend/fabric/problems/verdict.h"
#include "backend/tables/ports.h"

static Port *port_of_verdict(const void *row, Subnet *subnet)
{
    return (Port *)((const LinkVerdict *)row)->port;
}

static const void *near_end(const void *row, Subnet *subnet)
{
    return port_of_verdict(row, subnet);
}

static const void *far_end(const void *row, Subnet *subnet)
{
    return port_last_peer(port_of_verdict(row, subnet));
}

static void fill_result(Cell *cell, const void *row, Subnet *subnet, int which)
{
    cell_text(cell, verdict_result(((const LinkVerdict *)row)->verdict));
}

static void fill_text(Cell *cell, const void *row, Subnet *subnet, int which)
{
    cell_text(cell, ((const LinkVerdict *)row)->why);
}

static const Column columns[] = {
    {"result", "RESULT", "PASS or FAIL", COLUMN_TEXT, fill_result},
    {"verdict", "VERDICT", "The link's first fault", COLUMN_CHOICE, MEMBER(LinkVerdict, verdict),
     verdict_name},
    {"node", "NODE", "The node at one end", COLUMN_NAME, fill_port_node, .of = near_end},
    {"node_guid", "GUID", "Its node GUID", COLUMN_GUID, fill_port_node_guid, .of = near_end},
    {"port", "PORT", "Its port", COLUMN_NUMBER, fill_port_number, .of = near_end},
    {"peer", "PEER", "The node at the other end, or last seen there", COLUMN_NAME, fill_port_node,
     .of = far_end},
    {"peer_guid", "PEER GUID", "Its node GUID", COLUMN_GUID, fill_port_node_guid, .of = far_end},
    {"peer_port", "PEER PORT", "Its port", COLUMN_NUMBER, fill_port_number, .of = far_end},
    {"text", "TEXT", "What was found", COLUMN_TEXT, fill_text},
    {0},
};

const Table verdicts_table = {
    .name = "verdicts",
    .help = "A link that was verified",
    .columns = {columns},
    .text_columns = "result,node,port,peer,peer_port,text",
    .port = port_of_verdict,
};
