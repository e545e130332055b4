#include "backend/jobs/store_writer.h"

#include "backend/fabric/error.h"
#include "backend/jobs/explore/survey.h"
#include "backend/jobs/patrol.h"
#include "backend/jobs/store_reread.h"
#include "backend/jobs/store_task.h"
#include "backend/jobs/watch.h"
#include "backend/jobs/watch_events.h"
#include "backend/store/fabric_name.h"
#include "backend/store/state.h"

#include <unistd.h>

#define CHECK_MS 200
/* A fabric that is discovered sooner has a small store. */
#define READ_AHEAD_MS 100
#define REREAD_AFTER G_TIME_SPAN_SECOND
/* How far the end of a watcher's look may lag. A run that does not watch makes a new look after as
 * long. */
#define LONGEST_SILENCE (10 * G_TIME_SPAN_SECOND)
/* On a fabric that never stops changing, the picture is saved all the same. */
#define LONGEST_WAIT (10 * G_TIME_SPAN_SECOND)

typedef struct {
    Engine *engine;
    char *folder;
    GError *no_folder; /* why there is none */
    bool is_started, is_busy, is_rereading;
    bool needs_remembered; /* the first write is still to come, and starts from a fresh reading */
    StoreTask task, ahead; /* the second is what was read during discovery */
    GQueue requests;       /* StoreRequest */
    char *last_failure;

    uint64_t saved_touches, sent_touches;
    int64_t known_row;
    int64_t sent_at, waiting_since; /* monotonic */
    GPtrArray *links;               /* Port: those of a part that are still to be written */
    bool saves_records;             /* so are its records */

    /* Times are Unix microseconds. */
    Look look, closing;
    int64_t read_since, awake_at, gap_ended;
    bool has_told_start, has_read_unwatched;
    int watch_lock;

    void (*done)(void *data);
    void *data;
} StoreWriter;

static void report(StoreWriter *writer, const StoreTask *task)
{
    const char *failure = task->error && !task->damage ? task->error->message : NULL;

    if (task->damage)
        engine_emit(writer->engine,
                    event_new(SEVERITY_WARNING, SOURCE_CONSOLE, EVENT_STORE, "%s", task->damage));
    if (failure && g_strcmp0(failure, writer->last_failure))
        engine_show(writer->engine,
                    event_new(SEVERITY_WARNING, SOURCE_CONSOLE, EVENT_STORE,
                              "the fabric is not being remembered, so a node that goes may not be "
                              "missed: %s",
                              failure));
    /* That it can be read does not show that it can be written. */
    if (!failure && task->request && !task->request->writes && !task->update)
        return;
    g_free(writer->last_failure);
    writer->last_failure = g_strdup(failure);
}

static void run_task(void *writer)
{
    store_task_run(&((StoreWriter *)writer)->task);
}

static void start_task(StoreWriter *writer, StoreTask task, void (*done)(void *writer))
{
    writer->task = task;
    writer->is_busy = true;
    engine_run_beside(writer->engine, run_task, done, writer);
}

/* With our own link down we see no nodes, which must not be stored as their loss. */
static bool sees_subnet(const Fabric *fabric)
{
    return fabric->status.connected && fabric->origin &&
           (fabric->origin->peer || node_is_switch(fabric->origin->node));
}

static bool is_watching(const StoreWriter *writer)
{
    return watch_is_started(writer->engine) && !writer->engine->fabric->status.is_part;
}

/* After a gap, the picture is not true until the patrol has been round. */
static bool has_true_picture(const StoreWriter *writer)
{
    const Engine *engine = writer->engine;

    return !writer->gap_ended || !engine->settings->patrol_rate ||
           engine->fabric->status.fresh_since >= writer->gap_ended / G_USEC_PER_SEC;
}

/* A watcher's look ends where it was suspended or lost its link. */
static void note_gap(StoreWriter *writer)
{
    int64_t now = g_get_real_time(), awake_at = writer->awake_at;

    writer->awake_at = now;
    if (!is_watching(writer) ||
        (sees_subnet(writer->engine->fabric) && now - awake_at <= LONGEST_PAUSE)) {
        writer->gap_ended = MIN(writer->gap_ended, now);
        return;
    }
    if (writer->look.row && has_true_picture(writer))
        writer->closing = (Look){writer->look.row, writer->look.began, awake_at};
    writer->look = (Look){0};
    writer->gap_ended = now;
    if (sees_subnet(writer->engine->fabric))
        patrol_hasten(writer->engine);
}

