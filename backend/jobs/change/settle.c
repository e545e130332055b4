#include "backend/jobs/change/change.h"

#include "backend/fabric/change/plan_text.h"
#include "backend/fabric/names.h"
#include "backend/jobs/explore/survey.h"

/* In MAD timeouts, which are half a second by default. */
#define TRAINING_TIMEOUTS 60
#define ENABLING_TIMEOUTS 10 /* the far end may well be switched off */
#define BRIEF_TIMEOUTS 2

#define FIRST_PAUSE_MS 50
#define LONGEST_PAUSE_MS 500

typedef struct {
    Engine *engine;
    Plan *plan;
    int64_t began, looked_at; /* monotonic; the second is when the latest look began */
    int64_t deadline;
    unsigned pause_ms;
    void (*done)(void *data);
    void *data;
} Settling;

bool step_must_settle(const PlanStep *step)
{
    return step->outcome == OUTCOME_DONE &&
           (step->edit.link == LINK_ENABLE || step->edit.link == LINK_RETRAIN);
}

int64_t settle_timeout(const Engine *engine)
{
    return (int64_t)engine->settings->timeout_ms * 1000 * TRAINING_TIMEOUTS;
}

static bool was_bounced(const PlanStep *step)
{
    return step->edit.link == LINK_RETRAIN && step->was_up;
}

static bool awaits_sm(const Fabric *fabric, const Port *port)
{
    return fabric->status.sm_lid && port->facts.state > STATE_DOWN &&
           port->facts.state < STATE_ACTIVE;
}

static unsigned timeouts_to_wait(const Fabric *fabric, const Plan *plan, const PlanStep *step)
{
    const Port *port = fabric_port(fabric, step->port);

    /* A link that still runs as before may not have gone down yet. */
    if (port->facts.state > STATE_DOWN && !awaits_sm(fabric, port))
        return link_obeys(&step->edit, &port->facts) ? 0 : BRIEF_TIMEOUTS;
    /* Optical links take tens of seconds, and must not be called missing before that. */
    if (was_bounced(step) || (action_is_judged(plan->action) && step->peer))
        return TRAINING_TIMEOUTS;
    return step->peer || awaits_sm(fabric, port) ? ENABLING_TIMEOUTS : BRIEF_TIMEOUTS;
}

static bool is_worth_waiting_for(const Settling *job, const PlanStep *step)
{
    int64_t timeout = job->engine->settings->timeout_ms * G_TIME_SPAN_MILLISECOND;

    return step_must_settle(step) &&
           job->looked_at - job->began <
               timeout * timeouts_to_wait(job->engine->fabric, job->plan, step);
}

/* OpenSM enables all rates again as it brings a link up, unless it is configured not to. */
static void describe_settings(PlanStep *step, const Port *port, const char *state)
{
    const char *who = port->facts.state > STATE_INIT ? "the SM has overridden the setting"
                                                     : "the port has not kept the setting";

    if (!link_obeys(&step->edit, &port->facts)) {
        step_conclude(step, OUTCOME_NOT_DONE,
                      "the port has not taken the setting, or the SM has overridden it; it is %s",
                      state);
        return;
    }
    step_conclude(step, OUTCOME_DONE, "now %s, but only until the link next trains: %s", state,
                  who);
    step->severity = SEVERITY_WARNING;
    step->until_retrained = true;
}

static void set_outcome(const Fabric *fabric, PlanStep *step, bool cut_short)
{
    const Port *port = fabric_port(fabric, step->port);
    g_autofree char *state = link_state_text(&port->facts);
    bool is_up = port->facts.state > STATE_DOWN;

    if (port->facts.state == STATE_UNKNOWN)
        step_conclude(step, step->edit.link == LINK_ENABLE ? OUTCOME_DONE : OUTCOME_UNKNOWN,
                      "but the node no longer answers, so its link is unknown");
    else if (!is_up && was_bounced(step))
        step_conclude(step, OUTCOME_NO_LINK, "the link has not come back%s; it is %s",
                      cut_short ? " yet, and was not waited for" : "", state);
    else if (!is_up && step->is_reset)
        step_conclude(step, OUTCOME_NO_LINK, "no link has come up; it is %s", state);
    else if (was_bounced(step) && step->was_active && !cut_short &&
             port->facts.state != STATE_ACTIVE)
        step_conclude(step, OUTCOME_NO_LINK, "no SM has made the link Active again; it is %s",
                      state);
    else if (is_up && !edit_is_in_effect(&step->edit, &port->facts))
        describe_settings(step, port, state);
    else if (is_up && !link_obeys(&step->edit, &port->facts))
        step_conclude(step, OUTCOME_NOT_DONE, "the port has the setting, but is %s", state);
    else if (awaits_sm(fabric, port))
        step_conclude(step, OUTCOME_DONE, "now %s, waiting for the SM", state);
    else
        step_conclude(step, OUTCOME_DONE, "now %s%s", state,
                      is_up ? "" : ", with no link yet: " WHY_NO_LINK);
}

/* While a link was down, a switch may have been replaced or a cable moved. */
static void describe_new_peer(const Fabric *fabric, PlanStep *step)
{
    const Port *peer = fabric_port(fabric, step->port)->peer;
    const Port *former = fabric_port(fabric, step->peer);
    size_t length = strlen(step->note);

    if (!peer || peer == former)
        return;
    step->peer = port_id(peer);
    if (former)
        g_snprintf(step->note + length, sizeof step->note - length, "; it led to %s before",
                   port_label(former).text);
}

static void look(void *data);

static void looked(void *data)
{
    Settling *job = data;
    bool waiting = false;

    /* Even while quitting, wait for a link that a revert has retrained. */
    FOR_EACH_STEP(job->plan, step)
        waiting |=
            is_worth_waiting_for(job, step) &&
            (!job->engine->stopping || (job->plan->action == ACTION_RESTORE && was_bounced(step)));
    if (waiting && (!job->deadline || g_get_monotonic_time() < job->deadline)) {
        job->pause_ms = MIN(job->pause_ms * 3 / 2, LONGEST_PAUSE_MS);
        engine_after(job->engine, job->pause_ms, look, job);
        return;
    }
    FOR_EACH_STEP(job->plan, step) {
        if (!step_must_settle(step))
            continue;
        set_outcome(job->engine->fabric, step, is_worth_waiting_for(job, step));
        describe_new_peer(job->engine->fabric, step);
    }
    job->done(job->data);
    g_free(job);
}

static void look(void *data)
{
    Settling *job = data;
    Survey *survey = survey_new(job->engine, PRIORITY_OPERATOR, SURVEY_FDR10, looked, job);

    job->looked_at = g_get_monotonic_time();
    FOR_EACH_STEP(job->plan, step)
        if (step_must_settle(step))
            survey_add_link(survey, fabric_port(job->engine->fabric, step->port));
}

void settle_links(Engine *engine, Plan *plan, int64_t deadline, void (*done)(void *data),
                  void *data)
{
    Settling *job = g_new(Settling, 1);

    *job =
        (Settling){engine, plan, g_get_monotonic_time(), 0, deadline, FIRST_PAUSE_MS, done, data};
    engine_after(engine, job->pause_ms, look, job);
}
