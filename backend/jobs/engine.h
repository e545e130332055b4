/* What a job has to work with. Everything here is for the worker's thread. */
#pragma once

#include "backend/fabric/event.h"
#include "backend/jobs/request.h"
#include "backend/mad/scheduler.h"
#include "backend/settings.h"

struct Engine {
    const Settings *settings;
    Fabric *fabric;
    Device *device;
    Scheduler *scheduler;
    bool stopping;
    struct EngineState *state;
};

/* Hands the request back to the front end. */
void engine_finish(Engine *engine, Request *request);

/* Runs a request as a part of another job. It comes back to `done`, on this thread. */
void engine_start_within(Engine *engine, Request *request, RequestDone *done, void *data);

/* Takes over the event, writes it to the journal and passes it to the front end. */
void engine_emit(Engine *engine, Event *event);

/* The same, and to the system log too. */
void engine_emit_audited(Engine *engine, Event *event);

/* Takes over the error, which is NULL if all went well. */
typedef void Finished(GError *error, void *data);

/* As engine_emit(), and calls `then` when the event is on disk. On an error that may be at once. */
void engine_emit_durably(Engine *engine, Event *event, Finished *then, void *data);

/* Passes the event to the front end only. */
void engine_show(Engine *engine, Event *event);

/* Has `apply` called with the front end's fabric, on its thread, after the changes so far. This is
 * how data that is not in PortFacts or NodeFacts gets there. `apply` takes over `data`. */
void engine_publish(Engine *engine, void (*apply)(Fabric *fabric, void *data), void *data);

/* Reads the local port afresh into the status. False while the adapter is gone. */
bool engine_refresh_local_port(Engine *engine);

/* Rises whenever the process has stood still for seconds, as when it was suspended. */
unsigned engine_pauses(Engine *engine);

/* A one-shot timer. Its handle is good until it fires or is cancelled. NULL may be cancelled. */
typedef struct Timer Timer;
Timer *engine_after(Engine *engine, unsigned delay_ms, void (*fire)(void *data), void *data);
void engine_cancel(Engine *engine, Timer *timer);

/* Runs `work`, which may wait for a lock or a disk, on a thread of its own, and then `done` on the
 * worker's. The worker does not end in between. */
void engine_run_beside(Engine *engine, void (*work)(void *data), void (*done)(void *data),
                       void *data);

/* A job that lives as long as the engine. */
typedef struct {
    void *(*create)(Engine *engine);
    void (*stop)(void *service); /* the worker is about to end; may be NULL */
    void (*destroy)(void *service);
} ServiceType;

/* The one instance, created on first use. */
void *engine_service(Engine *engine, const ServiceType *type);

/* The worker does not end between these two calls, so what lies between must end by itself. */
void engine_delay_stop(Engine *engine);
void engine_allow_stop(Engine *engine);
