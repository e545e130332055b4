#include "backend/jobs/engine_loop.h"

/* After a longer stop the fabric may be different, so a change reads it again before its Set. */
#define PAUSE (2 * G_TIME_SPAN_SECOND)

struct Timer {
    int64_t due;
    void (*fire)(void *data);
    void *data;
    GSequenceIter *place;
};

typedef struct {
    const ServiceType *type;
    void *instance;
} Service;

struct EngineState {
    GSequence *timers;
    GArray *services;
    GHashTable *open_requests;
    GQueue updates;
    unsigned stop_delays, pauses;
    int64_t awake_at;
};

void request_free(Request *request)
{
    if (request->clear)
        request->clear(request);
    g_clear_error(&request->error);
    g_free(request);
}

Engine *engine_new(const Settings *settings, Fabric *fabric, GError **error)
{
    Device *device = device_open(settings->adapter, settings->adapter_port, error);

    if (!device)
        return NULL;

    struct EngineState *state = g_new0(struct EngineState, 1);
    state->timers = g_sequence_new(g_free);
    state->services = g_array_new(FALSE, FALSE, sizeof(Service));
    state->open_requests = g_hash_table_new_full(NULL, NULL, (GDestroyNotify)request_free, NULL);

    const LocalPort *port = device_port(device);
    g_strlcpy(fabric->status.adapter, port->adapter, sizeof fabric->status.adapter);
    fabric->status.adapter_port = port->number;
    fabric->status.port_guid = port->guid;
    fabric->status.sm_lid = port->sm_lid;
    fabric->status.connected = true;

    Engine *engine = g_new(Engine, 1);
    *engine =
        (Engine){settings, fabric, device,
                 scheduler_new(device, settings->window, settings->timeout_ms), .state = state};
    return engine;
}

void engine_free(Engine *engine)
{
    struct EngineState *state = engine->state;

    for (unsigned i = state->services->len; i-- > 0;) {
        Service service = g_array_index(state->services, Service, i);
        service.type->destroy(service.instance);
    }
    g_array_unref(state->services);
    g_hash_table_unref(state->open_requests);
    g_sequence_free(state->timers);
    scheduler_free(engine->scheduler);
    device_close(engine->device);
    g_free(state);
    g_free(engine);
}

static void post(Engine *engine, Update update)
{
    Update *copy = g_new(Update, 1);

    *copy = update;
    g_queue_push_tail(&engine->state->updates, copy);
}

GQueue *engine_updates(Engine *engine)
{
    return &engine->state->updates;
}

void engine_start(Engine *engine, Request *request)
{
    g_hash_table_add(engine->state->open_requests, request);
    request->start(engine, request);
}

void engine_start_within(Engine *engine, Request *request, RequestDone *done, void *data)
{
    request->done = done;
    request->done_data = data;
    request->within = engine;
    engine_start(engine, request);
}

static void return_to_job(void *data)
{
    Request *request = data;

    request->done(request, request->done_data);
    g_hash_table_remove(request->within->state->open_requests, request);
}

void engine_finish(Engine *engine, Request *request)
{
    if (request->within) {
        engine_after(engine, 0, return_to_job, request);
        return;
    }
    g_hash_table_steal(engine->state->open_requests, request);
    post(engine, (Update){.request = request});
}

void engine_show(Engine *engine, Event *event)
{
    post(engine, (Update){.event = event});
}

void engine_publish(Engine *engine, void (*apply)(Fabric *fabric, void *data), void *data)
{
    post(engine, (Update){.apply = apply, .data = data});
}

bool engine_refresh_local_port(Engine *engine)
{
    FabricStatus *status = &engine->fabric->status;
    const LocalPort *port = device_port(engine->device);
    bool has_adapter = device_refresh(engine->device);

    g_strlcpy(status->adapter, port->adapter, sizeof status->adapter);
    status->connected = has_adapter && (port->state > STATE_DOWN || port->number == 0);
    status->sm_lid = status->connected ? port->sm_lid : 0;
    return has_adapter;
}

unsigned engine_pauses(Engine *engine)
{
    struct EngineState *state = engine->state;
    int64_t now = g_get_monotonic_time();

    state->pauses += now - state->awake_at > PAUSE;
    state->awake_at = now;
    return state->pauses;
}

static int by_due_time(const void *a, const void *b, void *unused)
{
    int64_t first = ((const Timer *)a)->due, second = ((const Timer *)b)->due;

    return (first > second) - (first < second);
}

Timer *engine_after(Engine *engine, unsigned delay_ms, void (*fire)(void *data), void *data)
{
    Timer *timer = g_new(Timer, 1);

    *timer = (Timer){g_get_monotonic_time() + delay_ms * G_TIME_SPAN_MILLISECOND, fire, data};
    timer->place = g_sequence_insert_sorted(engine->state->timers, timer, by_due_time, NULL);
    return timer;
}

void engine_cancel(Engine *engine, Timer *timer)
{
    if (timer)
        g_sequence_remove(timer->place);
}

static Timer *first_timer(const Engine *engine)
{
    GSequenceIter *first = g_sequence_get_begin_iter(engine->state->timers);

    return g_sequence_iter_is_end(first) ? NULL : g_sequence_get(first);
}

void engine_run(Engine *engine, int timeout_ms, int wake_fd)
{
    Timer *timer = first_timer(engine);

    if (timer) {
        int64_t due_in_ms = (timer->due - g_get_monotonic_time() + 999) / 1000;
        timeout_ms = (int)CLAMP(due_in_ms, 0, timeout_ms);
    }
    engine_pauses(engine);
    scheduler_run(engine->scheduler, timeout_ms, wake_fd);

    int64_t now = g_get_monotonic_time();
    while ((timer = first_timer(engine)) && timer->due <= now) {
        Timer due = *timer;

        engine_cancel(engine, timer);
        due.fire(due.data);
    }
}

void *engine_service(Engine *engine, const ServiceType *type)
{
    GArray *services = engine->state->services;

    for (unsigned i = 0; i < services->len; i++)
        if (g_array_index(services, Service, i).type == type)
            return g_array_index(services, Service, i).instance;

    Service service = {type, type->create(engine)};
    g_array_append_val(services, service);
    return service.instance;
}

void engine_stop(Engine *engine)
{
    engine->stopping = true;
    for (unsigned i = 0; i < engine->state->services->len; i++) {
        Service service = g_array_index(engine->state->services, Service, i);

        if (service.type->stop)
            service.type->stop(service.instance);
    }
}

void engine_delay_stop(Engine *engine)
{
    engine->state->stop_delays++;
}

void engine_allow_stop(Engine *engine)
{
    engine->state->stop_delays--;
}

bool engine_stop_is_delayed(const Engine *engine)
{
    return engine->state->stop_delays > 0;
}
