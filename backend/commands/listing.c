/* ports, links, nodes and show. */
#include "backend/commands/command.h"
#include "backend/commands/filter_scope.h"
#include "backend/commands/rescan.h"
#include "backend/tables/details.h"
#include "backend/tables/health.h"
#include "backend/tables/ports.h"
#include "backend/tables/write.h"

static void append_port(GString *out, const Port *port, Session *session)
{
    g_autoptr(GArray) details = port_details(port, session->subnet);

    if (out->len)
        g_string_append_c(out, '\n');
    details_append(out, details);
}

/* A switch's ports are a table; an adapter's few are each shown in full. */
static void append_node(GString *out, const Node *node, Call *call)
{
    g_autoptr(GArray) details = node_details(node, call->subnet);
    g_autoptr(GPtrArray) ports = g_ptr_array_new();

    if (out->len)
        g_string_append_c(out, '\n');
    details_append(out, details);
    FOR_EACH_PORT(node, port) {
        if (node_is_switch(node))
            g_ptr_array_add(ports, port);
        else if (port_is_known(port))
            append_port(out, port, call->session);
    }
    if (!ports->len)
        return;

    g_autoptr(Query) query = query_new(&ports_table, FORMAT_TEXT);
    query_set_columns(query, "port,state,phys,width,speed,fdr10,peer,peer_port,note", NULL);
    query->sort = call->query->sort;
    query->descending = call->query->descending;
    query_apply(query, ports, call->subnet);

    g_autoptr(GString) table = rows_to_string(query, ports, call->subnet);
    g_string_append_printf(out, "\n%s", table->str);
}

/* Each port, and behind it its peer. */
static void show_as_rows(Call *call, const Found *found)
{
    g_autoptr(GPtrArray) rows = g_ptr_array_new();
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);

    FOR_EACH(Port, port, found->ports) {
        if (g_hash_table_add(seen, port))
            g_ptr_array_add(rows, port);
        if (port->peer && g_hash_table_add(seen, port->peer))
            g_ptr_array_add(rows, port->peer);
    }
    if (!call->query->columns_named)
        query_set_columns(call->query, "all", NULL);
    call_show_rows(call, rows);
}

static void show_found(Call *call)
{
    const Found *found = call->data;
    g_autoptr(GString) out = g_string_new(NULL);

    if (call_wants_rows(call)) {
        show_as_rows(call, found);
        return;
    }
    for (unsigned i = 0; found->whole_nodes && i < found->nodes->len; i++)
        append_node(out, found->nodes->pdata[i], call);
    for (unsigned i = 0; !found->whole_nodes && i < found->ports->len; i++)
        append_port(out, found->ports->pdata[i], call->session);
    if (found->nodes->len > 1)
        call_show_text(call, call_arg(call, 0) ?: "Marked rows", out->str);
    else
        call_show_text(call, node_label(found->nodes->pdata[0]).text, out->str);
}

/* In text, what could not be read says so in its own cells. */
static void read_for_details(Call *call, DataSet data, GArray *ports)
{
    call_require_if_able(call, data, ports, call_wants_rows(call));
}

static DataSet data_of_details(const Table *table)
{
    g_autoptr(GPtrArray) columns = table_columns(table);
    DataSet data = 0;

    FOR_EACH(const Column, column, columns)
        data |= column->not_in_details ? 0 : column->needs;
    return data;
}

/* After the ports, since the rest is asked for at their LIDs. Nothing is read twice for a rate. */
static void read_details(Call *call)
{
    const Found *found = call->data;
    bool shows_nodes = found->whole_nodes && !call_wants_rows(call);
    DataSet of_ports = call->query->columns_named
                           ? query_data(call->query)
                           : data_of_details(&ports_table) & ~NEEDS(RECENT_BER);

    of_ports = (of_ports & ~(NEEDS(RATES) | NEEDS(FDR10))) | NEEDS(COUNTERS);
    if (shows_nodes)
        read_for_details(call, data_of_details(&nodes_table), port_ids(found->ports));
    if (!shows_nodes || !node_is_switch(found->nodes->pdata[0]))
        read_for_details(call, of_ports, link_end_ids(found->ports));
    call_when_idle(call, show_found);
}

static void run_show(Call *call)
{
    Found *found = call_find(call, call_arg(call, 0), call_arg(call, 1), NULL);

    if (!found)
        return;
    if (call->subnet->shortfall)
        call->status = ERROR_FABRIC;
    call->data = found;
    call->free_data = (GDestroyNotify)found_free;
    call_require(call, NEEDS(STATES), port_ids(found->ports));
    call_when_idle(call, read_details);
}

static const Command commands[] = {
    {"ports", "[FILTER]", "List ports with their state, rate and peer",
     .flags = ANYWHERE | NEEDS_FABRIC, .table = &ports_table, .filters = true, .run = call_list,
     .scope = &listing_scope},
    {"links", "[FILTER]", "List each link once", .flags = ANYWHERE | NEEDS_FABRIC,
     .table = &links_table, .filters = true, .run = call_list, .scope = &listing_scope},
    {"nodes", "[FILTER]", "List switches, adapters and routers", .flags = ANYWHERE | NEEDS_FABRIC,
     .table = &nodes_table, .filters = true, .run = call_list, .scope = &listing_scope},
    {"cables", "[FILTER]", "List each end of each cable, with its module and bit error rates",
     "It reads each listed module, so name the nodes that you want on a large fabric.",
     ANYWHERE | NEEDS_FABRIC, .table = &cables_table, .filters = true, .run = call_list,
     .scope = &listing_scope},
    {"show", "NODE [PORTS]", "Show all that is known, both ends side by side",
     "It also answers for a node that has gone, and for a port's former peer. As JSON or CSV it "
     "gives a row for each port, followed by one for its peer.",
     ANYWHERE | NEEDS_FABRIC, .most = 2, .table = &ports_table, .complete = complete_node_and_ports,
     .run = run_show, .scope = &node_scope},
    {"rescan", NULL, "Read the whole fabric again now", NULL, IN_CONSOLE | NEEDS_LIVE,
     .run = run_rescan},
    {"dismiss", "[NODE]", "Forget a node that has gone", NULL, ANYWHERE | NEEDS_LIVE, 0, 1,
     (const Option[]){{"all", NULL, "Every node that has gone"}, {0}}, .complete = complete_nodes,
     .run = run_dismiss},
    {0},
};

const CommandGroup listing_commands = {
    .title = "Looking",
    .commands = commands,
};
