/* Shares a line's width out among a view's columns. */
#pragma once

#include "tui/views/view.h"

#define MAX_FIELDS 64
#define BAR_WIDTH 10
#define SECOND_INDENT 4 /* the least, of a row's second line */

typedef struct {
    const Column *column;
    const Column *port; /* drawn with it, as in "leaf05 [3]"; or NULL */
    const char *title;
    int x, width; /* a width of 0 is out of sight */
    bool has_bar;
    bool below; /* a name that stands on the row's second line */
} Field;

struct Fields {
    Field at[MAX_FIELDS];
    unsigned count;
    bool overflows; /* some are out of sight to the right */
    int name_width; /* of captions */
    int second_x;   /* where a row's second line begins */
    bool stacked;   /* that line is for names; else it is for what is left of a closing sentence */
};

/* For the rows on screen. Columns do not shrink again while one scrolls. */
void fields_lay_out(View *view);

/* The last field, if it is a note or some other sentence; else NULL. */
const Field *fields_sentence(const Fields *fields);

/* `second` has no room if the row is to take one line. */
void cells_draw(View *view, const Row *row, Pen *pen, Pen *second);

/* The text lasts as long as the cell. */
const char *field_cell_text(const Field *field, const Row *row, View *view, Cell *cell);

/* Columns taken by the lines and arrows before a row's first cell. */
int row_indent(const View *view, const Row *row);
int title_indent(const View *view, unsigned field);