static void on_written(void *data);

static void write_out(StoreWriter *writer, StoreUpdate *update, bool is_whole)
{
    const Fabric *fabric = writer->engine->fabric;
    int64_t now = g_get_monotonic_time();
    bool goes_on = is_watching(writer) ? has_true_picture(writer) && !writer->gap_ended
                                       : now - writer->sent_at < LONGEST_SILENCE;
    StoreTask task = {.folder = g_strdup(writer->folder),
                      .closing = writer->closing,
                      .request = g_queue_pop_head(&writer->requests),
                      .update = update,
                      .is_whole = is_whole,
                      .is_part = fabric->status.is_part,
                      .is_watched = is_watching(writer),
                      .history_days = writer->engine->settings->history_days,
                      .history_megabytes = writer->engine->settings->history_megabytes,
                      .made_at = g_get_real_time(),
                      .look = goes_on ? writer->look : (Look){0},
                      .known_row = writer->known_row,
                      .watch_lock = writer->has_read_unwatched ? NULL : &writer->watch_lock};

    writer->closing = (Look){0};
    writer->waiting_since = 0;
    if (update) {
        writer->sent_touches = fabric->touches;
        writer->sent_at = now;
        if (has_true_picture(writer))
            writer->gap_ended = 0;
    }
    start_task(writer, task, on_written);
}

static bool picture_is_due(const StoreWriter *writer)
{
    const StoreRequest *request = writer->requests.head ? writer->requests.head->data : NULL;
    bool is_overdue = g_get_monotonic_time() - writer->sent_at > LONGEST_SILENCE;

    if (writer->last_failure)
        return is_overdue;
    if (writer->saved_touches != writer->engine->fabric->touches)
        return true;
    if (!is_watching(writer))
        return request && request->writes && !is_overdue;
    return has_true_picture(writer) &&
           (is_overdue || writer->gap_ended || (request && request->writes));
}

/* Half of a change, such as a dead switch whose hosts are still there, is a state that never was.
 */
static bool must_wait(StoreWriter *writer)
{
    int64_t now = g_get_monotonic_time();

    if (!writer->is_rereading && !explorer_is_amid_change(writer->engine))
        return false;
    if (!writer->waiting_since)
        writer->waiting_since = now;
    return writer->is_rereading || now - writer->waiting_since < LONGEST_WAIT;
}

static void refuse(StoreWriter *writer, const char *why)
{
    Request *request = g_queue_pop_head(&writer->requests);

    error_set(&request->error, ERROR_INPUT, "%s", why);
    engine_finish(writer->engine, request);
}

static void take_folder(StoreWriter *writer, char *folder)
{
    FabricStatus *status = &writer->engine->fabric->status;

    g_free(writer->folder);
    writer->folder = folder;
    g_strlcpy(status->folder, folder ? strrchr(folder, '/') + 1 : "", sizeof status->folder);
}

static void find_folder(StoreWriter *writer);

static bool may_read_again(const StoreWriter *writer)
{
    return g_get_monotonic_time() - writer->sent_at >= REREAD_AFTER;
}

static void go_on(StoreWriter *writer, bool is_forced)
{
    const Fabric *fabric = writer->engine->fabric;
    bool is_stopping = writer->engine->stopping;
    StoreUpdate *update = NULL;

    note_gap(writer);
    if (writer->is_busy)
        return;
    while (writer->requests.head && !writer->folder)
        refuse(writer, writer->no_folder->message);
    if (!writer->folder)
        return;
    if (fabric->status.is_part) {
        if (writer->links->len && sees_subnet(fabric))
            update = store_update_links(fabric, writer->links);
        else if (writer->saves_records)
            update = store_update_records(fabric);
        writer->saves_records = false;
        g_ptr_array_set_size(writer->links, 0);
    } else if (sees_subnet(fabric) && (is_forced || picture_is_due(writer))) {
        bool waits = must_wait(writer);

        if (waits && !is_stopping)
            return;
        if (writer->needs_remembered && !is_stopping && may_read_again(writer))
            return find_folder(writer);
        if (!waits && !writer->needs_remembered)
            update = store_update_since(fabric, writer->saved_touches);
    }
    while (!update && writer->last_failure && writer->requests.head &&
           ((StoreRequest *)writer->requests.head->data)->writes)
        refuse(writer, writer->last_failure);
    if (update || writer->requests.head || writer->closing.row)
        write_out(writer, update, !writer->saved_touches && !fabric->status.is_part);
}

