/* Compares the port records with the fabric. Logs a disabled port that has come back by itself, and
 * a timed change that nobody is going to revert. */
#include "backend/jobs/change/record_monitor.h"

#include "backend/fabric/change/plan_text.h"
#include "backend/fabric/names.h"
#include "backend/jobs/change/bookkeeping.h"
#include "backend/jobs/change/shared_records.h"
#include "backend/jobs/explore/survey.h"
#include "backend/jobs/store_writer.h"

#include <unistd.h>

#define ROUND_INTERVAL_MS 500
#define PAUSE_AFTER_FAILURE_MS 60000

typedef struct {
    Engine *engine;
    GPtrArray *requests;       /* answered at the end of the round */
    GPtrArray *events, *marks; /* to log and to remove, once the records are saved */
    Timer *timer;
    bool busy;
} RecordMonitor;

static void begin_round(void *data);

static void *record_monitor_create(Engine *engine)
{
    RecordMonitor *monitor = g_new(RecordMonitor, 1);

    *monitor = (RecordMonitor){engine, g_ptr_array_new(),
                               g_ptr_array_new_with_free_func((GDestroyNotify)event_free),
                               g_ptr_array_new_with_free_func(g_free)};
    return monitor;
}

static void record_monitor_destroy(void *service)
{
    RecordMonitor *monitor = service;

    g_ptr_array_unref(monitor->requests);
    g_ptr_array_unref(monitor->events);
    g_ptr_array_unref(monitor->marks);
    g_free(monitor);
}

static Port *port_if_enabled(const Fabric *fabric, const PortRecord *record)
{
    Port *port = recorded_port(fabric, &record->port);

    return port && port->facts.phys != PHYS_DISABLED && port->facts.phys != PHYS_UNKNOWN ? port
                                                                                         : NULL;
}

static bool has_news(const Fabric *fabric, const PortRecords *records)
{
    FOR_EACH_ELEMENT(PortRecord, record, records->disabled)
        if (port_if_enabled(fabric, record))
            return true;
    FOR_EACH(const ChangeRecord, change, records->changes)
        if (!change->reported && change_is_overdue(change))
            return true;
    return false;
}

bool records_have_news(const Fabric *fabric, const char *folder)
{
    g_autofree char *path = g_build_filename(folder, "ports.json", NULL);
    g_autoptr(PortRecords) records = port_records_read(path, NULL);

    for (unsigned i = 0; records && i < records->changes->len; i++)
        if (change_is_overdue(records->changes->pdata[i]))
            return true;
    return records && has_news(fabric, records);
}

static void answer(void *request, void *engine)
{
    RecordsRequest *records_request = request;
    const PortRecords *records = shared_records_read(engine, &records_request->request.error);
    GString *text = g_string_new(NULL);

    for (unsigned i = 0; records && i < records->changes->len; i++)
        if (change_is_overdue(records->changes->pdata[i]))
            change_describe(((Engine *)engine)->fabric, records->changes->pdata[i], text);
    records_request->text = g_string_free(text, !text->len);
    engine_finish(engine, request);
}

static void end_round(RecordMonitor *monitor, unsigned pause_ms)
{
    g_ptr_array_foreach(monitor->requests, answer, monitor->engine);
    g_ptr_array_set_size(monitor->requests, 0);
    monitor->busy = false;
    if (!monitor->engine->stopping && !monitor->engine->fabric->status.is_part)
        monitor->timer = engine_after(monitor->engine, pause_ms, begin_round, monitor);
    engine_allow_stop(monitor->engine);
}

static Event *returned_event(const Port *port, const DisableRecord *disabling)
{
    g_autofree char *record_text = disable_record_text(disabling);
    Event *event = event_new(SEVERITY_WARNING, SOURCE_POLL, EVENT_PORT_RETURNED,
                             "%s came back by itself (a reboot, or another tool): it was %s",
                             port_label(port).text, record_text);

    event_set_port(event, port);
    event->reason = *disabling->reason ? g_strdup(disabling->reason) : NULL;
    return event;
}

static Event *overdue_event(const Fabric *fabric, const ChangeRecord *change)
{
    g_autoptr(GString) what = g_string_new(NULL);

    change_describe(fabric, change, what);

    Event *event = event_new(SEVERITY_WARNING, SOURCE_POLL, EVENT_CHANGE_OVERDUE,
                             "overdue: %s; `restore` reverts it", g_strchomp(what->str));
    event_set_change(event, fabric, change);
    return event;
}

