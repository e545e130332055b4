/* The Problems view: a row opens to the findings that share its cause. */
#include "backend/subnet/health.h"
#include "backend/tables/health.h"
#include "tui/views/page.h"
#include "tui/views/types.h"

/* Problems are found anew each time, so a row is known by what it is about. */
static RowKey key_of(const Problem *problem, RowKey parent)
{
    const Place *at = &problem->at;
    uint64_t node = at->guid ?: at->node ? at->node->guid : g_str_hash(at->name ?: "");

    return (((parent * 31 + node) * 1000003 + at->port) * PROBLEM_KIND_COUNT + problem->kind) * 2 +
           1;
}

static Row *add_problem(View *view, Problem *problem, RowKey parent)
{
    PortId port = port_id(place_port(&problem->at));

    return view_add(view, (Row){key_of(problem, parent), problem, port, parent != 0,
                                .only_about = !problem_offers_ports(problem)});
}

static void build(View *view)
{
    if (!health_problems(view->subnet))
        return;

    const Query *query = view->query;
    g_autoptr(GPtrArray) problems = query->filter ? problems_in_scope(view->subnet, query->filter)
                                                  : problems_table.collect(view->subnet);
    view_sort(view, problems->pdata, problems->len);
    for (unsigned i = 0; i < problems->len; i++) {
        if (((Problem *)problems->pdata[i])->acked)
            continue;
        const GPtrArray *related = ((Problem *)problems->pdata[i])->related;
        RowKey key = add_problem(view, problems->pdata[i], 0)->key;
        if (!related || !related->len || !view_opens(view, false))
            continue;
        for (unsigned j = 0; j < related->len; j++)
            add_problem(view, related->pdata[j], key)->last = j + 1 == related->len;
    }
}

static uint64_t validity(View *view)
{
    return health_revision(view->subnet);
}

static void explain(View *view, const Row *row, View *details)
{
    const Problem *problem = row->item;

    explain_problem(details, problem);
    if (row->fold) {
        g_autofree char *more =
            g_strdup_printf("%u related, under this row", problem->related->len);
        page_add_text(details, STYLE_DIM, more);
    }
}

static const char *why_empty(View *view)
{
    const Problems *problems = health_problems(view->subnet);

    if (!problems)
        return "Problems are looked for once discovery has ended.";
    if (problems->rows->len)
        return "All problems are acknowledged; `acks` lists them.";
    if (problems->without_rates && subnet_can_send(view->subnet))
        return "No problem so far, but errors are judged only once counters have been read twice.";
    return problems->is_partial ? "No problem has been found, but not everything could be read."
                                : "No problem has been found.";
}

const ViewType problems_view = {
    .name = "problems",
    .title = "Problems",
    .hints = (const Hint[]){{"open", "details"},
                            {"jump", "go to port"},
                            {"toggle", "toggle"},
                            {"ack", "ack"},
                            {"filter", "filter"},
                            {"search", "search"},
                            {0}},
    .table = &problems_table,
    .columns = "severity,node,port,peer,peer_port,text",
    .nested = true,
    .build = build,
    .validity = validity,
    .why_empty = why_empty,
    .explain = explain,
};
