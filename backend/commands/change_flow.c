#include "backend/commands/change.h"

#include "backend/fabric/change/plan_text.h"
#include "backend/fabric/plural.h"
#include "backend/text/times.h"

#define LONGEST_DURATION (7 * G_TIME_SPAN_DAY)
#define NAMES_IN_QUESTION 100

typedef struct {
    Change change;
    GArray *out_of_sight;
    GArray *typed_reason; /* see Question; or NULL */
    GPtrArray *rows;      /* PlanStep: copies of those not shown yet */
} Flow;

typedef struct {
    GSList *flows; /* whose changes are yet to be reverted */
} Deadlines;

static void deadlines_clear(void *state)
{
    g_clear_pointer(&((Deadlines *)state)->flows, g_slist_free);
}

static Deadlines *deadlines_of(Session *session)
{
    static const StateType type = {sizeof(Deadlines), deadlines_clear};

    return session_state(session, &type);
}

int64_t change_next_revert(Session *session)
{
    int64_t next = 0;

    for (const GSList *link = deadlines_of(session)->flows; link; link = link->next) {
        int64_t deadline = ((Flow *)link->data)->change.deadline;

        next = next ? MIN(next, deadline) : deadline;
    }
    return next ? g_get_real_time() + (next - g_get_monotonic_time()) : 0;
}

static void forget_deadline(Call *call)
{
    Deadlines *deadlines = deadlines_of(call->session);

    deadlines->flows = g_slist_remove(deadlines->flows, call->data);
}

static void flow_free(void *data)
{
    Flow *flow = data;

    plan_free(flow->change.plan);
    g_clear_pointer(&flow->out_of_sight, g_array_unref);
    g_clear_pointer(&flow->typed_reason, g_array_unref);
    g_ptr_array_unref(flow->rows);
    g_free(flow);
}

static bool in_console(const Call *call)
{
    return call->session->front_end->is_console;
}

static void add_rows(Flow *flow, const Plan *plan)
{
    FOR_EACH_STEP(plan, step) {
        PlanStep *row = g_new(PlanStep, 1);

        *row = *step;
        g_ptr_array_add(flow->rows, row);
    }
}

static const PlanStep *worst_step(const Plan *plan)
{
    const PlanStep *worst = NULL;

    FOR_EACH_STEP(plan, step)
        if (!worst || step->severity > worst->severity)
            worst = step;
    return worst;
}

/* The console's log has a line for each port, so its status line needs only the worst. */
static void say_outcome(Call *call, const Plan *plan, const PlanStep *worst)
{
    g_autofree char *text = step_text(call->subnet->fabric, worst);

    if (plan->steps->len == 1)
        call_say(call, worst->severity, "%s", text);
    else
        call_say(call, worst->severity, "%u of %u ports changed; %s",
                 plan_count(plan, OUTCOME_DONE) + plan_count(plan, OUTCOME_NO_LINK),
                 plan->steps->len, text);
}

static void print_outcome(Call *call, const Plan *plan)
{
    g_autoptr(GString) lines = g_string_new(NULL);

    FOR_EACH_STEP(plan, step) {
        g_autofree char *text = step_text(call->subnet->fabric, step);

        g_string_append_printf(lines, "%s\n", text);
    }
    call_show_text(call, call->command->name, lines->str);
}

static void report(Call *call, const Plan *plan, bool is_shown, const GError *error)
{
    const PlanStep *worst = plan ? worst_step(plan) : NULL;

    if (worst && call_wants_rows(call))
        add_rows(call->data, plan);
    else if (worst && in_console(call) && !is_shown)
        say_outcome(call, plan, worst);
    else if (worst && !is_shown)
        print_outcome(call, plan);
    if (error)
        call_fail(call, ERROR_REFUSED, "%s", error->message);
    else if (worst && worst->severity == SEVERITY_ERROR && !in_console(call))
        call_fail(call, ERROR_REFUSED, "%u of %u ports confirmed as asked",
                  plan_count(plan, OUTCOME_DONE) + plan_count(plan, OUTCOME_UNCHANGED),
                  plan->steps->len);
}

/* One document for the whole command, a timed change's revert included. */
static void show_rows(Call *call)
{
    if (call_wants_rows(call))
        call_show_rows(call, ((Flow *)call->data)->rows);
}

