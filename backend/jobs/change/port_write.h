/* One step's conversation with its node: read, check who answers, Set once, read back. */
#pragma once

#include "backend/fabric/change/plan.h"
#include "backend/jobs/engine.h"

/* Gives the step its outcome, and then calls `done` from the worker's loop. The step must be in
 * reach. Where it can, it keeps off the links that the plan changes. */
void port_write(Engine *engine, const Plan *plan, PlanStep *step, void (*done)(void *data),
                void *data);
