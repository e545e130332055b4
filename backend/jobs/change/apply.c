/* Carries out a confirmed plan. It takes the lock, records the change, and checks the impact again
 * before each Set. */
#include "backend/jobs/change/change.h"

#include "backend/fabric/change/plan_text.h"
#include "backend/fabric/error.h"
#include "backend/fabric/names.h"
#include "backend/files/audit.h"
#include "backend/jobs/change/bookkeeping.h"
#include "backend/jobs/change/reread.h"
#include "backend/jobs/change/shared_records.h"
#include "backend/jobs/event_builder/event_builder.h"
#include "backend/jobs/explore/survey.h"
#include "backend/jobs/store_writer.h"

#define ROUTE_PAUSE_MS 100
#define SLOW_DISK (G_TIME_SPAN_SECOND / 2) /* after a longer wait, the fabric is read again */

typedef struct {
    Engine *engine;
    Change *change;
    Finished *done;
    void *data;
    GError *error;

    Reread *reread;
    Cut *cut; /* through current_cut() */
    uint64_t cut_revision;
    Reach *reach_before;
    PlanStep *step;            /* NULL while the plan is checked as a whole */
    const PlanStep *announced; /* the last whose intent was recorded */
    unsigned pauses;           /* the engine's, when the fabric was last read */
    bool *logged;              /* by step: its outcome is in the journal, or need not be */
    bool locked;               /* other ibconsoles are kept from changing ports */
    bool begun;                /* it is in the port records */
    int64_t last_set;          /* monotonic time of the last Set that may bring a link up, or 0 */
    int64_t waiting_since;     /* for the disk; monotonic */
} Job;

static void check(void *data);
static void next_step(void *data);

G_GNUC_PRINTF(2, 3) static void refuse(Job *job, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    job->error = g_error_new_valist(IBCONSOLE_ERROR, ERROR_REFUSED, format, arguments);
    va_end(arguments);
}

static Port *step_port(const Job *job, const PlanStep *step)
{
    return fabric_port(job->engine->fabric, step->port);
}

/* Cached until the fabric changes: finding routes is most of the work on a large one. */
static const Cut *current_cut(Job *job)
{
    const Fabric *fabric = job->engine->fabric;

    if (!job->cut || job->cut_revision != fabric->revision) {
        cut_free(job->cut);
        job->cut = plan_cut(fabric, job->change->plan);
        job->cut_revision = fabric->revision;
    }
    return job->cut;
}

static bool *logged(const Job *job, const PlanStep *step)
{
    return &job->logged[step - &g_array_index(job->change->plan->steps, PlanStep, 0)];
}

static Event *step_event(const Job *job, const PlanStep *step, EventKind kind, const char *more)
{
    const Change *change = job->change;
    g_autofree char *text = step_text(job->engine->fabric, step);
    Action action = change->plan->action;
    bool goes_without_saying =
        action == ACTION_DISABLE || action == ACTION_ENABLE || action == ACTION_RESET;
    const char *value = action_value_name(action, change->plan->value);
    g_autofree char *command = goes_without_saying
                                   ? g_strdup("")
                                   : g_strconcat(action_name(action), " ", value, " ", NULL);
    Event *event =
        event_new(step->severity, SOURCE_ACTION, kind, "%s (%sby %s%s%s%s)", text, command,
                  operator_name(), more, *change->reason ? ": " : "", change->reason);

    event_set_port(event, step_port(job, step));
    event->user = g_strdup(operator_name());
    event->reason = *change->reason ? g_strdup(change->reason) : NULL;
    event->incident = change->incident;
    return event;
}

Event *drain_event_new(const Fabric *fabric, const Change *change, const char *outcome)
{
    const Plan *plan = change->plan;
    g_autoptr(GHashTable) named = g_hash_table_new(NULL, NULL);
    g_autoptr(GString) names = g_string_new(NULL);
    Node *first = NULL;

    FOR_EACH_STEP(plan, step) {
        Node *node = fabric_node(fabric, step->disabling.drained);

        if (node && g_hash_table_add(named, node))
            g_string_append_printf(names, "%s %s", first ? "," : "", node_label(node).text);
        first = first ?: node;
    }

    Event *event = event_new(SEVERITY_INFO, SOURCE_ACTION,
                             plan->action == ACTION_DRAIN ? EVENT_DRAIN : EVENT_UNDRAIN,
                             "%s%s: %s (by %s%s%s)", action_name(plan->action), names->str, outcome,
                             operator_name(), *change->reason ? ": " : "", change->reason);
    if (first)
        event_set_node(event, first);
    event->user = g_strdup(operator_name());
    event->reason = *change->reason ? g_strdup(change->reason) : NULL;
    event->incident = change->incident;
    event->role = ROLE_SUMMARY;
    return event;
}

