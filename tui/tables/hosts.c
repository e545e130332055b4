#include "backend/fabric/plural.h"
#include "backend/fabric/port.h"
#include "tui/health.h"
#include "tui/tables/health.h"
#include "tui/tables/ports.h"

enum { ADAPTERS, SWITCH_PORTS };

static void fill_host(Cell *cell, const void *row, Session *session, int which)
{
    const Host *host = row;

    if (host_name(host))
        cell_text(cell, host_name(host));
    else
        cell_node(cell, host->adapters[0]);
    cell->tone = host->rails ? TONE_PLAIN : TONE_DIM;
}

static void fill_guid(Cell *cell, const void *row, Session *session, int which)
{
    cell_node_guid(cell, ((const Host *)row)->adapters[0]);
}

static void fill_rails(Cell *cell, const void *row, Session *session, int which)
{
    cell_number(cell, ((const Host *)row)->rails);
    cell->tone = host_lacks_rails(row) ? TONE_ERROR : TONE_PLAIN;
}

static void fill_usual_rails(Cell *cell, const void *row, Session *session, int which)
{
    if (((const Host *)row)->usual_rails)
        cell_number(cell, ((const Host *)row)->usual_rails);
}

static void fill_list(Cell *cell, const void *row, Session *session, int which)
{
    g_autoptr(GPtrArray) ports = host_ports(row);
    g_autoptr(GString) list = g_string_new(NULL);

    for (unsigned i = 0; i < ports->len; i++) {
        const Port *port = ports->pdata[i];
        gsize before = list->len;

        if (which == ADAPTERS ? !port->peer || !port->node->member
                              : !port->peer && ((const Host *)row)->rails)
            continue;
        g_string_append(list, before ? ", " : port->peer ? "" : "last on ");
        g_string_append(list, which == ADAPTERS ? port->node->member
                                                : port_label(port_last_peer(port)).text);
        if (list->len + sizeof ", ..." > sizeof cell->buffer) {
            g_string_append(g_string_truncate(list, before), ", ...");
            break;
        }
    }
    if (list->len)
        cell_printf(cell, "%s", list->str);
}

static void fill_note(Cell *cell, const void *row, Session *session, int which)
{
    const Host *host = row;
    unsigned lacking = host->usual_rails - host->rails;

    cell->tone = TONE_ERROR;
    if (!host->rails)
        cell_text(cell, "gone");
    else if (host_lacks_rails(host))
        cell_printf(cell, "lacks %u rail%s", lacking, plural(lacking, "s"));
}

static const Column host_columns[] = {
    {"host", "HOST", "The machine's name; the adapter's, if that tells of none", COLUMN_NAME,
     fill_host},
    {"node_guid", "NODE GUID", "The GUID of its first adapter", COLUMN_GUID, fill_guid},
    {"rails", "RAILS", "Its ports that have a link", COLUMN_NUMBER, fill_rails},
    {"usual_rails", "USUAL", "How many rails similar hosts have", COLUMN_NUMBER, fill_usual_rails},
    {"adapters", "ADAPTERS", "The adapter of each rail", COLUMN_TEXT, fill_list, ADAPTERS},
    {"switch_ports", "SWITCH PORTS",
     "The switch port of each rail; of a host that is gone, the last known", COLUMN_TEXT, fill_list,
     SWITCH_PORTS, .searched = true},
    {"note", "NOTE", "Whether it lacks rails, or is gone", COLUMN_TEXT, fill_note},
    {0},
};

static GPtrArray *collect_hosts(Session *session)
{
    const Problems *problems = health_problems(session);
    GPtrArray *rows = g_ptr_array_new();

    for (unsigned i = 0; problems && i < problems->hosts->all->len; i++)
        g_ptr_array_add(rows, problems->hosts->all->pdata[i]);
    g_ptr_array_sort(rows, hosts_compare);
    return rows;
}

static Port *port_of_host(const void *row, Session *session)
{
    return &((const Host *)row)->adapters[0]->ports[0];
}

const Table hosts_table = {
    .name = "hosts",
    .help = "A machine with all its adapters",
    .columns = {host_columns},
    .text_columns = "host,rails,switch_ports,note",
    .collect = collect_hosts,
    .port = port_of_host,
};
