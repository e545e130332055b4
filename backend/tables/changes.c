#include "backend/tables/changes.h"

#include "backend/fabric/change/plan_text.h"
#include "backend/fabric/problems/verdict.h"
#include "backend/tables/ports.h"

static Port *port_of_step(const void *row, Subnet *subnet)
{
    return fabric_port(subnet->fabric, ((const PlanStep *)row)->port);
}

static const void *near_end(const void *row, Subnet *subnet)
{
    return port_of_step(row, subnet);
}

static const void *far_end(const void *row, Subnet *subnet)
{
    return fabric_port(subnet->fabric, ((const PlanStep *)row)->peer);
}

static void fill_action(Cell *cell, const void *row, Subnet *subnet, int which)
{
    g_autofree char *text = edit_text(row);

    if (*text)
        cell_printf(cell, "%s", text);
}

static void fill_outcome(Cell *cell, const void *row, Subnet *subnet, int which)
{
    cell_text(cell, outcome_name(((const PlanStep *)row)->outcome));
}

static void fill_text(Cell *cell, const void *row, Subnet *subnet, int which)
{
    const PlanStep *step = row;

    cell_text(cell, *step->note ? step->note : NULL);
}

static const Column columns[] = {
    {"node", "NODE", "The node that is written to", COLUMN_NAME, fill_port_node, .of = near_end},
    {"node_guid", "GUID", "Its node GUID", COLUMN_GUID, fill_port_node_guid, .of = near_end},
    {"port", "PORT", "Its port", COLUMN_NUMBER, fill_port_number, .of = near_end},
    {"peer", "PEER", "The node at the other end, or last seen there", COLUMN_NAME, fill_port_node,
     .of = far_end},
    {"peer_guid", "PEER GUID", "Its node GUID", COLUMN_GUID, fill_port_node_guid, .of = far_end},
    {"peer_port", "PEER PORT", "Its port", COLUMN_NUMBER, fill_port_number, .of = far_end},
    {"action", "ACTION", "What is done to the port", COLUMN_TEXT, fill_action},
    {"outcome", "OUTCOME", "planned, unchanged, done, not done, unknown or no link", COLUMN_TEXT,
     fill_outcome},
    {"text", "TEXT", "How the port is now, or what went wrong", COLUMN_TEXT, fill_text},
    {"verdict", "VERDICT", "How the link came back from enable, reset or undrain", COLUMN_CHOICE,
     MEMBER(PlanStep, verdict), verdict_name},
    {0},
};

const Table changes_table = {
    .name = "changes",
    .help = "A port that a change concerns",
    .columns = {columns},
    .text_columns = "node,port,peer,peer_port,action,outcome,text",
    .port = port_of_step,
};