static void record_drain(const Job *job)
{
    const Plan *plan = job->change->plan;
    unsigned done = plan_count(plan, OUTCOME_DONE) + plan_count(plan, OUTCOME_UNCHANGED);
    g_autofree char *outcome =
        g_strdup_printf("%u of %u ports %s", done, plan->steps->len,
                        plan->action == ACTION_DRAIN ? "disabled" : "enabled");
    Event *event = drain_event_new(job->engine->fabric, job->change, outcome);

    event->severity = done < plan->steps->len ? SEVERITY_ERROR : SEVERITY_INFO;
    engine_emit(job->engine, event);
}

/* Refuse a change that cannot be recorded, unless it restores ports: a full disk must not block
 * that. Timed changes always need the records. */
static bool needs_record(const Change *change)
{
    Action action = change->plan->action;

    FOR_EACH_STEP(change->plan, step)
        if (step->takes_over)
            return true;
    return change->duration ||
           !(action_reverts(action) || action == ACTION_ENABLE || action == ACTION_UNDRAIN);
}

static Event *intent_event(const Job *job)
{
    const Change *change = job->change;
    unsigned hazards = change->plan->impact->hazards;
    g_autofree char *until = change->until ? moment_text(change->until) : NULL;
    g_autofree char *more = g_strconcat(hazards && !change->automatic ? ", forced" : "",
                                        until ? ", until " : NULL, until, NULL);
    Event *event = step_event(job, job->step, EVENT_CHANGE, more);

    event->details = hazards ? hazards_text(hazards) : NULL;
    return event;
}

static void record_outcome(Job *job, const PlanStep *step)
{
    if (*logged(job, step))
        return;

    Event *event = step_event(job, step, EVENT_CHANGE_RESULT, "");
    event->incident = event->incident ?: incident_new();
    if (step->outcome == OUTCOME_DONE) {
        event->effect = step->until_retrained ? EFFECT_UNTIL_RETRAINED : EFFECT_LASTING;
        event->width = step_port(job, step)->facts.width;
        event->speed = step_port(job, step)->facts.speed;
    }
    engine_emit_audited(job->engine, event);
    *logged(job, step) = true;
}

static void finish(void *data)
{
    Job *job = data;

    FOR_EACH_STEP(job->change->plan, step) {
        record_outcome(job, step);
        store_writer_save_link(job->engine, step_port(job, step));
    }
    if (job->change->incident)
        record_drain(job);
    if (job->change->until)
        timed_add(job->engine, job->change, g_steal_pointer(&job->reach_before));
    job->done(job->error, job->data);
    engine_allow_stop(job->engine);
    reread_free(job->reread);
    cut_free(job->cut);
    reach_free(job->reach_before);
    g_free(job->logged);
    g_free(job);
}

static void log_new_reasons(Job *job)
{
    FOR_EACH_STEP(job->change->plan, step) {
        if (!step_gives_reason(job->change, step))
            continue;
        step_conclude(step, OUTCOME_UNCHANGED, "disabled already; the new reason is on record");
        *logged(job, step) = false;
    }
}

static void unlock_and_settle(Job *job)
{
    if (job->locked)
        shared_records_unlock(job->engine);
    if (job->last_set)
        settle_links(job->engine, job->change->plan, job->change->deadline, finish, job);
    else
        finish(job);
}

static void end_recorded(GError *error, void *data)
{
    Job *job = data;

    if (error) {
        mark_enabled_ports(job->engine, job->change->plan);
        engine_emit(job->engine, event_new(SEVERITY_ERROR, SOURCE_CONSOLE, EVENT_RECORDS_FAILED,
                                           "port records not updated: %s", error->message));
        g_error_free(error);
    } else {
        log_new_reasons(job);
    }
    unlock_and_settle(job);
}

static void wind_up(Job *job, const char *why_not_the_rest)
{
    FOR_EACH_STEP(job->change->plan, step)
        if (step->outcome == OUTCOME_PLANNED)
            step_conclude(step, OUTCOME_NOT_DONE, "nothing was sent: %s", why_not_the_rest);
    if (job->begun && job->locked)
        bookkeeping_end(job->engine, job->change, end_recorded, job);
    else
        unlock_and_settle(job);
}

