/* The life of a call: its start, its waits and its end. */
#include "tui/commands/calls.h"

#include <string.h>

typedef enum { WAIT_REQUEST, WAIT_ANSWER, WAIT_TIMER, WAIT_FABRIC } WaitKind;

typedef struct {
    Call *call; /* NULL once the call is dropped with a question still open */
    WaitKind kind;
    Step *then;
    void (*done)(Call *call, Request *request);
    unsigned timer;
} Wait;

typedef struct CallPrivate {
    Invocation *invocation;
    char *given_words; /* the arguments before any group prepared them */
    GList *waits;
    unsigned holds;
    unsigned depth; /* steps that are running */
    Step *when_idle;
    bool failed;
    int *final_status;
} CallPrivate;

static const StateType running_state = {sizeof(GList *)};

static GList **running_calls(Session *session)
{
    return session_state(session, &running_state);
}

static void call_free(Call *call)
{
    GList **running = running_calls(call->session);

    *running = g_list_remove(*running, call);
    for (GList *link = call->private->waits; link; link = link->next) {
        Wait *wait = link->data;

        wait->call = NULL;
        if (wait->timer)
            g_source_remove(wait->timer);
        if (wait->kind != WAIT_ANSWER)
            g_free(wait);
    }
    if (call->free_data && call->data)
        call->free_data(call->data);
    g_list_free(call->private->waits);
    query_free(call->query);
    invocation_free(call->private->invocation);
    g_free(call->private->given_words);
    g_free(call->private);
    g_free(call);
}

static bool is_idle(const Call *call)
{
    return !call->private->waits && !call->private->holds && !call->private->depth;
}

/* Goes on, or ends the call, if nothing is pending. */
static void settle(Call *call)
{
    CallPrivate *private = call->private;

    while (is_idle(call) && private->when_idle && !private->failed) {
        Step *step = private->when_idle;

        private->when_idle = NULL;
        private->depth++;
        step(call);
        private->depth--;
    }
    if (!is_idle(call))
        return;
    if (private->final_status)
        *private->final_status = call->status;
    call_free(call);
}

static void run_step(Call *call, Step *step)
{
    call->private->depth++;
    step(call);
    call->private->depth--;
    settle(call);
}

static Wait *begin_wait(Call *call, WaitKind kind, Step *then)
{
    Wait *wait = g_new(Wait, 1);

    *wait = (Wait){call, kind, then};
    call->private->waits = g_list_prepend(call->private->waits, wait);
    return wait;
}

static Wait end_wait(Wait *wait)
{
    Wait ended = *wait;

    if (wait->call)
        wait->call->private->waits = g_list_remove(wait->call->private->waits, wait);
    g_free(wait);
    return ended;
}

void call_hold(Call *call)
{
    call->private->holds++;
}

void call_release(Call *call)
{
    call->private->holds--;
    settle(call);
}

void call_when_idle(Call *call, Step *then)
{
    call->private->when_idle = then;
}

void call_fail(Call *call, int status, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    call->status = status;
    call->private->failed = true;
    session_say(call->session, SEVERITY_ERROR, "%s", text);
}

void call_fail_with(Call *call, GError *error)
{
    call_fail(call, error_status(error), "%s", error->message);
    g_error_free(error);
}

int error_status(const GError *error)
{
    return error->domain == IBCONSOLE_ERROR ? error->code : ERROR_INPUT;
}

static void on_request_done(Request *request, void *data)
{
    Wait wait = end_wait(data);

    wait.call->private->depth++;
    if (wait.done)
        wait.done(wait.call, request);
    else if (request->error)
        call_fail_with(wait.call, g_error_copy(request->error));
    wait.call->private->depth--;
    settle(wait.call);
}

void call_submit(Call *call, Request *request, void (*done)(Call *call, Request *request))
{
    if (!call->session->worker) {
        request_free(request);
        call_fail(call, ERROR_INPUT, "%s needs a live fabric for that", call->command->name);
        return;
    }

    Wait *wait = begin_wait(call, WAIT_REQUEST, NULL);
    wait->done = done;
    worker_submit(call->session->worker, request, on_request_done, wait);
}

static void decline(Call *call)
{
    call->status = ERROR_REFUSED;
    call_say(call, SEVERITY_INFO, "nothing was changed");
}

static void on_answer(bool yes, void *data)
{
    Wait wait = end_wait(data);

    if (wait.call)
        run_step(wait.call, yes && !wait.call->session->quitting ? wait.then : decline);
}

void call_ask(Call *call, const Question *question, Step *yes)
{
    const FrontEnd *front_end = call->session->front_end;
    Wait *wait = begin_wait(call, WAIT_ANSWER, yes);

    /* In the console, no option spares the typed word. */
    if (call->yes && !(question->word && front_end->is_console))
        on_answer(true, wait);
    else
        front_end->ask(call->session, question, on_answer, wait);
}

static gboolean on_timer(void *data)
{
    Wait wait = end_wait(data);

    run_step(wait.call, wait.then);
    return G_SOURCE_REMOVE;
}

void call_after(Call *call, unsigned delay_ms, Step *then)
{
    Wait *wait = begin_wait(call, WAIT_TIMER, then);

    wait->timer = g_timeout_add(delay_ms, on_timer, wait);
}

