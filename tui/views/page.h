/* Views whose rows are lines of text: their state is a Page, which their `build` fills. */
#pragma once

#include "tui/views/view.h"

#define MAX_SPANS 3

typedef struct {
    char *text;
    Style style;
    int x; /* where it starts, unless the span before it is longer */
} Span;

typedef struct {
    GPtrArray *lines;
    char *source; /* the type's own */
} Page;

Page *page_new(const char *source);
void page_free(void *page);

/* The columns that a line has. */
int page_width(const View *view);

/* To begin a build with. */
void page_clear(View *view);

/* Copies the spans, which end with one that has no text. The filter is applied here. */
void page_add(View *view, const Span *spans);
/* Wraps it. */
void page_add_text(View *view, Style style, const char *text);
/* An empty line, unless there is one or nothing before it. A heading brings its own. */
void page_add_gap(View *view);
void page_add_heading(View *view, const char *text);

/* For the ViewType. */
extern const Hint page_hints[];
uint64_t page_validity(View *view);
void page_draw_row(View *view, const Row *row, Pen *pen);
char *page_row_text(View *view, const Row *row);

#define PAGE_MEMBERS \
    .headless = true, .draw_row = page_draw_row, .row_text = page_row_text, .free_state = page_free
