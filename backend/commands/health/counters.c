/* counters, baseline and clear-counters. */
#include "backend/jobs/counters.h"

#include "backend/commands/change.h"
#include "backend/commands/health/steps.h"
#include "backend/fabric/plural.h"
#include "backend/fabric/port.h"
#include "backend/jobs/survey_requests.h"
#include "backend/tables/health.h"
#include "backend/text/times.h"

#define SHORTEST_INTERVAL_MS 100
#define LONGEST_INTERVAL_MS (24 * 3600 * 1000)
#define PORTS_NAMED 8

bool read_interval(Call *call, unsigned usual_ms, unsigned *interval_ms)
{
    const char *text = call_option(call, "interval");
    GError *error = NULL;
    int64_t interval;

    *interval_ms = usual_ms;
    if (!text)
        return true;
    if (!duration_parse(text, &interval, &error)) {
        call_fail_with(call, error);
        return false;
    }
    interval /= G_TIME_SPAN_MILLISECOND;
    if (interval < SHORTEST_INTERVAL_MS || interval > LONGEST_INTERVAL_MS) {
        call_fail(call, ERROR_INPUT, "--interval must be from 0.1s to 1d");
        return false;
    }
    *interval_ms = interval;
    return true;
}

/* A filter that tests no counter can say beforehand which ports need reading. */
static bool picks_ports(const Call *call)
{
    Filter *filter = call->query->filter;

    return !filter_is_empty(filter) && !columns_data(filter_columns(filter));
}

static void read_counters(Call *call, GArray *ports)
{
    const Query *query = call->query;
    bool names_rates = query_data(query) & NEEDS(RATES);
    unsigned interval_ms;

    if (read_interval(call, names_rates ? DEFAULT_INTERVAL_MS : 0, &interval_ms))
        call_submit(call, counters_request_new(ports, false, interval_ms), call_warn_of_unread);
    else if (ports)
        g_array_unref(ports);
}

void start_counters(Call *call)
{
    if (!subnet_knows(call->subnet, DATA_COUNTERS) && call->subnet->past)
        call_fail(call, ERROR_FABRIC,
                  "no counters had been recorded by then: `problems`, a console and a watcher do "
                  "that");
    else if (!subnet_knows(call->subnet, DATA_COUNTERS))
        call_fail(call, ERROR_INPUT,
                  "counters needs a live fabric or a snapshot: this file has none");
    else if (subnet_can_send(call->subnet) && !picks_ports(call))
        read_counters(call, NULL);
}

static void show_counters(Call *call)
{
    static const char *const rate_columns[] = {
        "node,port,peer,xmit_bytes_rate,rcv_bytes_rate,share,xmit_wait_rate,symbol_errors_rate,"
        "error_rate,counters_note",
        "+xmit_bytes_rate,rcv_bytes_rate,xmit_packets_rate,rcv_packets_rate,xmit_wait_rate,"
        "symbol_errors_rate,link_downed_rate,rcv_errors_rate,xmit_discards_rate,share,error_rate"};
    g_autoptr(GPtrArray) rows = counters_table.collect(call->subnet);

    if (call_option(call, "interval") && !call->query->columns_named)
        query_set_columns(call->query, rate_columns[call->format != FORMAT_TEXT], NULL);

    g_autoptr(GArray) read =
        subnet_judging(call->subnet) && !picks_ports(call) ? link_end_ids(rows) : NULL;
    call_show_rows(call, rows);
    if (subnet_judging(call->subnet) && say_saved_unread(call, read = read ?: link_end_ids(rows)))
        call->status = ERROR_FABRIC;
    call_check_complete(call);
}

void run_counters(Call *call)
{
    if (subnet_can_send(call->subnet) && picks_ports(call)) {
        g_autoptr(GPtrArray) rows = counters_table.collect(call->subnet);

        query_apply(call->query, rows, call->subnet);
        read_counters(call, link_end_ids(rows));
    }
    call_when_idle(call, show_counters);
}

static void set_baselines(Call *call)
{
    Fabric *fabric = call->subnet->fabric;
    const GArray *ids = call->data;

    for (unsigned i = 0; i < ids->len; i++)
        counters_set_baseline(fabric_port(fabric, g_array_index(ids, PortId, i)));
    fabric->readings++;
    fabric->revision++;
}

static void on_baseline_read(Call *call, Request *request)
{
    unsigned count = ((GArray *)call->data)->len;

    set_baselines(call);
    if (request->error) {
        call_say(call, SEVERITY_WARNING, "the baseline is set only in part: %s",
                 request->error->message);
        return;
    }
    call_say(call, SEVERITY_INFO,
             "counting from zero on %u port%s; the hardware's counters are untouched", count,
             plural(count, "s"));
}

