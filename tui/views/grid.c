#include "tui/views/view.h"

#include "tui/console/screen.h"
#include "tui/views/fields.h"
#include "tui/views/short_names.h"
#include "tui/views/types.h"

static void draw_branch(View *view, const Row *row, Pen *pen)
{
    const char *branch = row->fold == FOLD_OPEN     ? "▾ "
                         : row->fold == FOLD_CLOSED ? "▸ "
                         : !row->depth              ? "  "
                         : row->last                ? "└ "
                                                    : "├ ";

    if (!view->type->nested)
        return;
    pen_fill(pen, STYLE_PLAIN, " ", pen->x + 2 * row->depth);
    pen_text(pen, row->fold ? STYLE_PLAIN : STYLE_DIM, branch);
}

static void draw_caption(View *view, const Row *row, Pen *pen)
{
    const Fields *fields = view->fields;
    Caption caption = {0};
    const Field *last = &fields->at[fields->count - 1];

    view->type->caption(view, row, &caption);
    int width = MAX(fields->name_width, fields->at[0].width) - row_indent(view, row);
    /* Among the rows of a table, its text starts at the second column. */
    if (!row->port && row->depth && fields->count > 1 && !fields->stacked)
        width = fields->at[1].x - pen->x - 2;
    g_autofree char *text = without_maker(caption.text);
    int rest = draw_width(text) + (caption.note.known ? draw_width(caption.note.text) + 2 : 0) + 2;
    /* Lining up matters less than a whole note. */
    width = MIN(width, MAX(pen_room(pen) - rest, name_width(caption.name.text)));
    if (!row->port)
        width = MAX(width, draw_width(caption.name.text));
    name_draw(view, pen, caption.style, caption.name.text, width);
    pen_text(pen, STYLE_PLAIN, "  ");
    pen_field(pen, caption.style == STYLE_DIM ? STYLE_DIM : STYLE_PLAIN, text,
              MIN(draw_width(text), pen_room(pen)), FIT_WORDS);
    if (caption.note.known) {
        int x = MIN(last->x, pen->end - draw_width(caption.note.text));
        pen_fill(pen, STYLE_PLAIN, " ", MAX(x, pen->x + 2));
        pen_text(pen, style_of_tone(caption.note.tone), caption.note.text);
    }
}

char *grid_caption_text(View *view, const Row *row)
{
    Caption caption = {0};

    if (view->type->row_text)
        return view->type->row_text(view, row);
    view->type->caption(view, row, &caption);
    return g_strjoin("  ", caption.name.text, caption.text, caption.note.text, NULL);
}

/* One column that says, also without colour, that a row is marked or in trouble. */
static void draw_gutter(View *view, const Row *row, Pen *pen)
{
    Style trouble = problem_style(row_problem(view, row));

    if (screen_is_marked(view->screen, row->port))
        pen_text(pen, STYLE_MARKED, "*");
    else
        pen_text(pen, trouble, trouble ? "!" : " ");
}

static void draw_row(View *view, unsigned index, bool focused, Pen *pen, Pen *second)
{
    const Row *row = view_row(view, index);
    bool selected = index == view->cursor && !view->type->pager;

    pen->highlight = view->screen->search;
    if (selected && focused && !view->type->step)
        pen->under = STYLE_SELECTED;
    else if (screen_is_marked(view->screen, row->port))
        pen->under = STYLE_MARKED;
    second->under = pen->under;
    second->highlight = pen->highlight;
    if (selected && view != view->screen->log && (!focused || view->type->step))
        pen_text(pen, STYLE_KEY, ">");
    else
        draw_gutter(view, row, pen);

    draw_branch(view, row, pen);
    if (view->type->draw_row)
        view->type->draw_row(view, row, pen);
    else if (row->kind)
        draw_caption(view, row, pen);
    else
        cells_draw(view, row, pen, second);
    pen_fill(pen, STYLE_PLAIN, " ", pen->end);
    pen_fill(second, STYLE_PLAIN, " ", second->end);
}

