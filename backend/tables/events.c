#include "backend/tables/events.h"

const char *severity_choice(unsigned n)
{
    return n <= SEVERITY_ERROR ? severity_name(n) : NULL;
}

void cell_severity(Cell *cell, Severity severity)
{
    cell_number(cell, severity);
    cell->tone = severity == SEVERITY_ERROR     ? TONE_ERROR
                 : severity == SEVERITY_WARNING ? TONE_WARNING
                                                : TONE_PLAIN;
}

static void fill_severity(Cell *cell, const void *row, Subnet *subnet, int which)
{
    cell_severity(cell, ((const Event *)row)->severity);
}

static const char *source_choice(unsigned n)
{
    return n <= SOURCE_CONSOLE ? event_source_name(n) : NULL;
}

static const Column event_columns[] = {
    {"time", "TIME", "When it was noticed", COLUMN_TIME, MEMBER(Event, time),
     .largest_first = true},
    {"severity", "SEVERITY", "How bad it is", COLUMN_CHOICE, fill_severity,
     .choices = severity_choice, .largest_first = true},
    {"source", "SOURCE", "How it was learnt", COLUMN_CHOICE, MEMBER(Event, source),
     .choices = source_choice},
    {"kind", "KIND", "What happened, as a fixed word", COLUMN_TEXT, MEMBER(Event, kind_name),
     .searched = true},
    {"trap", "TRAP", "The number of the trap that told of it", COLUMN_NUMBER, MEMBER(Event, trap)},
    {"count", "COUNT", "How many Reports it stands for", COLUMN_NUMBER, MEMBER(Event, count)},
    {"node", "NODE", "The node; for a host's link, the switch", COLUMN_NAME, MEMBER(Event, node)},
    {"node_guid", "NODE GUID", "Its GUID", COLUMN_GUID, MEMBER(Event, node_guid)},
    {"port", "PORT", "Its port", COLUMN_NUMBER, MEMBER(Event, port)},
    {"peer", "PEER", "The node that is or was at the other end", COLUMN_NAME, MEMBER(Event, peer)},
    {"peer_guid", "PEER GUID", "Its GUID", COLUMN_GUID, MEMBER(Event, peer_guid)},
    {"peer_port", "PORT", "Its port", COLUMN_NUMBER, MEMBER(Event, peer_port)},
    {"user", "USER", "Who asked for an action", COLUMN_TEXT, MEMBER(Event, user)},
    {"reason", "REASON", "The reason they gave", COLUMN_TEXT, MEMBER(Event, reason)},
    {"text", "EVENT", "What happened, in words", COLUMN_TEXT, MEMBER(Event, text),
     .searched = true},
    {"details", "DETAILS", "Further lines", COLUMN_TEXT, MEMBER(Event, details)},
    {0},
};

static void fill_fabric(Cell *cell, const void *row, Subnet *subnet, int which)
{
    cell_text(cell, ((const Event *)row)->fabric ?: subnet_name(subnet));
}

static const Column further_columns[] = {
    {"fabric", "FABRIC", "The fabric's name; among several, else its local port", COLUMN_TEXT,
     fill_fabric},
    {0},
};

/* Port 0 for an event about a whole node. */
static Port *port_of_event(const void *row, Subnet *subnet)
{
    return subnet->fabric ? event_port(row, subnet->fabric) : NULL;
}

const Table events_table = {
    .name = "events",
    .help = "Each incident in the journal, oldest first",
    .columns = {event_columns, further_columns},
    .text_columns = "time,severity,source,trap,text",
    .json_lines = true,
    .port = port_of_event,
};

static bool asks_for_kinds(const Filter *filter)
{
    FOR_EACH(const Column, column, filter_columns(filter))
        if (g_str_equal(column->name, "kind") || g_str_equal(column->name, "trap"))
            return true;
    return false;
}

bool event_is_wanted(const Event *event, Filter *filter, bool with_hidden, Subnet *subnet)
{
    if (!with_hidden && event_is_hidden(event) && !asks_for_kinds(filter))
        return false;
    return filter_matches(filter, event, subnet);
}
