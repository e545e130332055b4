/* What the views that list ports share. */
#include "backend/fabric/find.h"
#include "backend/subnet/health.h"
#include "tui/views/types.h"

uint64_t fabric_freshness(View *view)
{
    const Fabric *fabric = view->subnet->fabric;
    bool by_counters = view->filter_text || view->query->sort;

    return fabric->revision + health_revision(view->subnet) +
           (by_counters ? traffic_freshness(view) : 0);
}

Tone tone_of_trouble(Severity severity)
{
    static const Tone tones[] = {TONE_DIM, TONE_WARNING, TONE_ERROR};

    return tones[severity];
}

const Problem *port_problem(Subnet *subnet, const Port *port)
{
    const Problems *problems = port ? health_problems(subnet) : NULL;

    return problems ? problems_at_port(problems, port) : NULL;
}

const Problem *row_problem(View *view, const Row *row)
{
    const Port *port = fabric_port(view->subnet->fabric, row->port);

    if (port && (row->item == port || row->item == port->node))
        return port_problem(view->subnet, port);
    return view->type->problem ? view->type->problem(view, row->item) : NULL;
}

Style problem_style(const Problem *problem)
{
    return problem ? style_of_tone(tone_of_trouble(problem->severity)) : STYLE_PLAIN;
}

static const char *problem_words(const Problem *problem)
{
    /* Beside a host, "node gone" would be taken for all of it. */
    if (problem->kind == PROBLEM_NODE_GONE && problem->at.node && !node_is_switch(problem->at.node))
        return "adapter gone";
    return problem->kind == PROBLEM_HIGH_BER ? "high BER" : problem_kinds[problem->kind].name;
}

const char *problem_note(Cell *cell, const Problem *problem)
{
    if (!problem)
        return "";
    cell_printf(cell, "%s", problem_words(problem));
    cell->tone = tone_of_trouble(problem->severity);
    return g_strdelimit(cell->buffer, "_", ' ');
}

bool view_admits_port(View *view, const Port *port)
{
    return (!view->trouble_only || port_problem(view->subnet, port)) && view_admits(view, port);
}

bool view_admits_whole(View *view, const Node *node)
{
    return !view->query->filter &&
           (!view->trouble_only || port_problem(view->subnet, &node->ports[0]));
}

bool view_admits_node(View *view, const Node *node)
{
    if (node->facts.presence == NODE_DISMISSED)
        return false;
    if (view_admits_whole(view, node))
        return true;
    FOR_EACH_PORT(node, port)
        if (port_is_known(port) && view_admits_port(view, port))
            return true;
    return false;
}
