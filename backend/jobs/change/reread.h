/* Re-reads what a plan's impact depends on. It is enough to check the route that will remain to
 * each end of a cut link: every other node hangs, by uncut links, on such an end or on our port. */
#pragma once

#include "backend/fabric/change/plan.h"
#include "backend/jobs/engine.h"

/* Remembers what it has read, so that a caller can go round until there is nothing new. */
typedef struct Reread Reread;

Reread *reread_new(Engine *engine, void (*done)(void *data), void *data);
void reread_free(Reread *reread);
void reread_forget(Reread *reread);

void reread_add_link(Reread *reread, Port *port);
void reread_add_node(Reread *reread, Node *node);

/* For all steps still to be taken, or for `only` unless that is NULL. */
void reread_add_plan(Reread *reread, const Plan *plan, const Cut *cut, const PlanStep *only);

/* Whether something is being read, in which case `done` will be called. */
bool reread_is_busy(const Reread *reread);