static void on_reread(void *data)
{
    ((StoreWriter *)data)->is_rereading = false;
    go_on(data, false);
}

static void tell_start(StoreWriter *writer, const Unwatched *unwatched)
{
    if (is_watching(writer) && !writer->has_told_start)
        watch_events_start(writer->engine, unwatched);
    writer->has_told_start |= is_watching(writer);
}

static void take_written_picture(StoreWriter *writer, StoreTask *task)
{
    if (task->is_stale) {
        writer->needs_remembered = !writer->saved_touches;
    } else {
        writer->saved_touches = writer->sent_touches;
        if (task->made_at >= writer->gap_ended)
            writer->look = task->look;
        writer->has_read_unwatched |= task->unwatched != NULL;
        tell_start(writer, task->unwatched);
    }
    writer->known_row = task->known_row;
    /* If we are stopping, it is for the others to say how things stand. */
    writer->is_rereading = task->changed && task->changed->len;
    if (writer->is_rereading && !writer->engine->stopping)
        store_reread(writer->engine, g_steal_pointer(&task->changed), on_reread, writer);
}

static void on_written(void *data)
{
    StoreWriter *writer = data;
    StoreTask *task = &writer->task;

    note_gap(writer);
    report(writer, task);
    if (task->damage || (task->update && !task->is_whole && !task->error))
        writer->saved_touches = 0;
    else if (task->update && !task->error)
        take_written_picture(writer, task);
    if (task->error)
        tell_start(writer, NULL);
    if (task->request && task->error && !task->request->request.error)
        task->request->request.error = g_error_copy(task->error);
    for (unsigned i = 0; task->request && !task->error && i < task->events->len; i++) {
        if (task->request->complete_event)
            task->request->complete_event(task->events->pdata[i], writer->engine->fabric);
        engine_emit(writer->engine, g_steal_pointer(&task->events->pdata[i]));
    }
    if (task->request)
        engine_finish(writer->engine, &task->request->request);

    bool is_finishing = writer->engine->stopping && !task->error && !task->is_part;
    store_task_clear(task);
    writer->is_busy = false;
    if (is_finishing || writer->requests.head || writer->links->len)
        go_on(writer, false);
}

static void on_read(void *data)
{
    StoreWriter *writer = data;
    Fabric *fabric = writer->engine->fabric;
    StoreTask task = writer->task;

    writer->task = (StoreTask){0};
    take_folder(writer, g_steal_pointer(&task.folder));
    g_clear_error(&writer->no_folder);
    writer->no_folder = g_steal_pointer(&task.folder_error);
    writer->known_row = MAX(writer->known_row, task.known_row);
    writer->needs_remembered = task.error != NULL;
    if (task.remembered && fabric->origin)
        remembered_restore(task.remembered, fabric);
    if (writer->done)
        writer->done(writer->data);
    writer->done = NULL;
    writer->is_busy = false;
    report(writer, &task);
    note_gap(writer);
    if (task.remembered && !task.error && sees_subnet(fabric)) {
        write_out(writer, store_update_whole(fabric, task.remembered), true);
    } else {
        if (sees_subnet(fabric))
            tell_start(writer, NULL);
        go_on(writer, false);
    }
    store_task_clear(&task);
}

static void find_folder(StoreWriter *writer)
{
    Engine *engine = writer->engine;

    writer->sent_at = g_get_monotonic_time();
    start_task(
        writer,
        (StoreTask){state_root(engine->settings->state_dir), g_steal_pointer(&writer->ahead.folder),
                    .remembered = g_steal_pointer(&writer->ahead.remembered),
                    .sketch = subnet_sketch_new(engine->fabric, device_port(engine->device)->guid),
                    .read_since = writer->read_since},
        on_read);
}