/* Discovery fails while our own port is disabled, which is just when `enable` is needed. */
static bool may_mend_own_link(const Call *call)
{
    return call->command->flags & WRITES && session_shortfall(call->session) &&
           call->session->fabric->origin;
}

static bool open_session(Call *call)
{
    GError *error = NULL;

    if (call->session->fabric || session_open(call->session, &error))
        return true;
    call_fail_with(call, error);
    return false;
}

void call_await_fabric(Call *call, Step *then)
{
    Session *session = call->session;

    if (!open_session(call))
        return;
    if (session->discovered || may_mend_own_link(call)) {
        then(call);
    } else if (session_shortfall(session)) {
        call_fail_with(call, g_error_copy(session_shortfall(session)));
    } else {
        begin_wait(call, WAIT_FABRIC, then);
        if (session->front_end->is_console)
            call_say(call, SEVERITY_INFO, "%s waits for discovery to end", call->command->name);
    }
}

static Wait *first_fabric_wait(Session *session)
{
    for (GList *call = *running_calls(session); call; call = call->next)
        for (GList *link = ((Call *)call->data)->private->waits; link; link = link->next)
            if (((Wait *)link->data)->kind == WAIT_FABRIC)
                return link->data;
    return NULL;
}

void calls_resume(Session *session)
{
    for (Wait *first; (session->discovered || session_shortfall(session)) &&
                      (first = first_fabric_wait(session));) {
        Wait wait = end_wait(first);

        wait.call->private->depth++;
        call_await_fabric(wait.call, wait.then);
        wait.call->private->depth--;
        settle(wait.call);
    }
}

void calls_interrupt(Session *session)
{
    g_autoptr(GList) calls = g_list_copy(*running_calls(session));

    for (GList *link = calls; link; link = link->next) {
        Call *call = link->data;

        if (g_list_find(*running_calls(session), call) && call->interrupted)
            run_step(call, call->interrupted);
    }
}

bool calls_are_writing(Session *session)
{
    for (const GList *link = *running_calls(session); link; link = link->next)
        if (((const Call *)link->data)->command->flags & WRITES)
            return true;
    return false;
}

void calls_drop(Session *session)
{
    for (GList *link = *running_calls(session), *next; link; link = next) {
        Call *call = link->data;

        next = link->next;
        if (call->private->depth)
            continue;
        if (call->status && call->private->final_status)
            *call->private->final_status = call->status;
        call_free(call);
    }
}

const char *call_option(const Call *call, const char *name)
{
    return invocation_option(call->private->invocation, name);
}

static bool read_force(Call *call, GError **error)
{
    const char *force = call_option(call, "force");

    if (force && *force && g_ascii_strcasecmp(force, "self")) {
        g_set_error(error, IBCONSOLE_ERROR, ERROR_INPUT, "write --force or --force=self");
        return false;
    }
    call->force = !force ? FORCE_NONE : *force ? FORCE_SELF : FORCE_GUARDS;
    return true;
}

static bool read_query(Call *call, GError **error)
{
    const char *format = call_option(call, "format"), *columns = call_option(call, "columns"),
               *sort = call_option(call, "sort");
    const Table *table = call->command->table;

    if (format && !format_parse(format, &call->format, error))
        return false;
    if (!table)
        return true;
    call->query = query_new(table, call->format);
    if ((columns && !query_set_columns(call->query, columns, error)) ||
        (sort && !query_set_sort(call->query, sort, error)))
        return false;
    return !call->command->filters || (call->query->filter = filter_new(table, call->args, error));
}

static void run_prepared(Call *call)
{
    g_autofree char *words = command_join(call->args);
    GError *error = NULL;

    if (call->command->filters && strcmp(words, call->private->given_words) != 0) {
        filter_free(call->query->filter);
        call->query->filter = filter_new(call->query->table, call->args, &error);
    }
    if (error)
        call_fail_with(call, error);
    else
        call->command->run(call);
}

static void prepare(Call *call)
{
    call->private->given_words = command_join(call->args);
    FOR_EACH_GROUP(group)
        if (group->prepare && !call->private->failed)
            group->prepare(call);
    call_when_idle(call, run_prepared);
}

static void start_on_fabric(Call *call)
{
    if (!open_session(call))
        return;
    if (call->command->meanwhile)
        call->command->meanwhile(call);
    if (!call->private->failed)
        call_await_fabric(call, prepare);
}

void call_start(Session *session, Invocation *invocation, unsigned where, int *status)
{
    const Command *command = invocation->command;
    GList **running = running_calls(session);
    Call *call = g_new(Call, 1);
    GError *error = NULL;

    *call = (Call){session, command, (char **)invocation->args->pdata, invocation->args->len - 1};
    call->private = g_new(CallPrivate, 1);
    *call->private = (CallPrivate){invocation, .depth = 1, .final_status = status};
    call->yes = call_option(call, "yes") != NULL;
    *running = g_list_append(*running, call);
    if (status)
        *status = STATUS_UNFINISHED;

    if (!command_may_run(session, command, where, call_option(call, "dry-run"), &error) ||
        !read_force(call, &error) || !read_query(call, &error))
        call_fail_with(call, error);
    else if (command->flags & (NEEDS_FABRIC | NEEDS_LIVE | WRITES))
        start_on_fabric(call);
    else
        command->run(call);
    call->private->depth--;
    settle(call);
}
