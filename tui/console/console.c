#include "tui/console/console.h"

#include "backend/commands/call.h"
#include "backend/commands/config/config.h"
#include "backend/commands/fabrics.h"
#include "tui/console/fabric_tabs.h"
#include "tui/console/screen.h"
#include "tui/panes/dialog.h"
#include "tui/panes/panes.h"
#include "tui/panes/prompt.h"
#include "tui/terminal/terminal.h"
#include "tui/views/types.h"

static void say(Session *session, Severity severity, const char *text)
{
    Screen *screen = screen_shown(screen_of(session));
    const char *name = screen->session != session ? subnet_name(session->present) : NULL;
    g_autofree char *whole = name ? g_strconcat(name, ": ", text, NULL) : NULL;

    messages_add(screen, severity, whole ?: text);
    if (screen->ended)
        messages_print(screen);
}

/* A single line needs no page of its own. */
static void show_text(Session *session, const char *title, const char *text)
{
    Screen *screen = screen_of(session);
    const char *first_end = strchr(text, '\n');
    g_autofree char *trimmed = g_strchomp(g_strdup(text));

    if (!screen->running || !first_end || !first_end[1])
        say(session, SEVERITY_INFO, trimmed);
    else
        screen_show_result(screen, text_view_new(screen, title, text));
    screen->urgent = true;
}

static void show_rows(Session *session, const Query *query, const GPtrArray *rows)
{
    Screen *screen = screen_of(session);

    if (screen->running)
        screen_show_result(screen, result_view_new(screen, query, rows));
    screen->urgent = true;
}

static void ask(Session *session, const Question *question, Answer *answer, void *data)
{
    Screen *screen = screen_of(session);

    if (screen->running)
        dialog_ask(screen, question, answer, data);
    else
        answer(false, data);
}

static void selection(Session *session, GArray *ports, GArray *out_of_sight)
{
    if (screen_of(session)->running)
        screen_selection(screen_of(session), ports, out_of_sight);
}

static PortId subject(Session *session)
{
    Screen *screen = screen_of(session);

    return screen->running ? screen_selected_port(screen) : 0;
}

static const char *shared_filter(Session *session)
{
    Screen *screen = screen_of(session);

    return screen->running ? screen_filter(screen) : NULL;
}

static void jump(Session *session, const Port *port)
{
    if (screen_of(session)->running)
        screen_jump(screen_of(session), port);
}

static void on_event(Session *session, const Event *event)
{
    Screen *screen = screen_of(session);

    if (screen->running)
        view_stir(screen_main_view(screen));
}

static void start_screen(Screen *screen)
{
    screen->running = true;
    screen->details_shown = screen->was_wide = COLS >= WIDE_COLUMNS;
    screen->log_shown = true;
    screen_open_views(screen);
}

static void opened(Session *session)
{
    if (screen_of(session)->running)
        screen_open_views(screen_of(session));
    else if (screen_of(session->first)->running)
        start_screen(screen_of(session));
}

static const FrontEnd front_end = {
    .is_console = true,
    .say = say,
    .show_text = show_text,
    .show_rows = show_rows,
    .ask = ask,
    .selection = selection,
    .subject = subject,
    .filter = shared_filter,
    .jump = jump,
    .event = on_event,
    .opened = opened,
};

static bool prepare(Session *session, GError **error)
{
    if (!terminal_check(error) || !keymap_load(session, "default", error))
        return false;
    /* Before the config, so that the user's own bindings win. */
    if (session->options.keymap && !keymap_load(session, session->options.keymap, error))
        return false;
    return config_read_all(session, error) && fabrics_add_sessions(session, NULL, error) &&
           session_open(session, error) && terminal_open(error);
}

static void run(Screen *screen)
{
    keys_start();
    start_screen(screen);
    screen_apply_preferences(screen);
    fabric_tabs_open(screen->session);

    loop_run(screen);

    fabric_tabs_close(screen->session);
    for (Session *session = screen->session->first; session; session = session->next) {
        screen_close_views(screen_of(session));
        screen_of(session)->running = false;
        dialogs_decline(screen_of(session));
    }
    prompt_history_forget_all();
    keys_stop();
    terminal_close();
    messages_dismiss(screen_shown(screen));
}

int console_run(Session *session)
{
    Screen *screen = screen_of(session);
    g_autoptr(GError) error = NULL;

    session->front_end = &front_end;
    if (prepare(session, &error))
        run(screen);
    else
        session_say(session, SEVERITY_ERROR, "%s", error->message);

    /* What happens on the way out, such as a timed change being reverted, is said in the shell. */
    screen = screen_shown(screen);
    screen->ended = true;
    messages_print(screen);
    sessions_close(session);
    return error ? error_status(error) : 0;
}
