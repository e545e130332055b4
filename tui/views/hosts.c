/* The Hosts view: a host opens to its rails. */
#include "backend/subnet/health.h"
#include "backend/tables/health.h"
#include "backend/tables/ports.h"
#include "tui/views/types.h"

#define RAIL 1

static const Problem *worst_problem(View *view, const void *item)
{
    const Host *host = item;
    const Problem *worst = NULL;

    for (unsigned i = 0; i < host->adapter_count; i++) {
        for (unsigned number = 0; number <= host->adapters[i]->port_count; number++) {
            const Problem *problem = port_problem(view->subnet, &host->adapters[i]->ports[number]);

            if (problem && (!worst || problem->severity > worst->severity))
                worst = problem;
        }
    }
    return worst;
}

static void add_host(View *view, Host *host)
{
    PortId first = port_id(&host->adapters[0]->ports[0]);

    view_add(view, (Row){first, host, first});
    if (!view_opens(view, false))
        return;

    g_autoptr(GPtrArray) ports = host_ports(host);
    for (unsigned i = 0; i < ports->len; i++) {
        PortId id = port_id(ports->pdata[i]);
        view_add(view,
                 (Row){id, ports->pdata[i], id, 1, .kind = RAIL, .last = i + 1 == ports->len});
    }
}

static void build(View *view)
{
    if (!health_problems(view->subnet))
        return;

    g_autoptr(GPtrArray) hosts = hosts_table.collect(view->subnet);
    query_apply(view->query, hosts, view->subnet);
    FOR_EACH(Host, host, hosts)
        if (!view->trouble_only || host_lacks_rails(host) || worst_problem(view, host))
            add_host(view, host);
}

static void caption_rail(View *view, const Row *row, Caption *caption)
{
    const Port *port = row->item;
    const PortFacts *facts = &port->facts;

    g_snprintf(caption->name.text, sizeof caption->name.text, "%s [%u]",
               port->node->member ?: "port", port->number);
    caption->style = port->peer ? STYLE_PLAIN : STYLE_DIM;
    if (port->peer)
        g_snprintf(caption->text, sizeof caption->text, "%-3s %-5s %s",
                   width_name(facts->width) ?: "-", facts->speed_uncertain ? "QDR?" : speed_name(facts->speed) ?: "-",
                   port_label(port->peer).text);
    port_note(&caption->note, port, view->subnet);
    if (!caption->note.known || !*caption->note.text)
        problem_note(&caption->note, port_problem(view->subnet, port));
}

/* A host's row stands for all its adapters. */
static void ports_of(View *view, const Row *row, GArray *ports)
{
    const Host *host = row->kind == RAIL ? NULL : row->item;

    for (unsigned i = 1; host && i < host->adapter_count; i++) {
        PortId id = port_id(&host->adapters[i]->ports[0]);
        g_array_append_val(ports, id);
    }
}

static uint64_t validity(View *view)
{
    return health_revision(view->subnet);
}

static const char *why_empty(View *view)
{
    return view->subnet->discovered ? "No host was found."
                                    : "Hosts are listed once discovery has ended.";
}

const ViewType hosts_view = {
    .name = "hosts",
    .title = "Hosts",
    .hints = (const Hint[]){{"open", "open"},
                            {"peer", "switch port"},
                            {"search", "search"},
                            {"filter", "filter"},
                            {"trouble", "trouble only"},
                            {"sort", "sort"},
                            {0}},
    .table = &hosts_table,
    .nested = true,
    .build = build,
    .validity = validity,
    .why_empty = why_empty,
    .caption = caption_rail,
    .more_ports = ports_of,
    .problem = worst_problem,
};
