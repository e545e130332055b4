/* The two halves of a port change, for an operator's requests and timed reverts alike. */
#pragma once

#include "backend/fabric/change/plan.h"
#include "backend/jobs/change/requests.h"
#include "backend/jobs/engine.h"
#include "backend/store/port_records.h"

/* Takes over whichever of the two it is given. */
typedef void Planned(Plan *plan, GError *error, void *data);

/* `reverts` has the PlanSteps of an undo or restore, else NULL. Both are borrowed till `done`. */
void change_plan(Engine *engine, const Intent *intent, const GArray *reverts, Planned *done,
                 void *data);

/* Carries out the plan, for as long as that is no worse than its impact says. The change is
 * borrowed until `done`. */
void change_apply(Engine *engine, Change *change, Finished *done, void *data);

/* For a change that has just been made. Takes over `before`, which is what was in reach then. */
void timed_add(Engine *engine, const Change *change, Reach *before);

/* If a timed change has already disabled or enabled the port, doing so again is still a change: it
 * needs confirming, and replaces the timed one. The same for a speed or width fails. */
void plan_take_over_timed(Plan *plan, const Fabric *fabric, const PortRecords *records);

/* Needs the lock. Drops the steps that would undo what somebody has done since the plan was made.
 * For a revert, checks again the ports that seemed to need no change. */
void plan_drop_overtaken(Plan *plan, const Fabric *fabric, const PortRecords *records);

/* Gives the step its outcome, and then calls `done` from the worker's loop. The step must be in
 * reach. Its route avoids the cut's links if it can. If the process was suspended since
 * engine_pauses() gave `pauses`, nothing is sent and the step stays planned. */
void port_write(Engine *engine, const Cut *cut, PlanStep *step, unsigned pauses,
                void (*done)(void *data), void *data);

/* Whether the step's outcome is final only after settle_links(). */
bool step_must_settle(const PlanStep *step);

/* How long a link may take to train and be configured by the SM, in microseconds. */
int64_t settle_timeout(const Engine *engine);

/* Gives up at `deadline` (monotonic) unless that is 0, or when the worker is stopping. */
void settle_links(Engine *engine, Plan *plan, int64_t deadline, void (*done)(void *data),
                  void *data);
