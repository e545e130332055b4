#include "tui/console/screen.h"

#include "backend/commands/calls.h"
#include "backend/commands/change.h"
#include "tui/panes/panes.h"
#include "tui/panes/prompt.h"
#include "tui/terminal/terminal.h"
#include "tui/views/types.h"

#define MAX_RESULTS 8
#define MAX_TRAIL 100

typedef struct {
    Tab tab;
    RowKey key;
    PortId port;
    char *filter; /* that the jump had to clear, or NULL */
} Origin;

const ViewType *const tab_types[TAB_COUNT] = {
    &tree_view, &problems_view, &traffic_view, &events_view, &hosts_view, &map_view, &cables_view,
};

static void origin_clear(void *origin)
{
    g_free(((Origin *)origin)->filter);
}

static void screen_clear(void *state)
{
    Screen *screen = state;

    if (!screen->session)
        return;
    g_ptr_array_unref(screen->bindings);
    g_ptr_array_unref(screen->results);
    g_hash_table_unref(screen->marks);
    g_array_unref(screen->trail);
    g_array_unref(screen->watched);
    g_string_free(screen->keys, TRUE);
    g_free(screen->search);
    g_list_free_full(screen->messages.head, (GDestroyNotify)event_free);
}

const StateType screen_state = {sizeof(Screen), screen_clear};

Screen *screen_of(Session *session)
{
    Screen *screen = session_state(session, &screen_state);

    if (!screen->session) {
        screen->session = session;
        screen->bindings = session == session->first
                               ? bindings_new()
                               : g_ptr_array_ref(screen_of(session->first)->bindings);
        screen->results = g_ptr_array_new_with_free_func((GDestroyNotify)view_free);
        screen->marks = g_hash_table_new(NULL, NULL);
        screen->trail = g_array_new(FALSE, FALSE, sizeof(Origin));
        g_array_set_clear_func(screen->trail, origin_clear);
        screen->watched = g_array_new(FALSE, FALSE, sizeof(PortId));
        screen->keys = g_string_new(NULL);
    }
    return screen;
}

void screen_close_views(Screen *screen)
{
    prompt_cancel();
    for (Tab tab = 0; tab < TAB_COUNT; tab++)
        g_clear_pointer(&screen->tabs[tab], view_free);
    g_clear_pointer(&screen->details, view_free);
    g_clear_pointer(&screen->log, view_free);
    g_ptr_array_set_size(screen->results, 0);
    g_hash_table_remove_all(screen->marks);
    g_array_set_size(screen->trail, 0);
    g_array_set_size(screen->watched, 0);
    screen->totals = (Totals){.revision = UINT64_MAX};
    g_clear_pointer(&screen->timeline, g_free);
}

void screen_open_views(Screen *screen)
{
    screen_close_views(screen);
    for (Tab tab = 0; tab < TAB_COUNT; tab++)
        screen->tabs[tab] = view_new(screen, tab_types[tab], NULL);
    screen->details = view_new(screen, &details_view, NULL);
    screen->log = view_new(screen, &log_view, NULL);
    screen->focus = PANE_MAIN;
    screen_apply_tree_columns(screen);
}

View *screen_main_view(const Screen *screen)
{
    const GPtrArray *results = screen->results;

    return results->len ? results->pdata[results->len - 1] : screen->tabs[screen->tab];
}

View *screen_subject_view(const Screen *screen)
{
    return screen->focus == PANE_LOG ? screen->log : screen_main_view(screen);
}

View *screen_focused_view(const Screen *screen)
{
    return screen->focus == PANE_DETAILS ? screen->details : screen_subject_view(screen);
}

PortId screen_selected_port(const Screen *screen)
{
    return view_selected_port(screen_subject_view(screen));
}

const char *screen_filter(const Screen *screen)
{
    return screen->tabs[screen->tab]->filter_text;
}

/* The view that is being searched or filtered may be about to go. */
static void stop_typing(Screen *screen)
{
    if (screen->typing.view)
        prompt_cancel();
}

/* A list of changes or events is true at any time, and one of ports has live cells. */
static bool survives(View *result, const Subnet *subnet)
{
    if (result->query && result->query->table->collect)
        return result->subnet == subnet;
    return view_row_time(result, view_selected(result));
}

static void carry_view(View *view, Subnet *subnet)
{
    view_invalidate(view);
    view->paused = false;
    if (view->subnet == subnet)
        return;
    view_change_subnet(view, subnet);
    if (view->state)
        view->type->free_state(g_steal_pointer(&view->state));
    view->settled &= !view->type->follows;
}

static void carry_marks(Screen *screen, const Fabric *to, const Fabric *from)
{
    g_autoptr(GHashTable) marks = screen->marks;

    screen->marks = g_hash_table_new(NULL, NULL);
    FOR_EACH_KEY(void, mark, marks) {
        PortId id = port_id_in(to, from, GPOINTER_TO_UINT(mark));

        if (id)
            g_hash_table_add(screen->marks, GUINT_TO_POINTER(id));
    }
}

void screen_show_subnet(Screen *screen, Subnet *subnet)
{
    Subnet *former = screen->session->subnet;

    stop_typing(screen);
    for (unsigned i = screen->results->len; i--;) {
        View *result = screen->results->pdata[i];

        if (survives(result, subnet))
            view_change_subnet(result, subnet);
        else
            g_ptr_array_remove_index(screen->results, i);
    }
    for (Tab tab = 0; tab < TAB_COUNT; tab++)
        carry_view(screen->tabs[tab], subnet);
    carry_view(screen->details, subnet);
    carry_view(screen->log, subnet);
    if (subnet != former) {
        carry_marks(screen, subnet->fabric, former->fabric);
        g_array_set_size(screen->trail, 0);
        g_array_set_size(screen->watched, 0);
        g_clear_pointer(&screen->timeline, g_free);
    }
    screen->totals = (Totals){.revision = UINT64_MAX};
    session_show(screen->session, subnet);
}