static void collect_news(Engine *engine, PortRecords *records, GPtrArray *events, GPtrArray *marks)
{
    const Fabric *fabric = engine->fabric;

    for (unsigned i = records->disabled->len; i-- > 0;) {
        const PortRecord *record = &g_array_index(records->disabled, PortRecord, i);
        const Port *port = port_if_enabled(fabric, record);
        g_autofree char *mark = port ? enabled_mark_path(engine, port, &record->disabling) : NULL;

        if (mark && g_file_test(mark, G_FILE_TEST_EXISTS)) {
            g_ptr_array_add(marks, g_steal_pointer(&mark));
        } else if (port && record->confirmed) {
            g_ptr_array_add(events, returned_event(port, &record->disabling));
            g_array_append_val(records->returned, *record);
        }
        if (port)
            g_array_remove_index(records->disabled, i);
    }
    FOR_EACH(ChangeRecord, change, records->changes) {
        if (!change->reported && change_is_overdue(change)) {
            change->reported = true;
            g_ptr_array_add(events, overdue_event(fabric, change));
        }
    }
}

static void saved(GError *error, void *data)
{
    RecordMonitor *monitor = data;

    if (!error) {
        FOR_EACH(const Event, event, monitor->events)
            engine_emit_audited(monitor->engine, event_copy(event));
        FOR_EACH(const char, mark, monitor->marks)
            unlink(mark);
    }
    g_ptr_array_set_size(monitor->events, 0);
    g_ptr_array_set_size(monitor->marks, 0);
    shared_records_unlock(monitor->engine);
    end_round(monitor, error ? PAUSE_AFTER_FAILURE_MS : ROUND_INTERVAL_MS);
    g_clear_error(&error);
}

/* Update the records first, so that only one of several consoles logs the event. */
static void surveyed(void *data)
{
    RecordMonitor *monitor = data;
    PortRecords *records = shared_records_read(monitor->engine, NULL);

    if (!has_news(monitor->engine->fabric, records))
        return saved(NULL, monitor);
    collect_news(monitor->engine, records, monitor->events, monitor->marks);
    shared_records_save(monitor->engine, saved, monitor);
}

/* With the lock no change is in progress, but our own data may be stale, so read the ports
 * again. */
static void locked(GError *error, void *data)
{
    RecordMonitor *monitor = data;

    if (error) {
        g_error_free(error);
        end_round(monitor, ROUND_INTERVAL_MS);
        return;
    }

    const PortRecords *records = shared_records_read(monitor->engine, NULL);
    Survey *survey = survey_new(monitor->engine, PRIORITY_FOLLOW_UP, 0, surveyed, monitor);
    FOR_EACH_ELEMENT(PortRecord, record, records->disabled) {
        Port *port = port_if_enabled(monitor->engine->fabric, record);

        if (port)
            survey_add_port(survey, port);
    }
}

static void begin_round(void *data)
{
    RecordMonitor *monitor = data;
    const PortRecords *records = shared_records_read(monitor->engine, NULL);

    monitor->timer = NULL;
    monitor->busy = true;
    engine_delay_stop(monitor->engine);
    if (records && !monitor->engine->fabric->status.is_part &&
        has_news(monitor->engine->fabric, records))
        shared_records_lock(monitor->engine, LOCK_IF_FREE, locked, monitor);
    else
        end_round(monitor, ROUND_INTERVAL_MS);
}

static void start(Engine *engine, Request *request)
{
    static const ServiceType type = {.create = record_monitor_create,
                                     .destroy = record_monitor_destroy};

    /* Without a state folder there are no records. Only a change reports that as an error. */
    if (!engine_state_dir(engine, NULL)) {
        engine_finish(engine, request);
        return;
    }

    RecordMonitor *monitor = engine_service(engine, &type);
    g_ptr_array_add(monitor->requests, request);
    engine_cancel(engine, monitor->timer);
    if (!monitor->busy)
        begin_round(monitor);
}

static void clear(Request *request)
{
    g_free(((RecordsRequest *)request)->text);
}

Request *records_request_new(void)
{
    RecordsRequest *request = g_new(RecordsRequest, 1);

    *request = (RecordsRequest){{start, clear}};
    return &request->request;
}
