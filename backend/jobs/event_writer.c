#include "backend/jobs/event_writer.h"

#include "backend/files/audit.h"
#include "backend/jobs/store_writer.h"
#include "backend/store/journal.h"
#include "backend/store/state.h"

#include <unistd.h>

#define HISTORY 2000

/* How often the journal is looked at: when another ibconsole's traps come through it, and else. */
#define FOLLOW_TRAPS_MS 50
#define FOLLOW_MS 200

typedef struct {
    void (*on_event)(const Event *event, void *data);
    void *data;
} Listener;

typedef struct {
    Engine *engine;
    bool is_open, follows;
    GQueue early_events;
    Journal *journal;
    unsigned unwritten; /* events lost to the journal since it last worked */
    GArray *listeners;
    int lock_fd; /* the lock, or -1 */
} EventWriter;

static void *event_writer_create(Engine *engine)
{
    EventWriter *writer = g_new0(EventWriter, 1);

    writer->engine = engine;
    writer->lock_fd = -1;
    writer->listeners = g_array_new(FALSE, FALSE, sizeof(Listener));
    return writer;
}

static void event_writer_destroy(void *service)
{
    EventWriter *writer = service;

    while (writer->early_events.head)
        event_free(g_queue_pop_head(&writer->early_events));
    g_array_unref(writer->listeners);
    journal_free(writer->journal);
    g_free(writer);
}

static EventWriter *event_writer_of(Engine *engine)
{
    static const ServiceType type = {event_writer_create, NULL, event_writer_destroy};

    return engine_service(engine, &type);
}

static Journal *journal_of(EventWriter *writer, GError **error)
{
    const char *folder = engine_state_dir(writer->engine, error);

    if (folder && !writer->journal)
        writer->journal = journal_new(folder, writer->engine->settings->journal_size);
    return writer->journal;
}

static void pass_on(Event *event, void *data)
{
    EventWriter *writer = data;

    FOR_EACH_ELEMENT(const Listener, listener, writer->listeners)
        listener->on_event(event, listener->data);
    engine_show(writer->engine, event);
}

static bool append(EventWriter *writer, const Event *event, GError **error)
{
    return journal_of(writer, error) && journal_append(writer->journal, event, error);
}

static void log_failure(EventWriter *writer, const GError *error)
{
    engine_show(writer->engine,
                event_new(SEVERITY_ERROR, SOURCE_CONSOLE, EVENT_JOURNAL,
                          "events are not being kept: %s. Make room, or choose another folder with "
                          "--state-dir",
                          error->message));
}

static void log_gap(EventWriter *writer)
{
    Event *event = event_new(SEVERITY_WARNING, SOURCE_CONSOLE, EVENT_JOURNAL,
                             "the journal works again, but lacks %u events", writer->unwritten);

    if (append(writer, event, NULL)) {
        writer->unwritten = 0;
        pass_on(event, writer);
    } else {
        event_free(event);
    }
}

void engine_emit(Engine *engine, Event *event)
{
    EventWriter *writer = event_writer_of(engine);
    g_autoptr(GError) error = NULL;

    if (!writer->is_open) {
        g_queue_push_tail(&writer->early_events, event);
        return;
    }

    bool written = append(writer, event, &error);
    pass_on(event, writer);
    if (written && writer->unwritten)
        log_gap(writer);
    else if (!written && !writer->unwritten++)
        log_failure(writer, error);
}

void engine_emit_audited(Engine *engine, Event *event)
{
    audit_log(event, engine_fabric_name(engine));
    engine_emit(engine, event);
}

typedef struct {
    const Journal *journal;
    int fd;
    Finished *then;
    void *data;
    GError *error;
} Sync;

static void sync_journal(void *data)
{
    Sync *sync = data;

    journal_sync(sync->journal, sync->fd, &sync->error);
}

static void synced(void *data)
{
    g_autofree Sync *sync = data;

    sync->then(sync->error, sync->data);
}

void engine_emit_durably(Engine *engine, Event *event, Finished *then, void *data)
{
    EventWriter *writer = event_writer_of(engine);
    GError *error = NULL;

    if (!append(writer, event, &error)) {
        event_free(event);
        then(error, data);
        return;
    }
    pass_on(event, writer);

    Sync *sync = g_new(Sync, 1);
    *sync = (Sync){writer->journal, journal_dup(writer->journal), then, data};
    engine_run_beside(engine, sync_journal, synced, sync);
}

void event_writer_catch_up(Engine *engine)
{
    EventWriter *writer = event_writer_of(engine);

    if (writer->follows && journal_of(writer, NULL))
        journal_follow(writer->journal, HISTORY, pass_on, writer);
}

bool event_writer_try_lock(Engine *engine)
{
    EventWriter *writer = event_writer_of(engine);
    const char *folder = engine_state_dir(engine, NULL);
    g_autoptr(GError) error = NULL;

    if (!folder)
        return true;

    g_autofree char *name = g_build_filename(folder, "turn", NULL);
    writer->lock_fd = state_try_lock(name, &error);
    event_writer_catch_up(engine);
    return writer->lock_fd >= 0 || error;
}

void event_writer_unlock(Engine *engine)
{
    EventWriter *writer = event_writer_of(engine);

    if (writer->lock_fd >= 0)
        close(writer->lock_fd);
    writer->lock_fd = -1;
}

static void keep_following(void *data)
{
    Engine *engine = data;
    bool brings_traps = engine->fabric->status.traps == TRAPS_FOLLOWING;

    event_writer_catch_up(engine);
    engine_after(engine, brings_traps ? FOLLOW_TRAPS_MS : FOLLOW_MS, keep_following, engine);
}

void event_writer_open(Engine *engine, bool follow)
{
    EventWriter *writer = event_writer_of(engine);

    writer->is_open = true;
    if (follow && !writer->follows) {
        writer->follows = true;
        keep_following(engine);
    }
    while (writer->early_events.head)
        engine_emit(engine, g_queue_pop_head(&writer->early_events));
}

void event_writer_listen(Engine *engine, void (*listener)(const Event *event, void *data),
                         void *data)
{
    Listener entry = {listener, data};

    g_array_append_val(event_writer_of(engine)->listeners, entry);
}
