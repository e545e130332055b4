#include "backend/fabric/plural.h"
#include "backend/fabric/port.h"
#include "backend/subnet/health.h"
#include "backend/tables/health.h"
#include "backend/tables/ports.h"
#include "backend/tables/query.h"

#include <string.h>

static void fill_host(Cell *cell, const void *row, Subnet *subnet, int which)
{
    const Host *host = row;

    if (host_name(host))
        cell_text(cell, host_name(host));
    else
        cell_node(cell, host->adapters[0]);
    cell->tone = host->rails ? TONE_PLAIN : TONE_DIM;
}

static const void *first_adapter(const void *row, Subnet *subnet)
{
    return ((const Host *)row)->adapters[0];
}

static void fill_rails(Cell *cell, const void *row, Subnet *subnet, int which)
{
    cell_number(cell, ((const Host *)row)->rails);
    cell->tone = host_lacks_rails(row) ? TONE_ERROR : TONE_PLAIN;
}

/* Adds "NAME" or "NAME [PORT]" to the list in the cell, without printf: hosts are many. False once
 * it is full. */
static bool add_item(Cell *cell, const char *before, const char *name, unsigned port)
{
    char *end = cell->known ? strchr(cell->buffer, '\0') : cell->buffer;
    bool fits =
        strlen(name) + sizeof "last on  [254], ..." <= sizeof cell->buffer - (end - cell->buffer);

    end = stpcpy(stpcpy(end, cell->known ? ", " : before), fits ? name : "...");
    if (fits && port) {
        end = stpcpy(end, " [");
        for (unsigned place = port < 10 ? 1 : port < 100 ? 10 : 100; place; place /= 10)
            *end++ = (char)('0' + port / place % 10);
        stpcpy(end, "]");
    }
    cell_text(cell, cell->buffer);
    return fits;
}

static void fill_adapters(Cell *cell, const void *row, Subnet *subnet, int which)
{
    const Host *host = row;

    for (unsigned i = 0; i < host->adapter_count; i++)
        FOR_EACH_PORT(host->adapters[i], port)
            if (port->peer && port->node->member && !add_item(cell, "", port->node->member, 0))
                return;
}

static void fill_switch_ports(Cell *cell, const void *row, Subnet *subnet, int which)
{
    const Host *host = row;

    for (unsigned i = 0; i < host->adapter_count; i++) {
        FOR_EACH_PORT(host->adapters[i], port) {
            const Port *far = host->rails ? port->peer : port_last_peer(port);

            if (far && !add_item(cell, host->rails ? "" : "last on ",
                                 node_indexed_label(subnet, far->node), far->number))
                return;
        }
    }
}

static void fill_note(Cell *cell, const void *row, Subnet *subnet, int which)
{
    const Host *host = row;
    unsigned lacking = host->usual_rails - host->rails;

    cell->tone = TONE_ERROR;
    if (!host->rails)
        cell_text(cell, "gone");
    else if (host_lacks_rails(host))
        cell_printf(cell, "lacks %u rail%s", lacking, plural(lacking, "s"));
    else if (host_lacks_links(host))
        cell_printf(cell, "has %u of %u planes", host->links, host->usual_links);
}

static const Column host_columns[] = {
    {"host", "HOST", "The machine's name; the adapter's, if that tells of none", COLUMN_NAME,
     fill_host},
    {"node_guid", "NODE GUID", "The GUID of its first adapter", COLUMN_GUID, fill_node_guid,
     .of = first_adapter},
    {"rails", "RAILS", "Its ports that have a link", COLUMN_NUMBER, fill_rails},
    {"usual_rails", "USUAL", "How many rails similar hosts have", COLUMN_NUMBER,
     MEMBER(Host, usual_rails), .zero_is_unknown = true},
    {"adapters", "ADAPTERS", "The adapter of each rail", COLUMN_TEXT, fill_adapters},
    {"switch_ports", "SWITCH PORTS",
     "The switch port of each rail; of a host that is gone, the last known", COLUMN_TEXT,
     fill_switch_ports, .searched = true},
    {"note", "NOTE", "Whether it lacks rails, or is gone", COLUMN_TEXT, fill_note},
    {0},
};

static void fill_missing_rails(Cell *cell, const void *row, Subnet *subnet, int which)
{
    const Host *host = row;

    if (host->rails && host->usual_rails)
        cell_number(cell, host_lacks_rails(host) ? host->usual_rails - host->rails : 0);
}

static const Column further_columns[] = {
    {"missing_rails", "MISSING RAILS", "How many of the usual rails it lacks", COLUMN_NUMBER,
     fill_missing_rails, .largest_first = true},
    {0},
};

static GPtrArray *collect_hosts(Subnet *subnet)
{
    static const Column order = {.type = COLUMN_NAME, .fill = fill_node, .of = first_adapter};
    const Problems *problems = health_problems(subnet);
    GPtrArray *rows = g_ptr_array_new();

    for (unsigned i = 0; problems && i < problems->hosts->all->len; i++)
        g_ptr_array_add(rows, problems->hosts->all->pdata[i]);
    rows_sort(rows->pdata, rows->len, &order, false, subnet);
    return rows;
}

static Port *port_of_host(const void *row, Subnet *subnet)
{
    return &((const Host *)row)->adapters[0]->ports[0];
}

const Table hosts_table = {
    .name = "hosts",
    .help = "A machine with all its adapters",
    .columns = {host_columns, further_columns},
    .text_columns = "host,rails,switch_ports,note",
    .collect = collect_hosts,
    .port = port_of_host,
};
