/* Problems, differences and acknowledgements. */
#include "backend/fabric/problems/acks.h"
#include "backend/subnet/health.h"
#include "backend/tables/events.h"
#include "backend/tables/health.h"
#include "backend/tables/ports.h"

enum { AT, PEER };

static const Place *place_of(const void *row, int which)
{
    return which == AT ? &((const Problem *)row)->at : &((const Problem *)row)->peer;
}

static const char *kind_name(unsigned kind)
{
    return kind < PROBLEM_KIND_COUNT ? problem_kinds[kind].name : NULL;
}

static void fill_severity(Cell *cell, const void *row, Subnet *subnet, int which)
{
    const Problem *problem = row;

    cell_severity(cell, problem->severity);
    if (problem->acked)
        cell->tone = TONE_DIM;
}

static void fill_name(Cell *cell, const void *row, Subnet *subnet, int which)
{
    const Place *place = place_of(row, which);

    if (place->node && !place->is_host)
        cell_node(cell, place->node);
    else
        cell_text(cell, place_name(place));
}

static void fill_guid(Cell *cell, const void *row, Subnet *subnet, int which)
{
    const Place *place = place_of(row, which);

    if (place->is_host)
        return;
    if (place->node)
        cell_node_guid(cell, place->node);
    else
        cell_number(cell, place->guid);
}

static void fill_port(Cell *cell, const void *row, Subnet *subnet, int which)
{
    if (place_of(row, which)->port >= 0)
        cell_number(cell, place_of(row, which)->port);
}

static void fill_text(Cell *cell, const void *row, Subnet *subnet, int which)
{
    const Problem *problem = row;

    cell_text(cell, problem->text);
    if (problem->related)
        cell_show_as(cell, "%s (+%u related)", problem->text, problem->related->len);
}

static void fill_related(Cell *cell, const void *row, Subnet *subnet, int which)
{
    const GPtrArray *related = ((const Problem *)row)->related;

    cell_number(cell, related ? related->len : 0);
}

static const Column problem_columns[] = {
    {"kind", "KIND", "What is wrong", COLUMN_CHOICE, MEMBER(Problem, kind), .choices = kind_name},
    {"severity", "SEVERITY", "How much it matters", COLUMN_CHOICE, fill_severity,
     .choices = severity_choice, .largest_first = true},
    {"node", "NODE", "The node or host; for a host's link, the switch", COLUMN_NAME, fill_name, AT},
    {"node_guid", "NODE GUID", "Its GUID", COLUMN_GUID, fill_guid, AT},
    {"port", "PORT", "Its port, if a link is concerned", COLUMN_NUMBER, fill_port, AT},
    {"peer", "PEER", "The node that is, was or should be at the other end", COLUMN_NAME, fill_name,
     PEER},
    {"peer_guid", "PEER GUID", "Its GUID", COLUMN_GUID, fill_guid, PEER},
    {"peer_port", "PORT", "Its port", COLUMN_NUMBER, fill_port, PEER},
    {"text", "EVIDENCE", "The evidence", COLUMN_TEXT, fill_text},
    {"next_step", "NEXT STEP", "What to do about it", COLUMN_TEXT, MEMBER(Problem, next_step)},
    {"related", "RELATED", "How many more findings the row opens to", COLUMN_NUMBER, fill_related,
     .largest_first = true},
    {"acked", "ACKED", "Whether it is acknowledged", COLUMN_FLAG, MEMBER(Problem, acked)},
    {0},
};

static GPtrArray *collect_open(Subnet *subnet)
{
    const Problems *problems = health_problems(subnet);
    GPtrArray *rows = g_ptr_array_new();

    for (unsigned i = 0; problems && i < problems->rows->len; i++)
        if (!((Problem *)problems->rows->pdata[i])->acked)
            g_ptr_array_add(rows, problems->rows->pdata[i]);
    return rows;
}

static Port *port_of_problem(const void *row, Subnet *subnet)
{
    return place_port(place_of(row, AT));
}

const Table problems_table = {
    .name = "problems",
    .help = "A link or node in trouble, with all that has the same cause",
    .columns = {problem_columns},
    .text_columns = "severity,kind,node,port,peer,text,next_step",
    .collect = collect_open,
    .port = port_of_problem,
};

const Table diff_table = {
    .name = "diff",
    .help = "A node or cable that is not as expected",
    .columns = {problem_columns},
    .text_columns = "severity,kind,node,port,peer,text",
    .data_columns =
        "kind,severity,node,node_guid,port,peer,peer_guid,peer_port,text,next_step,related",
    .port = port_of_problem,
};

static void fill_ack_time(Cell *cell, const void *row, Subnet *subnet, int which)
{
    cell_number(cell, (uint64_t)G_STRUCT_MEMBER(int64_t, row, which) * G_USEC_PER_SEC);
}

/* By its short label in the console. From the shell, `acks` reads no fabric. */
static void fill_ack_name(Cell *cell, const void *row, Subnet *subnet, int which)
{
    const Ack *ack = row;
    const char *name = which == AT ? ack->node : ack->peer;
    const Node *node = subnet->stays_current && subnet->fabric
                           ? fabric_node(subnet->fabric, which == AT ? ack->guid : ack->peer_guid)
                           : NULL;

    if (name && node && !g_strcmp0(node->name, name))
        cell_node(cell, node);
    else
        cell_text(cell, name);
}

static const Column ack_columns[] = {
    {"kind", "KIND", "The kind of problem", COLUMN_CHOICE, MEMBER(Ack, kind), .choices = kind_name},
    {"node", "NODE", "Its node", COLUMN_NAME, fill_ack_name, AT},
    {"node_guid", "NODE GUID", "The node's GUID", COLUMN_GUID, MEMBER(Ack, guid)},
    {"port", "PORT", "Its port", COLUMN_NUMBER, MEMBER(Ack, port)},
    {"peer", "PEER", "The node at the other end", COLUMN_NAME, fill_ack_name, PEER},
    {"peer_port", "PORT", "Its port", COLUMN_NUMBER, MEMBER(Ack, peer_port)},
    {"text", "EVIDENCE", "The evidence at the time", COLUMN_TEXT, MEMBER(Ack, text)},
    {"time", "SINCE", "When it was acknowledged", COLUMN_TIME, fill_ack_time, offsetof(Ack, time)},
    {"until", "UNTIL", "When that ends by itself", COLUMN_TIME, fill_ack_time,
     offsetof(Ack, until)},
    {"user", "USER", "Who acknowledged it", COLUMN_TEXT, MEMBER(Ack, user)},
    {"reason", "REASON", "Why", COLUMN_TEXT, MEMBER(Ack, reason), .searched = true},
    {0},
};

const Table acks_table = {
    .name = "acks",
    .help = "A finding that is acknowledged",
    .columns = {ack_columns},
    .text_columns = "kind,node,port,peer,time,until,user,reason",
};