/* It can fail where a file that it names has gone. */
static void take_filter(View *view, const char *text)
{
    g_autoptr(GError) error = NULL;

    if (g_strcmp0(text, view->filter_text) == 0)
        return;
    if (view_set_filter(view, text ?: "", &error))
        return fetch_for_view(view);
    view_set_filter(view, "", NULL);
    session_say(view->screen->session, SEVERITY_WARNING, "the filter is off: %s", error->message);
}

void screen_show_tab(Screen *screen, Tab tab)
{
    stop_typing(screen);
    take_filter(screen->tabs[tab], screen_filter(screen));
    g_ptr_array_set_size(screen->results, 0);
    screen->tab = tab;
    screen->focus = PANE_MAIN;
}

void screen_show_result(Screen *screen, View *view)
{
    GPtrArray *results = screen->results;

    stop_typing(screen);
    if (results->len && g_strcmp0(view_title(screen_main_view(screen)), view_title(view)) == 0)
        g_ptr_array_remove_index(results, results->len - 1);
    if (results->len == MAX_RESULTS)
        g_ptr_array_remove_index(results, 0);
    g_ptr_array_add(results, view);
    screen->focus = PANE_MAIN;
}

/* A filter that hides the destination has to go. Gives a copy of it then. */
static char *reveal(View *view, PortId port)
{
    if (view_reveal(view, 0, port) || !view_is_narrowed(view))
        return NULL;

    char *filter = g_strdup(view->filter_text);
    view_set_filter(view, "", NULL);
    view->trouble_only = false;
    view_reveal(view, 0, port);
    return filter;
}

void screen_jump(Screen *screen, const Port *port)
{
    View *from = screen->tabs[screen->tab];
    const Row *row = view_selected(from);
    Origin origin = {screen->tab, row ? row->key : 0, view_selected_port(from)};

    if (screen->trail->len == MAX_TRAIL)
        g_array_remove_index(screen->trail, 0);
    screen_show_tab(screen, TAB_TREE);
    origin.filter = reveal(screen->tabs[TAB_TREE], port_id(port));
    g_array_append_val(screen->trail, origin);
}

bool screen_return(Screen *screen)
{
    if (!screen->trail->len)
        return false;

    Origin origin = g_array_index(screen->trail, Origin, screen->trail->len - 1);
    screen_show_tab(screen, origin.tab);
    if (origin.filter)
        take_filter(screen->tabs[origin.tab], origin.filter);
    view_reveal(screen->tabs[origin.tab], origin.key, origin.port);
    g_array_set_size(screen->trail, screen->trail->len - 1);
    return true;
}

void screen_suspend(Screen *screen)
{
    bool will_revert = false, is_writing = false;

    for (Session *session = screen->session->first; session; session = session->next) {
        will_revert |= change_next_revert(session) != 0;
        is_writing |= calls_are_writing(session);
    }
    if (will_revert)
        session_say(
            screen->session, SEVERITY_WARNING,
            "a stopped console could not revert the timed change; `keep` or `undo` it first");
    else if (is_writing)
        session_say(
            screen->session, SEVERITY_WARNING,
            "a stopped console would hold up other admins' changes; let this one end first");
    else
        terminal_suspend();
}

static int by_name(const void *a, const void *b, void *fabric)
{
    const Port *first = fabric_port(fabric, *(const PortId *)a);
    const Port *second = fabric_port(fabric, *(const PortId *)b);

    return node_compare(first->node, second->node) ?: first->number - second->number;
}

void screen_selection(Screen *screen, GArray *ports, GArray *out_of_sight)
{
    View *subject = screen_subject_view(screen);
    const Row *selected = view_selected(subject);
    g_autoptr(GHashTable) visible = g_hash_table_new(NULL, NULL);

    /* The row that is acted on stays selected, wherever that makes it go. */
    if (!g_hash_table_size(screen->marks) && selected) {
        view_row_ports(subject, selected, ports);
        view_select(subject, subject->cursor);
    }
    g_autoptr(GArray) shown = view_visible_ports(screen_main_view(screen));
    for (unsigned i = 0; i < shown->len; i++)
        g_hash_table_add(visible, GUINT_TO_POINTER(g_array_index(shown, PortId, i)));
    FOR_EACH_KEY(void, mark, screen->marks) {
        PortId port = GPOINTER_TO_UINT(mark);
        g_array_append_val(ports, port);
        if (out_of_sight && !g_hash_table_contains(visible, mark))
            g_array_append_val(out_of_sight, port);
    }
    g_array_sort_with_data(ports, by_name, screen->session->subnet->fabric);
    if (out_of_sight)
        g_array_sort_with_data(out_of_sight, by_name, screen->session->subnet->fabric);
}

bool binding_is_available(const Session *session, const Binding *binding)
{
    const Command *command = command_check_line(binding->line, NULL);

    return command && command_is_available(session, command);
}

void screen_apply_preferences(Screen *screen)
{
    if (!screen->running)
        return;
    styles_apply();
    draw_use_lines(screen->preferences.lines);
    terminal_use_mouse(screen->preferences.mouse);
}

void screen_apply_tree_columns(Screen *screen)
{
    if (!screen->running)
        return;
    view_set_columns(screen->tabs[TAB_TREE], NULL, NULL);
    view_set_columns(screen->tabs[TAB_TREE], screen->preferences.tree_columns, NULL);
}
