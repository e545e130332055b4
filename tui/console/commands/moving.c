/* Commands that move the selection, and open and close things. */
#include "backend/fabric/port.h"
#include "tui/console/commands/actions.h"
#include "tui/panes/panes.h"
#include "tui/views/view.h"

enum {
    MOVE_UP,
    MOVE_DOWN,
    MOVE_PAGE_UP,
    MOVE_PAGE_DOWN,
    MOVE_HALF_UP,
    MOVE_HALF_DOWN,
    MOVE_FIRST,
    MOVE_LAST,
    MOVE_PREVIOUS_NODE,
    MOVE_NEXT_NODE,
    MOVE_LEFT,
    MOVE_RIGHT,
};

const char *const move_words[] = {
    "up",   "down",          "page-up",   "page-down", "half-up", "half-down", "first",
    "last", "previous-node", "next-node", "left",      "right",   NULL,
};
const char *const all_word[] = {"all", NULL};
const char *const search_words[] = {"forward", "backward", NULL};

static void move_to_node(View *view, int direction)
{
    const Row *row;

    for (unsigned i = view->cursor + direction; (row = view_row(view, i)); i += direction) {
        if (row->fold && row->item && (row->port || !row->depth)) {
            view_select(view, i);
            return;
        }
    }
}

static void move_in(View *view, int where)
{
    int direction = where % 2 ? 1 : -1, page = MAX((int)view_page(view) - 1, 1);

    if (where <= MOVE_DOWN)
        view_move(view, direction);
    else if (where <= MOVE_PAGE_DOWN)
        view_scroll(view, direction * page);
    else if (where <= MOVE_HALF_DOWN)
        view_scroll(view, direction * (page + 1) / 2);
    else if (where <= MOVE_LAST)
        view_move(view, direction * INT_MAX);
    else if (where <= MOVE_NEXT_NODE)
        move_to_node(view, direction);
    else if (view->type->step)
        view->type->step(view, direction);
    else
        view->columns_skipped = MAX((int)view->columns_skipped + direction, 0);
}

void run_move(Call *call)
{
    int where = call_choice(call, -1);

    if (where >= 0)
        move_in(call_view(call), where);
}

void run_scroll_details(Call *call)
{
    int where = call_choice(call, -1);

    if (where >= 0)
        move_in(call_screen(call)->details, where);
}

void run_fold(Call *call)
{
    View *view = call_view(call);
    const Row *row = view_selected(view);

    if (call->arg_count) {
        if (call_choice(call, -1) >= 0)
            view_fold_all(view, FOLD_CLOSED);
        return;
    }
    if (row && row->fold != FOLD_OPEN && view_parent(view, view->cursor) >= 0) {
        view_select(view, view_parent(view, view->cursor));
        row = view_row(view, view->cursor);
    }
    if (row && row->fold)
        view_set_fold(view, row->key, FOLD_CLOSED);
}

void run_unfold(Call *call)
{
    View *view = call_view(call);
    const Row *row = view_selected(view);

    if (call->arg_count) {
        if (call_choice(call, -1) >= 0)
            view_fold_all(view, FOLD_OPEN);
    } else if (row && row->fold == FOLD_CLOSED) {
        view_set_fold(view, row->key, FOLD_OPEN);
    } else if (row && row->fold == FOLD_OPEN) {
        view_move(view, 1);
    }
}

void run_open(Call *call)
{
    Screen *screen = call_screen(call);
    View *view = call_view(call);
    const Row *row = view_selected(view);

    if (!row || view->type->pager)
        return;
    if (row->fold)
        view_set_fold(view, row->key, row->fold == FOLD_OPEN ? FOLD_CLOSED : FOLD_OPEN);
    else
        screen->details_shown = !screen->details_shown;
}

/* Undoes one thing, the most passing first. */
void run_back(Call *call)
{
    Screen *screen = call_screen(call);
    View *view = call_view(call);
    bool covers_list = screen->details_shown && screen->details->area.height && COLS < WIDE_COLUMNS;

    if (covers_list) {
        screen->details_shown = false;
    } else if (screen->search) {
        g_clear_pointer(&screen->search, g_free);
    } else if (view->filter_text) {
        view_set_filter(view, "", NULL);
    } else if (view->trouble_only) {
        view->trouble_only = false;
        view_narrowing_changed(view);
    } else if (screen->focus != PANE_MAIN) {
        screen->focus = PANE_MAIN;
    } else if (screen->results->len) {
        g_ptr_array_remove_index(screen->results, screen->results->len - 1);
    } else {
        screen_return(screen);
    }
}

