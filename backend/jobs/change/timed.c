#include "backend/files/audit.h"
#include "backend/jobs/change/bookkeeping.h"
#include "backend/jobs/change/change.h"
#include "backend/jobs/change/shared_records.h"

#include <unistd.h>

#define LOOK_INTERVAL_MS 250 /* for whether somebody has taken the change back */
#define MOST_ATTEMPTS 3

typedef struct {
    Engine *engine;
    ChangeRecord *record; /* our own copy, in case the file is lost */
    int64_t deadline;     /* monotonic */
    unsigned hazards;     /* that the change itself had */
    Reach *before;
    Timer *timer; /* NULL once it is being reverted */
    RevertRequest *waiter;

    unsigned attempts;
    Intent intent;
    GArray *reverts;
    Change revert;
} Timed;

static void look(void *data);

static void *pending_create(Engine *engine)
{
    return g_ptr_array_new();
}

static void look_at_all(void *service)
{
    FOR_EACH(Timed, timed, (GPtrArray *)service) {
        if (!timed->timer)
            continue;
        engine_cancel(timed->engine, timed->timer);
        timed->timer = engine_after(timed->engine, 0, look, timed);
    }
}

static GPtrArray *pending_changes(Engine *engine)
{
    static const ServiceType type = {pending_create, look_at_all,
                                     (GDestroyNotify)g_ptr_array_unref};

    return engine_service(engine, &type);
}

static void end(GError *error, void *data)
{
    Timed *timed = data;

    if (error) {
        g_autoptr(GString) what = g_string_new(NULL);

        change_describe(timed->engine->fabric, timed->record, what);
        g_prefix_error(&error, "%s, was not reverted: ", g_strchomp(what->str));
        Event *event =
            event_new(SEVERITY_ERROR, SOURCE_ACTION, EVENT_REVERT_FAILED, "%s", error->message);
        event_set_change(event, timed->engine->fabric, timed->record);
        engine_emit_audited(timed->engine, event);
    }
    if (timed->waiter) {
        timed->waiter->plan = g_steal_pointer(&timed->revert.plan);
        timed->waiter->request.error = g_steal_pointer(&error);
        engine_finish(timed->engine, &timed->waiter->request);
    }
    g_clear_error(&error);
    g_ptr_array_remove(pending_changes(timed->engine), timed);
    engine_allow_stop(timed->engine);
    plan_free(timed->revert.plan);
    change_record_free(timed->record);
    reach_free(timed->before);
    g_array_unref(timed->reverts);
    g_free(timed);
}

static bool is_worth_another_attempt(const Change *revert)
{
    bool is_left = false;

    FOR_EACH_STEP(revert->plan, step) {
        is_left |= step->edit.link == LINK_ENABLE && step->outcome > OUTCOME_DONE;
        is_left |= step->edit.link == LINK_DISABLE && step->outcome == OUTCOME_NOT_DONE;
    }
    return is_left && !(revert->plan->impact->hazards & ~revert->accepted);
}

/* A failed revert is tried again, since one lost packet or a link in training must not leave the
 * change in place. Each attempt reads the port first, and writes only if it must. */
static void reverted(GError *error, void *data)
{
    Timed *timed = data;

    if (!is_worth_another_attempt(&timed->revert) || ++timed->attempts == MOST_ATTEMPTS) {
        end(error, timed);
        return;
    }
    g_clear_error(&error);
    g_clear_pointer(&timed->revert.plan, plan_free);
    g_array_set_size(timed->reverts, 0);
    timed->timer = engine_after(timed->engine, LOOK_INTERVAL_MS, look, timed);
}

/* Reverting an enable may cut off only what that enable brought into reach. */
static bool loses_only_what_it_brought(const Timed *timed, const Plan *plan)
{
    g_autoptr(GHashTable) links = plan_links(plan);

    FOR_EACH_ELEMENT(const Loss, loss, plan->impact->lost) {
        const Port *port = fabric_port(timed->engine->fabric, loss->port);

        if (reach_has_node(timed->before, port->node) && !link_is_cut(links, port))
            return false;
    }
    return true;
}

/* Nobody is there to confirm a revert, so it may do no harm that the operator did not accept. */
static void planned(Plan *plan, GError *error, void *data)
{
    Timed *timed = data;
    Action action = timed->record->action;

    if (!plan) {
        end(error, timed);
        return;
    }
    timed->revert = (Change){plan, timed->hazards, .automatic = true};
    if ((action == ACTION_ENABLE || action == ACTION_UNDRAIN) &&
        loses_only_what_it_brought(timed, plan))
        timed->revert.accepted = ~(unsigned)HAZARD_NO_WAY_BACK;
    g_strlcpy(timed->revert.reason,
              g_get_monotonic_time() < timed->deadline ? "ibconsole is ending" : "its time is up",
              sizeof timed->revert.reason);
    change_apply(timed->engine, &timed->revert, reverted, timed);
}

/* NULL if the change has been kept or taken back. */
static const ChangeRecord *current_record(const Timed *timed)
{
    const PortRecords *records = shared_records_read(timed->engine, NULL);
    const ChangeRecord *record = timed->record;

    if (records && shared_records_is_stored(timed->engine))
        record = records_find_change(records, record->time);
    return record && record->until ? record : NULL;
}

