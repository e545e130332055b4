#include "backend/fabric/change/plan.h"

#include "backend/fabric/change/plan_text.h"
#include "backend/fabric/port.h"

void plan_free(Plan *plan)
{
    if (!plan)
        return;
    g_array_unref(plan->steps);
    impact_free(plan->impact);
    cut_free(plan->cut);
    g_free(plan);
}

GHashTable *plan_links(const Plan *plan)
{
    GHashTable *cut = g_hash_table_new(NULL, NULL);

    FOR_EACH_STEP(plan, step)
        if (edit_cuts(&step->edit) && step->outcome != OUTCOME_UNCHANGED)
            g_hash_table_add(cut, GUINT_TO_POINTER(step->port));
    return cut;
}

Cut *plan_cut(const Fabric *fabric, const Plan *plan)
{
    return cut_new(fabric, fabric->origin, plan_links(plan));
}

static bool drains(const Plan *plan, const Node *node)
{
    FOR_EACH_STEP(plan, step)
        if (step->disabling.drained == node->guid)
            return true;
    return false;
}

static bool loses_only_drained_switches(const Fabric *fabric, const Plan *plan,
                                        const Impact *impact)
{
    FOR_EACH_ELEMENT(const Loss, loss, impact->lost) {
        const Node *node = fabric_port(fabric, loss->port)->node;

        if (node_is_switch(node) && !drains(plan, node))
            return false;
    }
    return true;
}

bool plan_needs_sm(const Fabric *fabric, const Plan *plan)
{
    FOR_EACH_STEP(plan, step) {
        const Port *port = fabric_port(fabric, step->port);

        if (step->outcome == OUTCOME_PLANNED && edit_cuts(&step->edit) && link_is_active(port) &&
            (step->edit.link == LINK_RETRAIN || plan->is_timed || link_joins_switches(port)))
            return true;
    }
    return false;
}

/* The local port keeps the LID of a dead SM, so ask the SMs themselves. */
static bool has_master_sm(const Fabric *fabric)
{
    FOR_EACH_NODE(fabric, node)
        FOR_EACH_END_PORT(node, port)
            if (node_is_present(node) && port->facts.capabilities & CAPABILITY_IS_SM &&
                port->facts.sm_state == SM_MASTER)
                return true;
    return false;
}

Impact *plan_assess(const Fabric *fabric, const Plan *plan, const Cut *cut)
{
    Impact *impact = impact_new(fabric, cut);

    if (plan_needs_sm(fabric, plan) && !has_master_sm(fabric))
        impact->hazards |= HAZARD_NO_SM;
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

void step_conclude_enabled(PlanStep *step, const PortFacts *facts)
{
    g_autofree char *state = link_state_text(facts);

    if (!port_is_up(&(Port){.facts = *facts}))
        step_conclude(step, OUTCOME_UNCHANGED,
                      "enabled already, but the link is still down (%s): " WHY_NO_LINK, state);
    else if (facts->state != STATE_ACTIVE)
        step_conclude(step, OUTCOME_UNCHANGED, "enabled already, but %s, waiting for the SM",
                      state);
    else
        step_conclude(step, OUTCOME_UNCHANGED, "enabled already");
    if (facts->state != STATE_ACTIVE)
        step->severity = SEVERITY_WARNING;
}
