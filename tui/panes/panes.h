/* What stands round the views: the layout, the bars, messages and the prompts. */
#pragma once

#include "tui/console/screen.h"

/* From this width on, the details stand beside the list. */
#define WIDE_COLUMNS 150
#define TAB_BAR_LINE 1

void layout_draw(Screen *screen);

/* The line of the fabrics' tabs, and the session whose tab is at a column, or NULL. */
void fabric_bar_draw(Screen *screen, Pen pen);
Session *fabric_bar_at(Screen *screen, int x);

static inline int fabric_bar_lines(const Screen *screen)
{
    return screen->session->first->next != NULL;
}

/* The lines above and below the panes. */
void status_line_draw(Screen *screen, Pen pen);

void tab_bar_draw(Screen *screen, Pen pen);
/* The tab drawn at this column, or TAB_COUNT. */
Tab tab_bar_at(Screen *screen, int x);

/* Under the tabs, in the past. */
void timeline_draw(Screen *screen, Pen pen);

/* Marks, filter and position, on the line that the prompt and messages borrow. */
void state_line_draw(Screen *screen, Pen pen);

void hint_bar_draw(Screen *screen, Pen pen);

/* A pane's title on a rule. */
void pane_rule_draw(View *view, Pen pen, const char *title, bool focused);

/* What commands say. It stays above the hint bar until the next key. */
void messages_add(Screen *screen, Severity severity, const char *text);
void messages_dismiss(Screen *screen);

/* Upwards from the area's last line, as far as they need. */
void messages_draw(Screen *screen, Area area);

/* All that are kept, as lines. */
char *messages_text(const Screen *screen);

/* For when the screen never came up. */
void messages_print(Screen *screen);

/* The three things that are typed: a command, a search and a filter. */
void prompt_for_command(Screen *screen, const char *initial);

/* These two act on the focused view with each key, and are undone by Esc. */
void prompt_for_search(Screen *screen);
void prompt_for_filter(Screen *screen);

/* Has the worker read what the view's filter and order need. */
void fetch_for_view(View *view);
