#include "backend/jobs/chronicle.h"

#include "backend/fabric/error.h"
#include "backend/files/state/journal.h"
#include "backend/files/state/state.h"
#include "backend/files/state/subnet_folder.h"

#include <unistd.h>

#define HISTORY 2000
#define FOLLOW_MS 50

typedef struct {
    void (*hear)(const Event *event, void *data);
    void *data;
} Listener;

typedef struct {
    Engine *engine;
    bool is_open, follows;
    GQueue early_events;
    char *folder;
    Journal *journal;
    unsigned unwritten; /* events lost to the journal since it last worked */
    GArray *listeners;
    int turn; /* the lock, or -1 */
    bool turn_is_stuck;
} Chronicle;

static void *chronicle_create(Engine *engine)
{
    Chronicle *chronicle = g_new0(Chronicle, 1);

    chronicle->engine = engine;
    chronicle->turn = -1;
    chronicle->listeners = g_array_new(FALSE, FALSE, sizeof(Listener));
    return chronicle;
}

static void chronicle_destroy(void *service)
{
    Chronicle *chronicle = service;

    while (chronicle->early_events.head)
        event_free(g_queue_pop_head(&chronicle->early_events));
    g_array_unref(chronicle->listeners);
    journal_free(chronicle->journal);
    g_free(chronicle->folder);
    g_free(chronicle);
}

static Chronicle *chronicle_of(Engine *engine)
{
    static const ServiceType type = {chronicle_create, NULL, chronicle_destroy};

    return engine_service(engine, &type);
}

const char *engine_state_dir(Engine *engine, GError **error)
{
    Chronicle *chronicle = chronicle_of(engine);

    if (!chronicle->is_open) {
        g_set_error(error, IBCONSOLE_ERROR, ERROR_REFUSED, "discovery has not ended yet");
    } else if (!chronicle->folder) {
        g_autofree char *root = state_root(engine->settings->state_dir);

        chronicle->folder =
            subnet_folder_open(root, engine->fabric, device_port(engine->device)->guid, error);
        if (chronicle->folder)
            chronicle->journal = journal_new(chronicle->folder, engine->settings->journal_size);
    }
    return chronicle->folder;
}

static void pass_on(Event *event, void *data)
{
    Chronicle *chronicle = data;

    for (unsigned i = 0; i < chronicle->listeners->len; i++) {
        Listener listener = g_array_index(chronicle->listeners, Listener, i);
        listener.hear(event, listener.data);
    }
    engine_show(chronicle->engine, event);
}

static bool append(Chronicle *chronicle, const Event *event, bool durable, GError **error)
{
    return engine_state_dir(chronicle->engine, error) &&
           journal_append(chronicle->journal, event, durable, error);
}

static void tell_of_failure(Chronicle *chronicle, const GError *error)
{
    engine_show(chronicle->engine,
                event_new(SEVERITY_ERROR, SOURCE_CONSOLE, "journal",
                          "events are not being kept: %s. Make room, or choose another folder with "
                          "--state-dir",
                          error->message));
}

static void tell_of_gap(Chronicle *chronicle)
{
    Event *event = event_new(SEVERITY_WARNING, SOURCE_CONSOLE, "journal",
                             "the journal works again, but lacks %u events", chronicle->unwritten);

    if (append(chronicle, event, false, NULL)) {
        chronicle->unwritten = 0;
        pass_on(event, chronicle);
    } else {
        event_free(event);
    }
}

void engine_emit(Engine *engine, Event *event)
{
    Chronicle *chronicle = chronicle_of(engine);
    g_autoptr(GError) error = NULL;

    if (!chronicle->is_open) {
        g_queue_push_tail(&chronicle->early_events, event);
        return;
    }

    bool written = append(chronicle, event, false, &error);
    pass_on(event, chronicle);
    if (written && chronicle->unwritten)
        tell_of_gap(chronicle);
    else if (!written && !chronicle->unwritten++)
        tell_of_failure(chronicle, error);
}

bool engine_emit_durably(Engine *engine, Event *event, GError **error)
{
    Chronicle *chronicle = chronicle_of(engine);

    if (!append(chronicle, event, true, error)) {
        event_free(event);
        return false;
    }
    pass_on(event, chronicle);
    return true;
}

void chronicle_catch_up(Engine *engine)
{
    Chronicle *chronicle = chronicle_of(engine);

    if (chronicle->follows && chronicle->journal)
        journal_follow(chronicle->journal, HISTORY, pass_on, chronicle);
}

void chronicle_take_turn(Engine *engine)
{
    Chronicle *chronicle = chronicle_of(engine);

    if (!chronicle->folder)
        return;

    /* One that was suspended in its turn is waited for only once. */
    g_autofree char *name = g_build_filename(chronicle->folder, "turn", NULL);
    chronicle->turn =
        chronicle->turn_is_stuck ? state_try_lock(name, NULL) : state_lock(name, NULL);
    chronicle->turn_is_stuck = chronicle->turn < 0;
    chronicle_catch_up(engine);
}

void chronicle_end_turn(Engine *engine)
{
    Chronicle *chronicle = chronicle_of(engine);

    if (chronicle->turn >= 0)
        close(chronicle->turn);
    chronicle->turn = -1;
}

static void keep_following(void *engine)
{
    chronicle_catch_up(engine);
    engine_after(engine, FOLLOW_MS, keep_following, engine);
}

void chronicle_open(Engine *engine, bool follow)
{
    Chronicle *chronicle = chronicle_of(engine);

    chronicle->is_open = true;
    if (follow && !chronicle->follows) {
        chronicle->follows = true;
        engine_state_dir(engine, NULL);
        keep_following(engine);
    }
    while (chronicle->early_events.head)
        engine_emit(engine, g_queue_pop_head(&chronicle->early_events));
}

void chronicle_listen(Engine *engine, void (*listener)(const Event *event, void *data), void *data)
{
    Listener entry = {listener, data};

    g_array_append_val(chronicle_of(engine)->listeners, entry);
}