/* A node's own row stands for all its links. */
static void keep_selected(Call *call, GPtrArray *ports)
{
    g_autoptr(GArray) ids = g_array_new(FALSE, FALSE, sizeof(PortId));
    g_autoptr(GArray) out_of_sight = g_array_new(FALSE, FALSE, sizeof(PortId));
    g_autoptr(GHashTable) selected = g_hash_table_new(NULL, NULL);

    call->session->front_end->selection(call->session, ids, out_of_sight);
    FOR_EACH_ELEMENT(PortId, id, ids)
        g_hash_table_add(selected, fabric_port(call->subnet->fabric, *id));
    for (unsigned i = ports->len; i--;) {
        Port *port = ports->pdata[i];

        if (!g_hash_table_contains(selected, port) &&
            !g_hash_table_contains(selected, port->node->ports))
            g_ptr_array_remove_index_fast(ports, i);
    }
}

/* The view is zeroed at once, and again from a fresh reading, since the last may be minutes old. */
void run_baseline(Call *call)
{
    g_autoptr(GPtrArray) rows = counters_table.collect(call->subnet);

    if (call_option(call, "selected"))
        keep_selected(call, rows);
    query_apply(call->query, rows, call->subnet);
    if (call_option(call, "selected") && !rows->len)
        return call_fail(call, ERROR_INPUT, "no link is selected");

    GArray *ids = call->data = link_end_ids(rows);
    GArray *to_read = port_ids_copy(ids);
    call->free_data = (GDestroyNotify)g_array_unref;
    set_baselines(call);
    call_submit(call, counters_request_new(to_read, false, 0), on_baseline_read);
}

static void on_cleared(Call *call, Request *request)
{
    unsigned count = ((Found *)call->data)->ports->len;

    if (request->error)
        call_fail_with(call, g_error_copy(request->error));
    else
        call_say(call, SEVERITY_INFO, "cleared the counters of %u port%s", count,
                 plural(count, "s"));
}

/* The Set goes to a LID, so it could reach whichever other node has the same. */
static bool check_lids(Call *call, const Found *found)
{
    g_autofree uint8_t *users = g_new0(uint8_t, MAX_UNICAST_LID + 1);

    FOR_EACH_NODE(call->subnet->fabric, node) {
        for (unsigned number = 0; number <= node->port_count && node_is_present(node); number++) {
            const Port *port = &node->ports[number];
            if (node_is_switch(node) ? number : !port->peer)
                continue;
            for (unsigned lid = port_lid(port);
                 lid <= MAX_UNICAST_LID && facts_own_lid(&port->facts, lid); lid++)
                users[lid] = MIN(users[lid] + 1, 2);
        }
    }
    FOR_EACH(const Port, port, found->ports) {
        if (port_lid(port) && users[port_lid(port)] > 1) {
            call_fail(call, ERROR_REFUSED,
                      "%s shares LID %u with another node, whose counters might be "
                      "cleared instead",
                      node_label(port->node).text, port_lid(port));
            return false;
        }
    }
    return true;
}

static void clear_inspected(Call *call, Request *request)
{
    if (request->error)
        call_fail(call, ERROR_REFUSED, "%s", request->error->message);
    else if (check_lids(call, call->data))
        call_submit(call, clear_counters_request_new(port_ids(((Found *)call->data)->ports)),
                    on_cleared);
}

/* LIDs may have changed while the user was being asked. */
static void inspect_then_clear(Call *call)
{
    const Found *found = call->data;
    GArray *nodes = g_array_new(FALSE, FALSE, sizeof(PortId));

    for (unsigned i = 0; i < found->nodes->len; i++) {
        PortId id = port_id(&((Node *)found->nodes->pdata[i])->ports[0]);
        g_array_append_val(nodes, id);
    }
    call_submit(call, inspect_request_new(nodes), clear_inspected);
}

void run_clear_counters(Call *call)
{
    Found *found = call_find(call, call_arg(call, 0), call_arg(call, 1), NULL);

    if (!found)
        return;
    call->data = found;
    call->free_data = (GDestroyNotify)found_free;
    if (!found->ports->len) {
        call_fail(call, ERROR_INPUT, "no port of that node is known");
        return;
    }
    if (!check_one_node(call, found, call_arg(call, 0)))
        return;

    unsigned count = found->ports->len;
    g_autofree char *title =
        g_strdup_printf("Clear the counters of %u port%s?", count, plural(count, "s"));
    g_autoptr(GString) details = g_string_new(NULL);
    for (unsigned i = 0; i < MIN(count, PORTS_NAMED); i++)
        g_string_append_printf(details, "%s\n", port_label(found->ports->pdata[i]).text);
    if (count > PORTS_NAMED)
        g_string_append_printf(details, "and %u more\n", count - PORTS_NAMED);
    g_string_append(details, "Every other tool that watches these counters loses their totals.\n");
    call_ask(call, &(Question){title, details->str}, inspect_then_clear);
}
