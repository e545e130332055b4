/* This subnet's port records, which several processes share, and their copy in
 * Fabric.disable_records. */
#pragma once

#include "backend/jobs/engine.h"
#include "backend/store/port_records.h"

/* The records as the file has them now; good until control returns to the worker's loop. */
PortRecords *shared_records_read(Engine *engine, GError **error);

/* Whether the last read found a file. */
bool shared_records_is_stored(Engine *engine);

/* How long to wait for a lock that another change has. */
typedef enum { LOCK_IF_FREE, LOCK_UNLESS_STOPPING, LOCK_PATIENTLY } LockWait;

/* One lock covers the records and the changes themselves, so that each change is judged with all
 * earlier ones in place. If `then` gets no error, the lock is held and
 * shared_records_read() will not fail. It may be called at once. */
void shared_records_lock(Engine *engine, LockWait wait, Finished *then, void *data);
void shared_records_unlock(Engine *engine);

/* Whether such an error means that another change has the lock, rather than trouble with a file. */
bool shared_records_is_busy(const GError *error);

/* Stores what was done to the records under the lock, and calls `then` when it is on disk. Readers
 * get the file's records meanwhile, since the edits are forgotten if it fails. */
void shared_records_save(Engine *engine, Finished *then, void *data);
bool shared_records_is_saving(Engine *engine);

RecordedPort port_to_record(const Port *port);

/* NULL if the fabric has no such port. */
Port *recorded_port(const Fabric *fabric, const RecordedPort *recorded);

/* Adds the switches that have drained ports, as gone, where they are missing. */
void shared_records_recall_drained(Engine *engine);

/* Appends a PlanStep to take back each port of a change. Missing nodes are added as gone. */
void shared_records_add_reverts(Engine *engine, const ChangeRecord *change, GArray *steps);
