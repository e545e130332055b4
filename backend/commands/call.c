/* A running call: what it waits for, and its end. */
#include "backend/commands/call_private.h"
#include "backend/commands/fabrics.h"

typedef struct {
    Call *call; /* NULL once the call is dropped with a question still open */
    Step *then;
    void (*done)(Call *call, Request *request);
    unsigned timer;
    bool is_question;
} Wait;

static const StateType running_state = {sizeof(GList *)};

GList **running_calls(Session *session)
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
        if (!wait->is_question)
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

static bool is_idle(const CallPrivate *private)
{
    return !private->waits && !private->other_waits && !private->depth && !private->on_fabric;
}

/* Goes on, or ends the call, if nothing is pending. */
static void go_on_if_idle(Call *call)
{
    CallPrivate *private = call->private;

    while (is_idle(private) && private->when_idle && !private->failed) {
        Step *step = private->when_idle;

        private->when_idle = NULL;
        private->depth++;
        step(call);
        private->depth--;
    }
    if (!is_idle(private))
        return;
    if (private->final_status)
        *private->final_status = call->status;
    call_free(call);
}

void call_run_step(Call *call, Step *step)
{
    call->private->depth++;
    step(call);
    call->private->depth--;
    go_on_if_idle(call);
}

static Wait *begin_wait(Call *call, Step *then)
{
    Wait *wait = g_new(Wait, 1);

    *wait = (Wait){call, then};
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

void call_begin_wait(Call *call)
{
    call->private->other_waits++;
}

void call_end_wait(Call *call)
{
    call->private->other_waits--;
    go_on_if_idle(call);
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
    go_on_if_idle(wait.call);
}

void call_submit(Call *call, Request *request, void (*done)(Call *call, Request *request))
{
    if (!subnet_can_send(call->subnet)) {
        request_free(request);
        call_fail(call, ERROR_INPUT, "%s needs a live fabric for that", call->command->name);
        return;
    }

    Wait *wait = begin_wait(call, NULL);
    wait->done = done;
    subnet_submit(call->subnet, request, on_request_done, wait);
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
        call_run_step(wait.call, yes && !wait.call->session->quitting ? wait.then : decline);
}

void call_ask(Call *call, const Question *question, Step *yes)
{
    const FrontEnd *front_end = call->session->front_end;
    Wait *wait = begin_wait(call, yes);

    wait->is_question = true;
    /* In the console, no option spares the typed word. */
    if (call->yes && !(question->word && front_end->is_console))
        return on_answer(true, wait);

    g_autofree char *title = call_title_with_fabric(call, question->title);
    Question whole = *question;
    whole.title = title;
    front_end->ask(call->session, &whole, on_answer, wait);
}

void call_ask_to_replace(Call *call, const char *path, Step *write)
{
    g_autofree char *title = g_strdup_printf("Replace %s?", path);

    if (call->session->front_end->is_console && g_file_test(path, G_FILE_TEST_IS_REGULAR))
        call_ask(call, &(Question){title, "A file of that name is there already."}, write);
    else
        write(call);
}

static gboolean on_timer(void *data)
{
    Wait wait = end_wait(data);

    call_run_step(wait.call, wait.then);
    return G_SOURCE_REMOVE;
}

void call_after(Call *call, unsigned delay_ms, Step *then)
{
    Wait *wait = begin_wait(call, then);

    wait->timer = g_timeout_add(delay_ms, on_timer, wait);
}

void calls_interrupt(Session *session)
{
    g_autoptr(GList) calls = g_list_copy(*running_calls(session));

    for (GList *link = calls; link; link = link->next) {
        Call *call = link->data;

        if (g_list_find(*running_calls(session), call) && call->interrupted)
            call_run_step(call, call->interrupted);
    }
}

bool calls_are_writing(Session *session)
{
    for (const GList *link = *running_calls(session); link; link = link->next)
        if (((const Call *)link->data)->command->flags & WRITES)
            return true;
    return false;
}

const char *calls_running(Session *session, const Call *except)
{
    for (const GList *link = *running_calls(session); link; link = link->next)
        if (link->data != except && !((const Call *)link->data)->is_idle)
            return ((const Call *)link->data)->command->name;
    return NULL;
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
