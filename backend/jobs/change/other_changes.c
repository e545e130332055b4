#include "backend/jobs/change/other_changes.h"

#include "backend/jobs/change/bookkeeping.h"
#include "backend/jobs/change/ledger.h"

/* NULL if the change has nothing left to take back at that port. */
static const PortRecord *record_at(const ChangeRecord *change, const Fabric *fabric, PortId port)
{
    FOR_EACH_RECORD(change->ports, record) {
        if (port && port_id(recorded_port(fabric, &record->port)) == port)
            return record;
    }
    return NULL;
}

static void take_over(PlanStep *step, const Fabric *fabric, const ChangeRecord *timed)
{
    const PortRecord *record = record_at(timed, fabric, step->port);

    /* A timed enable keeps the link up only for a time, whichever end it was made at. */
    if (!record && step->edit.link == LINK_ENABLE)
        record = record_at(timed, fabric, step->peer);
    if (!record || record->undo.link != step->undo.link)
        return;
    step->named = port_id(recorded_port(fabric, &record->port));
    step->takes_over = true;
    step->outcome = OUTCOME_PLANNED;
    *step->note = '\0';
}

void plan_take_over_timed(Plan *plan, const Fabric *fabric, const PortRecords *records)
{
    for (unsigned i = 0; i < records->changes->len; i++) {
        const ChangeRecord *change = records->changes->pdata[i];

        FOR_EACH_STEP(plan, step) {
            if (change->until && step->outcome == OUTCOME_UNCHANGED && edit_switches(&step->edit))
                take_over(step, fabric, change);
        }
    }
}

static bool is_still_to_revert(const Plan *plan, const PlanStep *step, const Fabric *fabric,
                               const PortRecords *records)
{
    const ChangeRecord *change = records_find_change(records, step->reverts);

    return change && (change->until || plan->action == ACTION_UNDO) &&
           record_at(change, fabric, step->named);
}

void plan_drop_overtaken(Plan *plan, const Fabric *fabric, const PortRecords *records)
{
    FOR_EACH_STEP(plan, step) {
        const Hold *hold = g_hash_table_lookup(fabric->holds, GUINT_TO_POINTER(step->port));

        if (step->edit.link == LINK_ENABLE && hold && hold->time > plan->time)
            step_conclude(step, OUTCOME_NOT_DONE, "nothing was sent: %s has disabled it meanwhile",
                          hold->user);
        else if (step->reverts && !is_still_to_revert(plan, step, fabric, records))
            step_conclude(step, OUTCOME_NOT_DONE,
                          "nothing was sent: it has been kept or changed again meanwhile");
    }
}
