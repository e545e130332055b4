/* Commands that take the console to another time. */
#include "backend/commands/calls.h"
#include "backend/subnet/past.h"
#include "backend/tables/events.h"
#include "tui/console/commands/actions.h"

/* A command that is under way holds ports of the picture that it was started on. */
static bool may_leave(Call *call)
{
    const Session *session = call->session;
    const char *other = calls_running(call->session, call);

    if (!session->present->past && !subnet_can_send(session->present))
        call_fail(call, ERROR_INPUT, "a saved fabric has no history");
    else if (other)
        call_fail(call, ERROR_INPUT, "wait for `%s` to end", other);
    return !call->status;
}

static bool go_to(Call *call, int64_t time)
{
    Subnet *subnet = call->session->subnet;
    GError *error = NULL;

    if (subnet->past)
        subnet_move_to(subnet, time, &error);
    else
        subnet = session_open_past(call->session, time, &error);
    if (error) {
        call_fail_with(call, error);
        return false;
    }
    screen_show_subnet(call_screen(call), subnet);
    if (subnet->shortfall)
        call_say(call, SEVERITY_WARNING, "%s", subnet->shortfall->message);
    return true;
}

/* Each picture has a log of its own. */
static void select_event(View *view, int64_t time)
{
    g_autoptr(GArray) all = view_all_rows(view);

    for (unsigned i = 0; i < all->len; i++)
        if (view_row_time(view, &g_array_index(all, Row, i)) == time)
            return view_reveal_row(view, all, i);
}

static void go_to_row(Call *call)
{
    View *view = screen_subject_view(call_screen(call));
    int64_t time = view_row_time(view, view_selected(view));

    if (!time)
        return call_fail(call, ERROR_INPUT,
                         "select an event or a row of `history`, or give a time, as in `at 2h`");

    bool is_event = g_str_equal(view->query->table->name, events_table.name);
    bool is_log = view->type->follows;
    if (go_to(call, is_event ? subnet_time_after_event(call->subnet, time) : time) && is_log)
        select_event(view, time);
}

void run_at(Call *call)
{
    g_autofree char *text = g_strjoinv(" ", call->args);
    GError *error = NULL;
    int64_t time;

    if (!may_leave(call))
        return;
    if (!call->arg_count)
        go_to_row(call);
    else if (past_time_parse(text, &time, &error))
        go_to(call, time);
    else
        call_fail_with(call, error);
}

static void step(Call *call, bool forwards)
{
    GError *error = NULL;

    if (!may_leave(call))
        return;

    int64_t time = subnet_next_change(call->subnet, forwards, &error);
    if (error)
        call_fail_with(call, error);
    else if (time)
        go_to(call, time);
    else
        call_say(call, SEVERITY_INFO, "%s",
                 forwards ? "no later change is recorded" : "the history begins here");
}

void run_earlier(Call *call)
{
    step(call, false);
}

void run_later(Call *call)
{
    step(call, true);
}

void run_now(Call *call)
{
    Subnet *present = call->session->present;

    if (!call->subnet->past || !may_leave(call))
        return;
    if (!present->past)
        screen_show_subnet(call_screen(call), present);
    else if (go_to(call, TIME_LATEST))
        call_say(call, SEVERITY_INFO, "this is the latest record; `attach` opens the live fabric");
}
