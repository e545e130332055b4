/* Moves a view's selection, and keeps it in sight. */
#include "tui/views/view.h"

#define SCROLL_MARGIN 2

void view_select(View *view, unsigned index)
{
    unsigned last = MAX(view->rows->len, 1) - 1;

    view->cursor = MIN(index, last);
    view->settled = !view->type->follows || view->cursor < last;
}

/* How many rows fit on screen, going from one up or down. Missing rows count as one line. */
static unsigned rows_that_fit(View *view, unsigned from, int direction)
{
    int lines = view->area.height * (int)view->lanes;
    unsigned count = 0;

    while ((lines -= grid_row_lines(view, from + count * direction)) >= 0)
        count++;
    return MAX(count, 1);
}

/* The top of the page that ends with the row. */
static unsigned top_above(View *view, unsigned last)
{
    return last + 1 - MIN(rows_that_fit(view, last, -1), last + 1);
}

static unsigned last_top(View *view)
{
    return top_above(view, MAX(view->rows->len, 1) - 1);
}

static unsigned stepped(unsigned from, int by, unsigned most)
{
    return CLAMP((int64_t)from + by, 0, (int64_t)most);
}

void view_move(View *view, int rows)
{
    view_refresh(view);
    view_select(view, stepped(view->cursor, rows, view->type->pager ? last_top(view) : UINT_MAX));
}

void view_scroll(View *view, int rows)
{
    view_move(view, rows);
    view->top = stepped(view->top, rows, last_top(view));
}

void view_place(View *view, Area area)
{
    if (area.width != view->area.width)
        g_array_set_size(view->widths, 0);
    view->area = area;
    view_refresh(view);

    unsigned margin = MIN(SCROLL_MARGIN, (rows_that_fit(view, view->cursor, 1) - 1) / 4);
    if (view->type->pager)
        view->top = view->cursor;
    else if (view->cursor < view->top + margin)
        view->top = view->cursor - MIN(margin, view->cursor);
    else
        view->top = MAX(view->top, top_above(view, view->cursor + margin));
    view->top = MIN(view->top, last_top(view));
    view->page = rows_that_fit(view, view->top, 1);
}
