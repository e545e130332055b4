/* The state of the console, shared by the parts that draw it and those that act on it. */
#pragma once

#include "backend/commands/session/session.h"
#include "backend/subnet/timeline.h"
#include "tui/console/bindings.h"
#include "tui/terminal/keys.h"
#include "tui/views/view.h"

typedef enum {
    TAB_TREE,
    TAB_PROBLEMS,
    TAB_TRAFFIC,
    TAB_EVENTS,
    TAB_HOSTS,
    TAB_MAP,
    TAB_CABLES,
    TAB_COUNT
} Tab;
typedef enum { PANE_MAIN, PANE_DETAILS, PANE_LOG } Pane;

/* What `set` changes. */
typedef struct {
    bool mouse, multicast;
    unsigned lines; /* Lines */
    unsigned log_height;
    char *tree_columns;
} Preferences;

/* What the status line last counted. */
typedef struct {
    unsigned switches, hosts, unnamed, links, sm_lid;
    const Port *sm;
    uint64_t revision, news;
    int64_t taken_at, cost;
} Totals;

/* A search or filter while it is being typed. */
typedef struct {
    View *view;
    RowKey start; /* the selection to go back to */
    bool was_settled;
    char *initial;
    char *error; /* why it has no effect as it stands, or NULL */
} Typing;

struct Screen {
    Preferences preferences;
    Session *session;
    Bindings *bindings;
    bool running; /* curses has the terminal */
    bool ended;   /* the shell has it back */
    bool urgent;  /* somebody waits for the next frame */
    bool too_small, was_wide;
    uint64_t frame;

    View *tabs[TAB_COUNT];
    Tab tab;
    GPtrArray *results; /* Views that commands opened over the tab; the last is on top */
    View *details, *log;
    bool details_shown, log_shown;
    Pane focus;

    GHashTable *marks; /* of PortId */
    GArray *trail;     /* where jumps came from */
    char *search;      /* what `n` looks for, or NULL */
    Typing typing;
    GString *keys; /* the start of a binding of several keys */

    GQueue messages;         /* Events, oldest first */
    unsigned messages_shown; /* the latest so many are on screen */
    GQueue dialogs;
    Totals totals;
    Timeline *timeline; /* as last drawn, in the past; or NULL */
    GArray *watched;    /* the PortIds that the worker was last told are on screen */
};

extern const StateType screen_state;
extern const ViewType *const tab_types[TAB_COUNT];

/* There from before the config is read, though without views until the session opens. */
Screen *screen_of(Session *session);

/* Both do nothing until the screen is up. */
void screen_apply_preferences(Screen *screen);
void screen_apply_tree_columns(Screen *screen);

void screen_open_views(Screen *screen);
void screen_close_views(Screen *screen);

/* Shows another picture of the same subnet, as session_show() does; or the same past one after it
 * has moved in time. Selections, folds, filters and marks stay. */
void screen_show_subnet(Screen *screen, Subnet *subnet);

/* The list that fills most of the screen; the one that keys move in; the one whose row commands
 * act on, which is never the details. */
View *screen_main_view(const Screen *screen);
View *screen_focused_view(const Screen *screen);
View *screen_subject_view(const Screen *screen);
PortId screen_selected_port(const Screen *screen);

/* The filter that follows from tab to tab, or NULL. */
const char *screen_filter(const Screen *screen);

void screen_show_tab(Screen *screen, Tab tab);
void screen_show_result(Screen *screen, View *view);

/* Selects the port, or the node for port 0, in the tree. */
void screen_jump(Screen *screen, const Port *port);
/* Back to where the last jump came from; false if there was none. */
bool screen_return(Screen *screen);

void screen_suspend(Screen *screen);

/* As FrontEnd's `selection`. */
void screen_selection(Screen *screen, GArray *ports, GArray *out_of_sight);

static inline bool screen_is_marked(const Screen *screen, PortId port)
{
    return g_hash_table_contains(screen->marks, GUINT_TO_POINTER(port));
}

/* Whether its command can run on this fabric: writes are neither hinted at nor listed otherwise. */
bool binding_is_available(const Session *session, const Binding *binding);

/* Hands each key or click to whoever has the keyboard: a dialog, the prompt, or the keymap. */
void input_handle(Screen *screen, const Input *input);

/* Until the session is quitting. */
void loop_run(Screen *screen);
