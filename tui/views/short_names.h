/* Fits names into narrow columns, so that two nodes on screen never look the same. */
#pragma once

#include "tui/views/view.h"

/* Forgets the names on screen; notes one. A name may end in a port, as in "leaf05 [3] (1/2/1)". */
void names_clear(View *view);
void names_add(View *view, const char *name);

/* The columns that the name takes where it is not cut. */
int name_width(const char *name);

/* Takes exactly `width` columns. What it leaves out is not what tells it from a noted name. */
void name_draw(View *view, Pen *pen, Style style, const char *name, int width);

/* Without the maker's name that factory names begin or end with. The details have it. */
char *without_maker(const char *text);
