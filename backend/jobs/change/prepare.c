/* Plans a change, re-reads what the plan depends on, and repeats until nothing new turns up. */
#include "backend/jobs/change/change.h"

#include "backend/fabric/error.h"
#include "backend/jobs/change/reread.h"
#include "backend/jobs/change/shared_records.h"

typedef struct {
    Engine *engine;
    const Intent *intent;
    const GArray *reverts;
    Planned *done;
    void *data;
    Reread *reread;
} Preparation;

static void finish(Preparation *job, Plan *plan, GError *error)
{
    job->done(plan, error, job->data);
    engine_allow_stop(job->engine);
    reread_free(job->reread);
    g_free(job);
}

/* As when a host's cable has been moved to a switch since the part was chosen. */
static bool needs_whole_fabric(const Fabric *fabric, const Plan *plan)
{
    FOR_EACH_STEP(plan, step) {
        const Port *port = fabric_port(fabric, step->port);

        if (fabric->status.is_part && edit_cuts(&step->edit) && link_joins_switches(port))
            return true;
    }
    return false;
}

static void plan_again(void *data)
{
    Preparation *job = data;
    const Fabric *fabric = job->engine->fabric;
    GError *error = NULL;
    Plan *plan = job->reverts ? plan_for_reverting(fabric, job->intent->action, job->reverts)
                              : plan_for_intent(fabric, job->intent, &error);
    const PortRecords *records = shared_records_read(job->engine, NULL);

    if (plan && !job->reverts && needs_whole_fabric(fabric, plan)) {
        g_clear_pointer(&plan, plan_free);
        error =
            g_error_new(IBCONSOLE_ERROR, ERROR_REFUSED, "the fabric has just changed; try again");
    }
    if (plan && records && !job->reverts)
        plan_take_over_timed(plan, fabric, records);

    /* A port that is taken over has no link to cut, or keeps it. */
    g_autoptr(Cut) cut = plan ? g_steal_pointer(&plan->cut) : NULL;

    if (plan)
        reread_add_plan(job->reread, plan, cut, NULL);
    if (reread_is_busy(job->reread))
        plan_free(plan);
    else
        finish(job, plan, error);
}

static void reread_named(Preparation *job, PortId id)
{
    Port *port = fabric_port(job->engine->fabric, id);

    if (port->number)
        reread_add_link(job->reread, port);
    else
        reread_add_node(job->reread, port->node);
}

void change_plan(Engine *engine, const Intent *intent, const GArray *reverts, Planned *done,
                 void *data)
{
    Preparation *job = g_new(Preparation, 1);

    *job = (Preparation){engine, intent, reverts, done, data, reread_new(engine, plan_again, job)};
    engine_delay_stop(engine);
    if (!engine->fabric->status.discovered || !engine->fabric->origin) {
        finish(job, NULL,
               g_error_new(IBCONSOLE_ERROR, ERROR_REFUSED,
                           "a change cannot be judged until the whole fabric has been read"));
        return;
    }

    /* Only the records know what was drained. */
    GError *error = NULL;
    if (!shared_records_read(engine, intent->action == ACTION_UNDRAIN ? &error : NULL) && error) {
        finish(job, NULL, g_error_new_literal(IBCONSOLE_ERROR, ERROR_REFUSED, error->message));
        g_error_free(error);
        return;
    }
    if (intent->action == ACTION_UNDRAIN)
        shared_records_recall_drained(engine);
    engine_refresh_local_port(engine);
    for (unsigned i = 0; reverts && i < reverts->len; i++)
        reread_named(job, g_array_index(reverts, PlanStep, i).port);
    for (unsigned i = 0; !reverts && i < intent->ports->len; i++)
        reread_named(job, g_array_index(intent->ports, PortId, i));
    if (!reread_is_busy(job->reread))
        plan_again(job);
}
