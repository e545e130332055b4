/* The line editor: readline, fed by our own event loop and drawn by curses. There is only one. */
#pragma once

#include "tui/terminal/draw.h"
#include "tui/terminal/keys.h"

typedef struct {
    const char *label;
    const char *history; /* the name of the history to use */

    /* Each may be NULL. `finished` gets NULL when the prompt was cancelled. */
    void (*changed)(const char *line, void *data);
    void (*finished)(const char *line, void *data);
    /* As complete_line(). */
    GPtrArray *(*complete)(const char *line, size_t *start, void *data);
} PromptType;

void prompt_open(const PromptType *type, const char *initial, void *data);
bool prompt_is_open(void);
void prompt_input(const Input *input);

/* Draws on the pen's line, and gives the cursor's column. */
int prompt_draw(Pen *pen);

/* Lists the completions on offer, if any, at the bottom of the area. */
void prompt_draw_matches(Area area);

/* As Esc would, if it is open. */
void prompt_cancel(void);

/* Gives readline this history. */
void prompt_history_select(const char *name);

/* Adds to the selected one. A line that may hold a key is left out. */
void prompt_history_remember(const char *line);

void prompt_history_forget_all(void);