void run_close(Call *call)
{
    Screen *screen = call_screen(call);

    if (screen->results->len)
        g_ptr_array_remove_index(screen->results, screen->results->len - 1);
    else
        run_quit(call);
}

static const Port *selected_port(Call *call)
{
    PortId id = screen_selected_port(call_screen(call));

    if (!id)
        call_fail(call, ERROR_INPUT, "this row is about no port or node of the fabric");
    return fabric_port(call->subnet->fabric, id);
}

/* An adapter as a whole stands for its first port that is cabled. */
static const Port *far_end(const Port *port)
{
    if (port->number || node_is_switch(port->node))
        return port_last_peer(port);
    FOR_EACH_PORT(port->node, own)
        if (port_last_peer(own))
            return port_last_peer(own);
    return NULL;
}

void run_peer(Call *call)
{
    const Port *port = selected_port(call), *peer = port ? far_end(port) : NULL;

    if (peer && peer->node->facts.presence != NODE_DISMISSED)
        call_jump(call, peer);
    else if (port && port->number)
        call_fail(call, ERROR_INPUT, "nothing is known to be cabled to %s", port_label(port).text);
    else if (port)
        call_fail(call, ERROR_INPUT, "select one of its ports first");
}

void run_jump(Call *call)
{
    if (!call->arg_count) {
        const Port *port = selected_port(call);
        if (port)
            call_jump(call, port);
        return;
    }

    g_autoptr(Found) found = call_find(call, call->args[0], call_arg(call, 1), NULL);
    if (!found)
        return;
    const Node *node = found->nodes->pdata[0];
    const Port *port = found->whole_nodes ? &node->ports[0] : found->ports->pdata[0];
    /* For a host, jump to its switch port, which is what an admin acts on. */
    call_jump(call, node_is_switch(node) || call->arg_count > 1 ? port : far_end(port) ?: port);
}

void run_return(Call *call)
{
    if (!screen_return(call_screen(call)))
        call_say(call, SEVERITY_INFO, "there is no jump to return from");
}

static void search(Call *call, int direction)
{
    View *view = call_view(call);
    const Row *row = view_selected(view);
    const char *text = call_screen(call)->search;

    if (!text)
        call_fail(call, ERROR_INPUT, "nothing has been searched for yet");
    else if (!view_search(view, text, row ? row->key : 0, direction))
        call_say(call, SEVERITY_WARNING, "\"%s\" not found", text);
}

void run_search(Call *call)
{
    Screen *screen = call_screen(call);

    if (!call->arg_count) {
        prompt_for_search(screen);
        return;
    }
    g_free(screen->search);
    screen->search = g_strjoinv(" ", call->args);
    search(call, 0);
}

void run_search_again(Call *call)
{
    int backward = call_choice(call, 0);

    if (backward >= 0)
        search(call, backward ? -1 : 1);
}

void run_view(Call *call)
{
    Screen *screen = call_screen(call);
    const char *name = call->args[0];

    for (Tab tab = 0; tab < TAB_COUNT; tab++) {
        if (g_ascii_strcasecmp(name, tab_types[tab]->name) == 0) {
            screen_show_tab(screen, tab);
            return;
        }
    }
    call_fail(call, ERROR_INPUT,
              "the views are tree, problems, traffic, events, hosts, map and cables; not \"%s\"",
              name);
}

void complete_view(Completion *completion)
{
    for (Tab tab = 0; tab < TAB_COUNT && !completion->arg_count; tab++)
        completion_offer(completion, tab_types[tab]->name);
}

void run_focus(Call *call)
{
    Screen *screen = call_screen(call);

    if (screen->focus == PANE_MAIN && screen->details_shown && screen->details->area.height)
        screen->focus = PANE_DETAILS;
    else if (screen->focus != PANE_LOG && screen->log->area.height)
        screen->focus = PANE_LOG;
    else
        screen->focus = PANE_MAIN;
}