static void reverted(Call *call, Request *request)
{
    const Plan *plan = ((RevertRequest *)request)->plan;

    forget_deadline(call);
    report(call, plan, false, request->error);
    if (!plan && !request->error && !in_console(call))
        call_say(call, SEVERITY_INFO, "nothing is left to revert: it was changed again meanwhile");
    show_rows(call);
}

static void await_revert(Call *call, const Change *change)
{
    Flow *flow = call->data;
    Deadlines *deadlines = deadlines_of(call->session);
    g_autofree char *until = moment_text(change->until);

    if (!call->session->quitting) {
        flow->change.deadline = change->deadline;
        deadlines->flows = g_slist_prepend(deadlines->flows, flow);
        call->interrupted = forget_deadline;
    }
    if (!in_console(call))
        call_say(call, SEVERITY_INFO, "reverting at %s, or at once on Ctrl-C", until);
    call->is_idle = !call_wants_rows(call);
    call_submit(call, revert_wait_request_new(change->time), reverted);
}

static void changed(Call *call, Request *request)
{
    const Change *change = &((ChangeRequest *)request)->change;

    report(call, change->plan, change_report_verdicts(call, change), request->error);
    if (change->until)
        await_revert(call, change);
    else
        show_rows(call);
}

static void confirmed(Call *call)
{
    Flow *flow = call->data;
    Change *change = &flow->change;

    if (flow->typed_reason) {
        g_autofree char *reason = text_from_untrusted(flow->typed_reason->data, REASON_SIZE - 1);

        g_strlcpy(change->reason, reason, sizeof change->reason);
    }
    /* A suspended process reverts nothing, and keeps other changes waiting for its lock. */
    if (!in_console(call)) {
        signal(SIGTSTP, SIG_IGN);
        signal(SIGTTIN, SIG_IGN);
        signal(SIGTTOU, SIG_IGN);
    }
    call_submit(call, change_request_new(change), changed);
    change->plan = NULL;
}

static char *question_title(const Call *call, const Plan *plan)
{
    static const char *const openings[ACTION_COUNT] = {
        [ACTION_DISABLE] = "Disable",
        [ACTION_ENABLE] = "Enable",
        [ACTION_RESET] = "Reset",
        [ACTION_DRAIN] = "Drain: disable",
        [ACTION_UNDRAIN] = "Undrain: enable",
        [ACTION_SPEED] = "Set the speed of",
        [ACTION_WIDTH] = "Set the width of",
        [ACTION_FDR10] = "Set FDR10 on",
        [ACTION_UNDO] = "Undo your last change, to",
        [ACTION_RESTORE] = "Revert what is overdue, on",
    };
    unsigned count = plan_count(plan, OUTCOME_PLANNED);
    const char *duration = call_option(call, "for");

    return g_strdup_printf("%s %u port%s%s%s?", openings[plan->action], count, plural(count, "s"),
                           duration ? " for " : "", duration ? duration : "");
}

static void list_out_of_sight(const Call *call, GString *text)
{
    const GArray *ids = ((Flow *)call->data)->out_of_sight;

    if (!ids || !ids->len)
        return;
    g_string_append_printf(text, "%u marked row%s out of sight:", ids->len,
                           ids->len == 1 ? " is" : "s are");
    for (unsigned i = 0; i < MIN(ids->len, NAMES_IN_QUESTION); i++) {
        const Port *port = fabric_port(call->subnet->fabric, g_array_index(ids, PortId, i));

        g_string_append_printf(text, "%s %s", i ? "," : "",
                               (port->number ? port_label(port) : node_label(port->node)).text);
    }
    g_string_append(text, ids->len > NAMES_IN_QUESTION ? " and more\n" : "\n");
}

static const char *force_word(unsigned hazards)
{
    return hazards & HAZARDS_TO_SELF ? "force=self" : hazards ? "force" : NULL;
}

