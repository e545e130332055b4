#include "backend/tables/fabrics.h"

#include "backend/store/remembered.h"
#include "backend/store/store.h"
#include "backend/subnet/site.h"

static void fill_fabric(Cell *cell, const void *row, Subnet *subnet, int which)
{
    cell_text(cell, subnet_name(subnet));
}

const Column fabric_column = {"fabric", "FABRIC",
                              "The fabric's name; among several, else its local port", COLUMN_TEXT,
                              fill_fabric};

void query_show_fabric(Query *query)
{
    const Column *column = table_column(query->table, "fabric", NULL);
    bool are_listed = query->named && query->named->len == query->columns->len;

    if (!are_listed && !g_ptr_array_find(query->columns, column, NULL))
        g_ptr_array_insert(query->columns, query->format == FORMAT_TEXT ? 0 : -1, (void *)column);
}

enum { REACH_ACTIVE, REACH_INITIALIZING, REACH_DOWN, REACH_REMEMBERED };

static const char *reach_choice(unsigned n)
{
    static const char *const names[] = {"active", "initializing", "down", "remembered"};

    return n < G_N_ELEMENTS(names) ? names[n] : NULL;
}

static void fill_state(Cell *cell, const void *row, Subnet *subnet, int which)
{
    const LocalPort *port = site_fabric_port(row);

    cell_number(cell, !port                         ? REACH_REMEMBERED
                      : port->state == STATE_ACTIVE ? REACH_ACTIVE
                      : port->state > STATE_DOWN    ? REACH_INITIALIZING
                                                    : REACH_DOWN);
}

static void fill_ports(Cell *cell, const void *row, Subnet *subnet, int which)
{
    g_autoptr(GString) names = g_string_new(NULL);

    FOR_EACH_ELEMENT(const LocalPort, port, ((const SiteFabric *)row)->ports)
        g_string_append_printf(names, "%s%s/%d", names->len ? "," : "", port->adapter,
                               port->number);
    if (names->len)
        cell_printf(cell, "%s", names->str);
}

static void fill_last_seen(Cell *cell, const void *row, Subnet *subnet, int which)
{
    const char *folder = ((const SiteFabric *)row)->folder;
    g_autoptr(Database) database = folder ? store_open(folder) : NULL;

    if (database)
        cell_number(cell, (uint64_t)store_fresh_since(database) * G_USEC_PER_SEC);
}

static const Column columns[] = {
    {"fabric", "FABRIC", "The name it was given, else its local port or its folder", COLUMN_TEXT,
     MEMBER(SiteFabric, name)},
    {"state", "STATE", "That of this machine's best link to it", COLUMN_CHOICE, fill_state,
     .choices = reach_choice},
    {"ports", "LOCAL PORTS", "This machine's ports on it", COLUMN_TEXT, fill_ports},
    {"last_seen", "LAST SEEN", "When all of it was last read", COLUMN_TIME, fill_last_seen},
    {"folder", "FOLDER", "Where its records are", COLUMN_TEXT, MEMBER(SiteFabric, folder)},
    {0},
};

const Table fabrics_table = {
    .name = "fabrics",
    .help = "Each subnet that this machine reaches or remembers",
    .columns = {columns},
    .text_columns = "fabric,state,ports,last_seen",
};