static void look(void *data)
{
    Timed *timed = data;
    const ChangeRecord *record = current_record(timed);
    int64_t left_ms = (timed->deadline - g_get_monotonic_time() + 999) / 1000;

    timed->timer = NULL;
    if (!record) {
        end(NULL, timed);
    } else if (left_ms > 0 && !timed->engine->stopping) {
        timed->timer = engine_after(timed->engine, MIN(left_ms, LOOK_INTERVAL_MS), look, timed);
    } else if (shared_records_is_saving(timed->engine)) {
        timed->timer = engine_after(timed->engine, LOOK_INTERVAL_MS, look, timed); /* a `keep`? */
    } else {
        shared_records_add_reverts(timed->engine, record, timed->reverts);
        change_plan(timed->engine, &timed->intent, timed->reverts, planned, timed);
    }
}

void timed_add(Engine *engine, const Change *change, Reach *before)
{
    Timed *timed = g_new(Timed, 1);

    *timed = (Timed){
        .engine = engine,
        .record = change_to_record(engine->fabric, change),
        .deadline = change->deadline,
        .hazards = change->plan->impact->hazards,
        .before = before,
        .timer = engine_after(engine, 0, look, timed),
        .intent.action = ACTION_RESTORE,
        .reverts = g_array_new(FALSE, FALSE, sizeof(PlanStep)),
    };
    g_ptr_array_add(pending_changes(engine), timed);
    engine_delay_stop(engine);
}

static Timed *find_timed(Engine *engine, int64_t time)
{
    FOR_EACH(Timed, timed, pending_changes(engine))
        if (timed->record->time == time)
            return timed;
    return NULL;
}

static void start_waiting(Engine *engine, Request *request)
{
    Timed *timed = find_timed(engine, ((RevertRequest *)request)->time);

    if (timed)
        timed->waiter = (RevertRequest *)request;
    else
        engine_finish(engine, request);
}

static void clear_waiting(Request *request)
{
    plan_free(((RevertRequest *)request)->plan);
}

Request *revert_wait_request_new(int64_t time)
{
    RevertRequest *request = g_new(RevertRequest, 1);

    *request = (RevertRequest){{start_waiting, clear_waiting}, time};
    return &request->request;
}

typedef struct {
    Engine *engine;
    RecordsRequest *request;
} KeepJob;

/* When a change is kept, an earlier timer on the port must not revert it. */
static void end_earlier_timer(const Fabric *fabric, ChangeRecord *earlier, const ChangeRecord *kept)
{
    for (unsigned i = earlier->ports->len; earlier->until && i-- > 0;) {
        const PortRecord *own = &g_array_index(earlier->ports, PortRecord, i);
        const PortRecord *later =
            change_record_at(kept, fabric, port_id(recorded_port(fabric, &own->port)));

        if (later && edit_switches(&later->undo) && edit_switches(&own->undo))
            g_array_remove_index(earlier->ports, i);
    }
    if (!earlier->ports->len)
        earlier->until = 0;
}

static void keep_change(const Fabric *fabric, PortRecords *records, ChangeRecord *change)
{
    for (unsigned i = 0; records->changes->pdata[i] != change; i++)
        end_earlier_timer(fabric, records->changes->pdata[i], change);
    FOR_EACH_ELEMENT(PortRecord, record, records->disabled)
        if (record->disabling.until == change->until)
            record->disabling.until = 0;
    change->until = 0;
}

static void announce_keeping(Engine *engine, const char *lines)
{
    g_auto(GStrv) changes = g_strsplit(lines, "\n", 0);

    for (char **change = changes; *change && **change; change++) {
        Event *event = event_new(SEVERITY_INFO, SOURCE_ACTION, EVENT_CHANGE_KEPT, "kept by %s: %s",
                                 operator_name(), *change);

        event->user = g_strdup(operator_name());
        engine_emit_audited(engine, event);
    }
}

/* Gives a line for each, or NULL. */
static char *keep_changes(Engine *engine)
{
    PortRecords *records = shared_records_read(engine, NULL);
    GString *text = g_string_new(NULL);

    FOR_EACH(ChangeRecord, change, records->changes) {
        Timed *timed = find_timed(engine, change->time);
        bool is_ours = change->until && change->pid == getpid();

        /* It is too late for one that is being reverted. */
        if (!(is_ours || change_is_overdue(change)) || (timed && !timed->timer))
            continue;
        keep_change(engine->fabric, records, change);
        change_describe(engine->fabric, change, text);
    }
    return g_string_free(text, !text->len);
}

static void finish_keeping(GError *error, KeepJob *job)
{
    job->request->request.error = error;
    engine_finish(job->engine, &job->request->request);
    g_free(job);
}

static void keep_saved(GError *error, void *data)
{
    KeepJob *job = data;

    if (!error && job->request->text)
        announce_keeping(job->engine, job->request->text);
    look_at_all(pending_changes(job->engine));
    shared_records_unlock(job->engine);
    finish_keeping(error, job);
}

static void keep_locked(GError *error, void *data)
{
    KeepJob *job = data;

    if (error)
        return finish_keeping(error, job);
    job->request->text = keep_changes(job->engine);
    if (job->request->text)
        shared_records_save(job->engine, keep_saved, job);
    else
        keep_saved(NULL, job);
}

static void start_keeping(Engine *engine, Request *request)
{
    KeepJob *job = g_new(KeepJob, 1);

    *job = (KeepJob){engine, (RecordsRequest *)request};
    shared_records_lock(engine, LOCK_UNLESS_STOPPING, keep_locked, job);
}

static void clear_keeping(Request *request)
{
    g_free(((RecordsRequest *)request)->text);
}

Request *keep_request_new(void)
{
    RecordsRequest *request = g_new(RecordsRequest, 1);

    *request = (RecordsRequest){{start_keeping, clear_keeping}};
    return &request->request;
}