static void draw_titles(View *view, Pen *pen)
{
    const Fields *fields = view->fields;

    for (unsigned f = 0; f < fields->count; f++) {
        const Field *field = &fields->at[f];
        const Query *query = view->query;
        const char *arrow = field->column != query->sort ? "" : query->descending ? "▼" : "▲";
        g_autofree char *title = g_strconcat(field->title, arrow, NULL);
        bool right = column_aligns_right(field->column) && (f || !view->type->nested);
        if (field->below || field->width < draw_width(title))
            continue;
        pen_fill(pen, STYLE_PLAIN, " ", field->x + title_indent(view, f));
        pen_field(pen, *arrow ? STYLE_TITLE : STYLE_DIM, title,
                  field->x + field->width - pen->x - (field->has_bar ? BAR_WIDTH + 1 : 0),
                  right ? FIT_RIGHT : FIT_LEFT);
    }
    pen->x = pen->end - 1;
    if (fields->overflows && pen->x > view->area.x)
        pen_text(pen, STYLE_KEY, "→");
    pen->x = view->area.x;
    if (view->columns_skipped)
        pen_text(pen, STYLE_KEY, "←");
}

static const char *why_empty(View *view)
{
    const Subnet *subnet = view->subnet;

    if (!subnet->discovered && subnet->shortfall && view->query && !view->type->follows)
        return subnet->shortfall->message;
    if (view->filter_text && subnet->discovered)
        return "Nothing matches the filter.";
    if (view->trouble_only && subnet->discovered)
        return "No trouble is known here.";
    return (view->type->why_empty ? view->type->why_empty(view) : NULL) ?: "Nothing to show.";
}

static void draw_empty(View *view)
{
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);

    wrap_text(lines, why_empty(view), view->area.width - 2);
    for (unsigned i = 0; i < lines->len; i++) {
        Pen pen = pen_at(view->area, (view->area.height > 6) + (int)i);
        pen_printf(&pen, STYLE_DIM, " %s", (char *)lines->pdata[i]);
    }
}

/* The nth row on screen. The first keeps showing the parent of the rows below it. */
static unsigned row_shown(const View *view, unsigned nth)
{
    int parent = nth == 0 && view->cursor != view->top ? view_parent(view, view->top + 1) : -1;

    return parent >= 0 ? (unsigned)parent : view->top + nth;
}

void grid_draw(View *view, Area area, bool focused)
{
    Area banner = area;

    if (view->type->banner_lines)
        view_refresh(view);

    bool has_banner =
        area.height > 2 * view->type->banner_lines && view->unranked < view->rows->len;
    banner.height = has_banner ? view->type->banner_lines : 0;
    area.y += banner.height;
    area.height -= banner.height;

    Pen heading = pen_at(area, 0);

    if (!view->type->headless && area.height > 1) {
        area.y++;
        area.height--;
    } else {
        heading.end = heading.x;
    }
    view_place(view, area);
    if (banner.height)
        view->type->draw_banner(view, banner);
    if (view->type->draw_heading)
        view->type->draw_heading(view, &heading);
    if (!view->rows->len) {
        draw_empty(view);
        return;
    }
    if (!view->type->draw_row) {
        /* Rows may have got a second line, or lost it. */
        fields_lay_out(view);
        view_place(view, area);
        draw_titles(view, &heading);
    }
    for (int line = 0, shown = 0; area.height > 0 && shown < (int)view->page; shown++) {
        int lines = grid_row_lines(view, view->top + shown);
        Area lane = area;
        lane.width = area.width / (int)view->lanes;
        lane.x += line / area.height * lane.width;
        Pen pen = pen_at(lane, line % area.height),
            second = pen_at(lane, lines > 1 ? line + 1 : -1);
        if (view->top + shown < view->rows->len)
            draw_row(view, row_shown(view, shown), focused, &pen, &second);
        line += lines;
    }
}

unsigned grid_row_at(View *view, int y, int x)
{
    int lane = (x - view->area.x) * (int)view->lanes / view->area.width;
    int line = lane * view->area.height + y - view->area.y;
    unsigned shown = 0;

    while ((line -= grid_row_lines(view, view->top + shown)) >= 0)
        shown++;
    return shown < view->page ? row_shown(view, shown) : view->rows->len;
}

const Column *grid_column_at(View *view, int x)
{
    for (unsigned f = 0; f < view->fields->count; f++) {
        const Field *field = &view->fields->at[f];
        if (!field->below && x >= field->x && x < field->x + field->width)
            return field->column;
    }
    return NULL;
}