static void check(void *data)
{
    StoreWriter *writer = data;

    if (writer->engine->stopping)
        return;
    if ((!writer->folder || writer->done) && !writer->is_busy && may_read_again(writer))
        find_folder(writer);
    go_on(writer, false);
    engine_after(writer->engine, CHECK_MS, check, writer);
}

static void *store_writer_create(Engine *engine)
{
    StoreWriter *writer = g_new0(StoreWriter, 1);

    writer->engine = engine;
    writer->links = g_ptr_array_new();
    writer->watch_lock = -1;
    error_set(&writer->no_folder, ERROR_REFUSED, "discovery has not ended yet");
    return writer;
}

static void store_writer_stop(void *service)
{
    StoreWriter *writer = service;

    if (writer->has_told_start)
        watch_events_stop(writer->engine);
    if (writer->is_started)
        go_on(writer, writer->saved_touches != writer->engine->fabric->touches ||
                          (is_watching(writer) && has_true_picture(writer)));
}

static void store_writer_destroy(void *service)
{
    StoreWriter *writer = service;

    if (writer->watch_lock >= 0)
        close(writer->watch_lock);
    store_task_clear(&writer->ahead);
    g_queue_clear(&writer->requests);
    g_clear_error(&writer->no_folder);
    g_free(writer->last_failure);
    g_ptr_array_unref(writer->links);
    g_free(writer->folder);
    g_free(writer);
}

static StoreWriter *store_writer_of(Engine *engine)
{
    static const ServiceType type = {store_writer_create, store_writer_stop, store_writer_destroy};

    return engine_service(engine, &type);
}

void store_writer_start(Engine *engine, int64_t read_since, void (*done)(void *data), void *data)
{
    StoreWriter *writer = store_writer_of(engine);

    writer->is_started = true;
    writer->read_since = read_since;
    writer->awake_at = g_get_real_time();
    writer->done = done;
    writer->data = data;
    if (!writer->is_busy)
        find_folder(writer);
    engine_after(engine, CHECK_MS, check, writer);
}

static void on_read_ahead(void *data)
{
    StoreWriter *writer = data;

    writer->ahead = writer->task;
    writer->task = (StoreTask){0};
    writer->is_busy = false;
    if (writer->is_started)
        find_folder(writer);
    else
        go_on(writer, false);
}

static void read_ahead(void *data)
{
    StoreWriter *writer = data;
    Engine *engine = writer->engine;

    if (!writer->is_started && !writer->is_busy && !writer->ahead.root && !engine->stopping)
        start_task(writer,
                   (StoreTask){state_root(engine->settings->state_dir),
                               .local_port = device_port(engine->device)->guid},
                   on_read_ahead);
}

void store_writer_read_ahead(Engine *engine)
{
    engine_after(engine, READ_AHEAD_MS, read_ahead, store_writer_of(engine));
}

void store_writer_use_folder(Engine *engine, const char *folder)
{
    StoreWriter *writer = store_writer_of(engine);

    take_folder(writer, g_strdup(folder));
}

void store_writer_save_link(Engine *engine, Port *port)
{
    StoreWriter *writer = store_writer_of(engine);

    if (!engine->fabric->status.is_part)
        return;
    g_ptr_array_add(writer->links, port);
    go_on(writer, false);
}

void store_writer_save_records(Engine *engine)
{
    StoreWriter *writer = store_writer_of(engine);

    writer->saves_records = true;
    go_on(writer, false);
}

void store_request_start(Engine *engine, Request *request)
{
    StoreWriter *writer = store_writer_of(engine);

    g_queue_push_tail(&writer->requests, request);
    go_on(writer, false);
}

const char *engine_state_dir(Engine *engine, GError **error)
{
    const StoreWriter *writer = store_writer_of(engine);

    if (!writer->folder)
        g_propagate_error(error, g_error_copy(writer->no_folder));
    return writer->folder;
}

const char *engine_fabric_name(Engine *engine)
{
    const char *folder = engine_state_dir(engine, NULL);

    return folder ? fabric_name_read(folder) : NULL;
}