/* Takes over the error. True if it has ended the change. */
static bool stops_unrecorded(Job *job, GError *error)
{
    bool stops = error && needs_record(job->change);

    if (stops) {
        refuse(job, "a change that cannot be recorded is not made: %s", error->message);
        wind_up(job, "it could not be recorded");
    }
    g_clear_error(&error);
    return stops;
}

static bool is_interrupted(const Job *job)
{
    return job->engine->stopping && !job->change->automatic;
}

/* The last check holds only if the disk was quick and nothing has happened meanwhile. */
static void resume(Job *job, void (*next)(void *job))
{
    if (g_get_monotonic_time() - job->waiting_since > SLOW_DISK)
        reread_forget(job->reread);
    else if (job->cut_revision == job->engine->fabric->revision && !is_interrupted(job))
        return next(job);
    check(job);
}

static bool links_are_as_confirmed(Job *job)
{
    FOR_EACH_STEP(job->change->plan, step) {
        const Port *port = step_port(job, step);

        if (step->outcome != OUTCOME_PLANNED || !edit_cuts(&step->edit) || !port->peer ||
            (step->was_up && port_id(port->peer) == step->peer))
            continue;
        refuse(job, "the fabric has changed since this was confirmed: %s now leads to %s",
               port_label(port).text, port_label(port->peer).text);
        return false;
    }
    return true;
}

static bool is_no_worse(Job *job)
{
    const Plan *plan = job->change->plan;

    if (!links_are_as_confirmed(job))
        return false;
    engine_refresh_local_port(job->engine);

    g_autoptr(Impact) impact = plan_assess(job->engine->fabric, plan, current_cut(job));
    if (!impact_exceeds(impact, plan->impact))
        return true;

    unsigned new_hazards = impact->hazards & ~plan->impact->hazards;
    g_autofree char *why = new_hazards ? hazards_text(new_hazards) : g_strdup("it costs more");
    refuse(job, "the fabric has changed since this was confirmed: now %s", why);
    return false;
}

static void beginning_recorded(GError *error, void *data)
{
    Job *job = data;

    job->begun = !error || !needs_record(job->change);
    if (!job->begun)
        job->change->until = 0;
    if (!stops_unrecorded(job, error))
        resume(job, next_step);
}

static void begin(Job *job)
{
    if (job->change->duration)
        job->reach_before = reach_new(job->engine->fabric, job->engine->fabric->origin, NULL);
    job->waiting_since = g_get_monotonic_time();
    if (job->locked)
        bookkeeping_begin(job->engine, job->change, beginning_recorded, job);
    else
        beginning_recorded(NULL, job);
}

static bool is_in_reach(Job *job, const PlanStep *step)
{
    return reach_has_port(current_cut(job)->before, step_port(job, step));
}

static void written(void *data)
{
    Job *job = data;
    PlanStep *step = job->step;

    if (step->outcome == OUTCOME_PLANNED) {
        check(job);
        return;
    }
    g_clear_pointer(&job->cut, cut_free); /* an unneeded step is no longer in the cut */
    if (step_must_settle(step))
        job->last_set = g_get_monotonic_time();
    else
        record_outcome(job, step);

    /* Our route to the port may cross its own link. Reading the other end then saves a timeout. */
    Port *port = step_port(job, step);
    Survey *survey = survey_new(job->engine, PRIORITY_OPERATOR, 0, next_step, job);
    survey_add_port(survey, port);
    if (port->peer && node_is_switch(port->peer->node))
        survey_add_port(survey, port->peer);
}

static void take_step(void *data)
{
    static const char *const verbs[] = {NULL, "disabled", "enabled", "retrained"};
    Job *job = data;
    PlanStep *step = job->step;

    if (step->edit.link) {
        g_autofree char *cause =
            g_strdup_printf("%s by %s", verbs[step->edit.link], operator_name());
        event_builder_expect(job->engine, step_port(job, step), cause, job->change->incident);
    }
    port_write(job->engine, current_cut(job), step, job->pauses, written, job);
}

static void intent_recorded(GError *error, void *data)
{
    Job *job = data;

    *logged(job, job->step) = false; /* the intent has been shown, so a result must follow */
    if (stops_unrecorded(job, error))
        return;

    g_autoptr(Event) event = intent_event(job);
    audit_log(event, engine_fabric_name(job->engine));
    job->announced = job->step;
    resume(job, take_step);
}

