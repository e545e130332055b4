/* What a change does to the port records. All of it needs the lock on the records. */
#pragma once

#include "backend/jobs/change/requests.h"
#include "backend/jobs/engine.h"
#include "backend/store/port_records.h"

/* Before the first Set: records every step as if it were done, so that a crash loses none. */
void bookkeeping_begin(Engine *engine, Change *change, Finished *then, void *data);

/* After the last: records what was done. Both set `change->until`. */
void bookkeeping_end(Engine *engine, Change *change, Finished *then, void *data);

/* A new record of how to take back the steps that are, or may be, done. */
ChangeRecord *change_to_record(const Fabric *fabric, const Change *change);

/* NULL if there is none. */
ChangeRecord *records_find_change(const PortRecords *records, int64_t time);
ChangeRecord *records_last_change(const PortRecords *records, const char *user);

/* NULL if the change has nothing left to take back at that port. */
const PortRecord *change_record_at(const ChangeRecord *change, const Fabric *fabric, PortId port);

/* Whether the step finds its port disabled, and only gives it a new reason. */
bool step_gives_reason(const Change *change, const PlanStep *step);

/* Whether it is timed, and nobody is going to revert it. */
bool change_is_overdue(const ChangeRecord *change);

/* Appends the line "disable of leaf05 [3] by alice, due back at 12:05:31". */
void change_describe(const Fabric *fabric, const ChangeRecord *change, GString *text);

/* Files the event under the change's first port. */
void event_set_change(Event *event, const Fabric *fabric, const ChangeRecord *change);

/* Where the records cannot be written, as on a full disk, an empty file of this name says that the
 * port was enabled on purpose. */
char *enabled_mark_path(Engine *engine, const Port *port, const DisableRecord *record);
void mark_enabled_ports(Engine *engine, const Plan *plan);