static void ask(Call *call, const Plan *plan)
{
    unsigned hazards = plan->impact->hazards;
    g_autofree char *title = question_title(call, plan);
    g_autofree char *impact = plan_text(call->subnet->fabric, plan, NAMES_IN_QUESTION);
    g_autoptr(GString) details = g_string_new(NULL);

    if (hazards) {
        g_autofree char *why = hazards_text(hazards);

        g_string_append_printf(details, "Warning: %s.\n", why);
    }
    list_out_of_sight(call, details);
    g_string_append(details, impact);

    Flow *flow = call->data;
    if (!*flow->change.reason)
        flow->typed_reason = g_array_sized_new(TRUE, TRUE, sizeof(char), REASON_SIZE);

    Question question = {title, details->str, in_console(call) ? force_word(hazards) : NULL,
                         flow->typed_reason};
    flow->change.accepted = hazards;
    call_ask(call, &question, confirmed);
}

static unsigned unforced_hazards(const Call *call, const Plan *plan)
{
    static const unsigned forced[] = {
        [FORCE_GUARDS] = HAZARDS_TO_OTHERS, [FORCE_SELF] = HAZARDS_TO_OTHERS | HAZARDS_TO_SELF};

    return plan->impact->hazards & ~forced[call->force];
}

static void refuse(Call *call, const Plan *plan, const char *verdict)
{
    g_autofree char *why = hazards_text(plan->impact->hazards);

    call_fail(call, ERROR_REFUSED, "%s: %s; --%s overrides this", verdict, why,
              force_word(plan->impact->hazards));
}

static void say_impact(Call *call, const Plan *plan, unsigned most)
{
    g_autofree char *text = plan_text(call->subnet->fabric, plan, most);
    g_auto(GStrv) lines = g_strsplit(g_strchomp(text), "\n", 0);

    for (char **line = lines; *line; line++)
        call_say(call, SEVERITY_INFO, "%s", *line);
}

static void show_dry_run(Call *call, const Plan *plan)
{
    if (call_wants_rows(call)) {
        say_impact(call, plan, UINT_MAX);
        add_rows(call->data, plan);
        show_rows(call);
    } else {
        g_autofree char *text = plan_text(call->subnet->fabric, plan, UINT_MAX);

        call_show_text(call, "Dry run", text);
    }
    if (unforced_hazards(call, plan))
        refuse(call, plan, "this would be refused");
}

static void planned(Call *call, Request *request)
{
    Flow *flow = call->data;
    Plan *plan = flow->change.plan = g_steal_pointer(&((PlanRequest *)request)->plan);

    if (!plan) {
        call_fail_with(call, g_steal_pointer(&request->error));
    } else if (!plan->steps->len) {
        call_say(call, SEVERITY_INFO, "nothing to %s", action_name(plan->action));
        show_rows(call);
    } else if (call_option(call, "dry-run")) {
        show_dry_run(call, plan);
    } else if (!plan_count(plan, OUTCOME_PLANNED)) {
        confirmed(call); /* nothing is sent, but the records catch up with the ports */
    } else if (!in_console(call) && unforced_hazards(call, plan)) {
        say_impact(call, plan, NAMES_IN_QUESTION);
        refuse(call, plan, "refused");
    } else {
        ask(call, plan);
    }
}

static bool read_reason(Call *call, Change *change)
{
    const char *typed = call_option(call, "reason");
    g_autofree char *reason = text_from_untrusted(typed ? typed : "", typed ? strlen(typed) : 0);

    if (g_strlcpy(change->reason, reason, sizeof change->reason) < sizeof change->reason)
        return true;
    call_fail(call, ERROR_INPUT, "--reason takes at most %d bytes", REASON_SIZE - 1);
    return false;
}

static bool read_duration(Call *call, Change *change)
{
    const char *typed = call_option(call, "for");
    GError *error = NULL;

    if (!typed)
        return true;
    if (!duration_parse(typed, &change->duration, &error))
        call_fail_with(call, error);
    else if (change->duration <= 0 || change->duration > LONGEST_DURATION)
        call_fail(call, ERROR_INPUT, "--for takes a time above zero and up to a week");
    else
        return true;
    return false;
}

void change_start(Call *call, Intent intent, GArray *out_of_sight)
{
    Flow *flow = g_new(Flow, 1);

    *flow = (Flow){.out_of_sight = out_of_sight, .rows = g_ptr_array_new_with_free_func(g_free)};
    call->data = flow;
    call->free_data = flow_free;
    if (read_reason(call, &flow->change) && read_duration(call, &flow->change)) {
        intent.is_timed = flow->change.duration;
        call_submit(call, plan_request_new(intent), planned);
    } else {
        g_clear_pointer(&intent.ports, g_array_unref);
    }
}