static void record_intent(Job *job)
{
    Change *change = job->change;

    if (!change->incident &&
        (change->plan->action == ACTION_DRAIN || change->plan->action == ACTION_UNDRAIN))
        change->incident = incident_new();
    job->waiting_since = g_get_monotonic_time();
    engine_emit_durably(job->engine, intent_event(job), intent_recorded, job);
}

/* Called again and again until all that the step depends on has just been read. Before the first
 * step, that is all that the plan depends on. */
static void check(void *data)
{
    Job *job = data;

    if (is_interrupted(job)) {
        wind_up(job, "interrupted");
        return;
    }
    unsigned pauses = engine_pauses(job->engine);
    if (pauses != job->pauses)
        reread_forget(job->reread);
    job->pauses = pauses;
    reread_add_plan(job->reread, job->change->plan, current_cut(job), job->step);
    if (reread_is_busy(job->reread))
        return;
    if ((!job->step || edit_cuts(&job->step->edit)) && !is_no_worse(job))
        wind_up(job, "the fabric has changed");
    else if (!job->begun)
        begin(job);
    else if (!job->step || !is_in_reach(job, job->step))
        next_step(job);
    else if (job->announced != job->step)
        record_intent(job);
    else
        take_step(job);
}

static void look_for_routes(void *data)
{
    Job *job = data;
    Survey *survey = survey_new(job->engine, PRIORITY_OPERATOR, 0, next_step, job);

    FOR_EACH_STEP(job->change->plan, step)
        if (step_must_settle(step))
            survey_add_port(survey, step_port(job, step));
}

/* After a failure nothing more is taken down; bringing up goes on. */
static bool must_stop(const Job *job)
{
    return job->step && job->step->outcome > OUTCOME_DONE && job->step->edit.link != LINK_ENABLE &&
           !job->change->automatic;
}

static void next_step(void *data)
{
    Job *job = data;

    if (must_stop(job) || is_interrupted(job)) {
        wind_up(job, must_stop(job) ? "an earlier step failed" : "interrupted");
        return;
    }
    FOR_EACH_STEP(job->change->plan, step) {
        if (step->outcome == OUTCOME_PLANNED && is_in_reach(job, step)) {
            if (job->step && job->step->outcome != OUTCOME_PLANNED)
                reread_forget(job->reread);
            job->step = step;
            check(job);
            return;
        }
    }
    /* What is left may lie behind a link that is still training. */
    if (plan_count(job->change->plan, OUTCOME_PLANNED) && job->last_set &&
        g_get_monotonic_time() - job->last_set < settle_timeout(job->engine))
        engine_after(job->engine, ROUTE_PAUSE_MS, look_for_routes, job);
    else
        wind_up(job, "no route leads to it");
}

static void locked(GError *error, void *data)
{
    Job *job = data;

    job->locked = !error;
    job->change->time = g_get_real_time();
    if (error &&
        (shared_records_is_busy(error) ? !job->change->automatic : needs_record(job->change)))
        refuse(job, "%s", error->message);
    g_clear_error(&error);
    if (job->locked && shared_records_is_stored(job->engine))
        plan_drop_overtaken(job->change->plan, job->engine->fabric,
                            shared_records_read(job->engine, NULL));
    if (job->error)
        wind_up(job, "the port records are not available");
    else
        check(job);
}

void change_apply(Engine *engine, Change *change, Finished *done, void *data)
{
    Job *job = g_new(Job, 1);
    unsigned unaccepted = change->plan->impact->hazards & ~change->accepted;

    *job = (Job){engine, change, done, data, .reread = reread_new(engine, check, job)};
    job->logged = g_new(bool, change->plan->steps->len);
    FOR_EACH_STEP(change->plan, step)
        *logged(job, step) = !change->automatic || step->outcome != OUTCOME_PLANNED;
    engine_delay_stop(engine);
    if (engine->settings->read_only) {
        refuse(job, "this ibconsole is read-only");
    } else if (unaccepted) {
        g_autofree char *why = hazards_text(unaccepted);
        refuse(job, "refused: %s", why);
    }
    if (job->error)
        wind_up(job, "refused");
    else
        shared_records_lock(engine, change->automatic ? LOCK_PATIENTLY : LOCK_UNLESS_STOPPING,
                            locked, job);
}
