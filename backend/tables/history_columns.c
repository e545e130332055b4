#include "backend/tables/history.h"

enum { NEAR, FAR };

static void fill_node(Cell *cell, const void *data, Subnet *subnet, int which)
{
    const HistoryRow *row = data;

    cell_node(cell, which == NEAR ? row->node : row->peer);
}

static void fill_guid(Cell *cell, const void *data, Subnet *subnet, int which)
{
    const HistoryRow *row = data;

    cell_number(cell, row->node ? row->node->guid : 0);
}

static Port *port_of_change(const void *data, Subnet *subnet)
{
    const HistoryRow *row = data;
    Node *node = row->node && subnet->fabric ? fabric_node(subnet->fabric, row->node->guid) : NULL;

    return node && row->port <= node->port_count ? &node->ports[MAX(row->port, 0)] : NULL;
}

static const Column columns[] = {
    {"time", "TIME", "When it was noticed", COLUMN_TIME, MEMBER(HistoryRow, time),
     .largest_first = true},
    {"node", "NODE", "The node, as it is called now", COLUMN_NAME, fill_node, NEAR},
    {"node_guid", "NODE GUID", "Its GUID", COLUMN_GUID, fill_guid},
    {"port", "PORT", "Its port, unless the change is to the node", COLUMN_NUMBER,
     MEMBER(HistoryRow, port)},
    {"peer", "PEER", "The node that was at the other end, or had last been", COLUMN_NAME, fill_node,
     FAR},
    {"column", "COLUMN", "What changed: a column of ports or nodes, `presence` or `problem`",
     COLUMN_TEXT, MEMBER(HistoryRow, column)},
    {"from", "FROM", "Its last known value", COLUMN_TEXT, MEMBER(HistoryRow, from)},
    {"to", "TO", "Its new value", COLUMN_TEXT, MEMBER(HistoryRow, to)},
    {0},
};

const Table history_table = {
    .name = "history",
    .help = "One value that changed, or a problem that began or ended",
    .columns = {columns},
    .text_columns = "time,node,port,peer,column,from,to",
    .port = port_of_change,
};
