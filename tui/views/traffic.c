/* The Traffic view: links, ranked. */
#include "backend/fabric/port.h"
#include "backend/tables/health.h"
#include "tui/views/types.h"

#include <math.h>

#define FULL_SHARE 100

double view_figure(View *view, const Port *port)
{
    const Column *column = view->query->sort;
    Cell cell;

    if (!column || (column->type != COLUMN_REAL && column->type != COLUMN_NUMBER))
        return NAN;
    column_fill(column, port, view->subnet, &cell);
    return !cell.known ? NAN : column->type == COLUMN_REAL ? cell.real : (double)cell.number;
}

double view_least_scale(const View *view)
{
    return view->query->sort && g_str_equal(view->query->sort->name, "share") ? FULL_SHARE : 0;
}

/* Sorting has put the links without a figure last. */
static unsigned count_ranked(View *view, const GPtrArray *links)
{
    unsigned count = links->len;

    while (count && isnan(view_figure(view, links->pdata[count - 1])))
        count--;
    return count;
}

/* NULL if there is some. */
static const char *why_no_traffic(View *view)
{
    if (view->subnet->past)
        return "The history has no traffic.";
    if (!subnet_knows(view->subnet, DATA_COUNTERS))
        return "A saved fabric has no counters.";
    return view->subnet->discovered ? NULL : "Counters are read once discovery has ended.";
}

static void build(View *view)
{
    g_autoptr(GPtrArray) links = g_ptr_array_new();

    view->scale = view_least_scale(view);
    view->unranked = 0;
    if (why_no_traffic(view))
        return;
    /* Not the table's own list, whose order by name would be thrown away. */
    FOR_EACH_NODE(view->subnet->fabric, node)
        FOR_EACH_PORT(node, port)
            if (port->peer && port_key_end(port) == port && view_admits_port(view, port))
                g_ptr_array_add(links, port);
    view_sort(view, links->pdata, links->len);
    for (unsigned i = 0; i < links->len; i++) {
        PortId id = port_id(links->pdata[i]);
        view_add(view, (Row){id, links->pdata[i], id});
    }

    unsigned ranked = count_ranked(view, links);
    if (view->query->sort && view->query->sort->type == COLUMN_REAL)
        view->unranked = links->len - ranked;
    if (ranked) {
        view->scale = fmax(view->scale, view_figure(view, links->pdata[0]));
        view->scale = fmax(view->scale, view_figure(view, links->pdata[ranked - 1]));
    }
}

/* Sort again after each reading, or the order would contradict the figures shown. */
uint64_t traffic_freshness(View *view)
{
    const Fabric *fabric = view->subnet->fabric;

    return view->subnet->discovered ? 1 + fabric->readings + fabric->revision : 0;
}

const ViewType traffic_view = {
    .name = "traffic",
    .title = "Traffic",
    .hints = (const Hint[]){{"sort", "rank by"},
                            {"open", "details"},
                            {"jump", "go to port"},
                            {"pause", "hold order"},
                            {"filter", "filter"},
                            {"baseline --selected", "baseline"},
                            {0}},
    .table = &traffic_table,
    .sort = "-share",
    .rankings = "share,throughput,congestion,error_rate",
    .bars = true,
    .build = build,
    .freshness = traffic_freshness,
    .why_empty = why_no_traffic,
};
