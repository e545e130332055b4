#include "tui/panes/panes.h"

#include "backend/commands/command.h"
#include "backend/subnet/require.h"
#include "backend/tables/name_set.h"
#include "tui/panes/prompt.h"
#include "tui/views/view.h"

static GPtrArray *complete_command(const char *line, size_t *start, void *screen)
{
    return complete_line(((Screen *)screen)->session, line, start);
}

static void run_command(const char *line, void *screen)
{
    if (!line || !*line)
        return;
    name_set_forget_pipes(line);
    command_run_line(((Screen *)screen)->session, line);
}

void prompt_for_command(Screen *screen, const char *initial)
{
    static const PromptType type = {":", "command", NULL, run_command, complete_command};

    prompt_open(&type, initial, screen);
}

static void begin_typing(Screen *screen, const PromptType *type, const char *initial)
{
    View *view = screen_focused_view(screen);
    const Row *row = view_selected(view);

    screen->typing = (Typing){view, row ? row->key : 0, view->settled, g_strdup(initial)};
    prompt_open(type, initial, screen);
}

static void return_to_start(const Typing *typing)
{
    view_reveal(typing->view, typing->start, 0);
    typing->view->settled = typing->was_settled;
}

static void typing_end(Screen *screen)
{
    g_free(screen->typing.initial);
    g_free(screen->typing.error);
    screen->typing = (Typing){0};
}

static void search_changed(const char *text, void *data)
{
    Screen *screen = data;
    Typing *typing = &screen->typing;

    g_clear_pointer(&typing->error, g_free);
    g_free(screen->search);
    screen->search = *text ? g_strdup(text) : NULL;
    if (*text && view_search(typing->view, text, typing->start, 0))
        return;
    if (*text)
        typing->error = g_strdup_printf("\"%s\" not found", text);
    return_to_start(typing);
}

static void search_finished(const char *text, void *data)
{
    Screen *screen = data;

    search_changed(text ?: "", screen);
    if (screen->typing.error)
        session_say(screen->session, SEVERITY_WARNING, "%s", screen->typing.error);
    typing_end(screen);
}

static GPtrArray *complete_for_view(const char *line, size_t *start, void *data)
{
    const View *view = ((Screen *)data)->typing.view;

    return view->query
               ? complete_filter_line(view->screen->session, view->query->table, line, start)
               : g_ptr_array_new();
}

void prompt_for_search(Screen *screen)
{
    static const PromptType type = {"/", "search", search_changed, search_finished,
                                    complete_for_view};

    begin_typing(screen, &type, "");
}

static void require_for_view(void *subnet, DataSet data, GArray *ports)
{
    subnet_require(subnet, data, ports, NULL, NULL);
}

void fetch_for_view(View *view)
{
    if (view->query)
        query_require(view->query, view->subnet, require_for_view, view->subnet);
}

/* Half a word is often no filter yet; the last good one stays meanwhile. */
static void filter_changed(const char *text, void *data)
{
    Typing *typing = &((Screen *)data)->typing;
    g_autoptr(GError) error = NULL;

    g_clear_pointer(&typing->error, g_free);
    if (!view_set_filter(typing->view, text, &error))
        typing->error = g_strdup(error->message);
}

static void filter_finished(const char *text, void *data)
{
    Screen *screen = data;
    Typing *typing = &screen->typing;

    if (text)
        filter_changed(text, screen);
    if (text && typing->error)
        session_say(screen->session, SEVERITY_ERROR, "%s", typing->error);
    if (text && !typing->error) {
        fetch_for_view(typing->view);
        /* Events may name nodes of long ago. */
        if (typing->view->query && typing->view->query->filter && !typing->view->type->follows &&
            screen->session->subnet->discovered)
            filter_warn_of_unknown_names(typing->view->query->filter, screen->session->subnet);
    } else {
        view_set_filter(typing->view, typing->initial, NULL);
        return_to_start(typing);
    }
    typing_end(screen);
}

void prompt_for_filter(Screen *screen)
{
    static const PromptType type = {"filter: ", "filter", filter_changed, filter_finished,
                                    complete_for_view};

    begin_typing(screen, &type, screen_focused_view(screen)->filter_text ?: "");
}
