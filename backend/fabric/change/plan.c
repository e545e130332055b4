#include "backend/fabric/change/plan.h"

void plan_free(Plan *plan)
{
    if (!plan)
        return;
    g_array_unref(plan->steps);
    impact_free(plan->impact);
    g_free(plan);
}

GHashTable *plan_links(const Plan *plan)
{
    GHashTable *cut = g_hash_table_new(NULL, NULL);

    FOR_EACH_STEP(plan, step) {
        if (edit_cuts(&step->edit) && step->outcome != OUTCOME_UNCHANGED)
            g_hash_table_add(cut, GUINT_TO_POINTER(step->port));
    }
    return cut;
}

Cut *plan_cut(const Fabric *fabric, const Plan *plan)
{
    return cut_new(fabric, fabric->origin, plan_links(plan));
}

static bool drains(const Plan *plan, const Node *node)
{
    FOR_EACH_STEP(plan, step) {
        if (step->hold.drained == node->guid)
            return true;
    }
    return false;
}

static bool loses_only_drained_switches(const Fabric *fabric, const Plan *plan,
                                        const Impact *impact)
{
    for (unsigned i = 0; i < impact->lost->len; i++) {
        const Node *node = fabric_port(fabric, g_array_index(impact->lost, Loss, i).port)->node;

        if (node_is_switch(node) && !drains(plan, node))
            return false;
    }
    return true;
}

Impact *plan_assess(const Fabric *fabric, const Plan *plan, const Cut *cut)
{
    Impact *impact = impact_new(fabric, cut);

    if (!impact->lost->len)
        return impact;
    if (plan->action == ACTION_DRAIN && loses_only_drained_switches(fabric, plan, impact))
        impact->hazards &= ~HAZARD_SWITCH;
    FOR_EACH_STEP(plan, step) {
        const Port *port = fabric_port(fabric, step->port);

        if (step->outcome == OUTCOME_PLANNED && edit_cuts(&step->edit) && port->peer &&
            cut_is_far_end(cut, port))
            impact->hazards |= HAZARD_NO_WAY_BACK;
    }
    return impact;
}

unsigned plan_count(const Plan *plan, Outcome outcome)
{
    unsigned count = 0;

    FOR_EACH_STEP(plan, step)
        count += step->outcome == outcome;
    return count;
}

void step_conclude(PlanStep *step, Outcome outcome, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_vsnprintf(step->note, sizeof step->note, format, arguments);
    va_end(arguments);
    step->outcome = outcome;
    step->severity = outcome > OUTCOME_DONE ? SEVERITY_ERROR : SEVERITY_INFO;
}
