#include "tui/views/page.h"

#include "tui/views/types.h"

static void line_free(void *line)
{
    for (Span *span = line; span->text; span++)
        g_free(span->text);
    g_free(line);
}

Page *page_new(const char *source)
{
    Page *page = g_new(Page, 1);

    *page = (Page){g_ptr_array_new_with_free_func(line_free), g_strdup(source)};
    return page;
}

void page_free(void *page)
{
    g_ptr_array_unref(((Page *)page)->lines);
    g_free(((Page *)page)->source);
    g_free(page);
}

int page_width(const View *view)
{
    return MAX((view->area.width ?: COLS) - 1, 10);
}

void page_clear(View *view)
{
    view->state = view->state ?: page_new(NULL);
    g_ptr_array_set_size(((Page *)view->state)->lines, 0);
}

void page_add(View *view, const Span *spans)
{
    GPtrArray *lines = ((Page *)view->state)->lines;
    Span *line = g_new0(Span, MAX_SPANS + 1);
    bool admitted = !view->filter_text;

    for (unsigned i = 0; i < MAX_SPANS && spans[i].text; i++) {
        line[i] = (Span){g_strdup(spans[i].text), spans[i].style, spans[i].x};
        admitted = admitted || strcasestr(spans[i].text, view->filter_text);
    }
    g_ptr_array_add(lines, line);
    if (admitted)
        view_add(view, (Row){lines->len, line, .kind = 1});
}

void page_add_text(View *view, Style style, const char *text)
{
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);

    wrap_list(lines, text, page_width(view));
    for (unsigned i = 0; i < lines->len; i++)
        page_add(view, (Span[]){{lines->pdata[i], style}, {0}});
}

void page_add_gap(View *view)
{
    const Row *last = view_row(view, view->rows->len - 1);
    const Span *spans = last ? last->item : NULL;

    if (spans && (*spans[0].text || spans[1].text))
        page_add_text(view, STYLE_PLAIN, "\n");
}

void page_add_heading(View *view, const char *text)
{
    page_add_gap(view);
    page_add_text(view, STYLE_TITLE, text);
}

void page_draw_row(View *view, const Row *row, Pen *pen)
{
    int left = pen->x;

    for (const Span *span = row->item; span->text; span++) {
        if (span != row->item)
            pen_fill(pen, STYLE_PLAIN, " ", MAX(left + span->x, pen->x + 1));
        pen_text(pen, span->style, span->text);
    }
}

char *page_row_text(View *view, const Row *row)
{
    GString *text = g_string_new(NULL);

    for (const Span *span = row->item; span->text; span++) {
        int gap = span == row->item ? 0 : MAX(span->x - draw_width(text->str), 1);
        g_string_append_printf(text, "%*s%s", gap, "", span->text);
    }
    return g_string_free(text, FALSE);
}

static void build_text(View *view)
{
    page_clear(view);
    page_add_text(view, STYLE_PLAIN, ((Page *)view->state)->source);
}

uint64_t page_validity(View *view)
{
    return page_width(view);
}

const Hint page_hints[] = {{"search", "search"}, {"filter", "filter"}, {0}};

static const ViewType text_view = {
    .name = SCOPE_TEXT,
    .hints = page_hints,
    .pager = true,
    .build = build_text,
    .validity = page_validity,
    PAGE_MEMBERS,
};

View *text_view_new(Screen *screen, const char *title, const char *text)
{
    View *view = view_new(screen, &text_view, page_new(text));

    view->title = g_strdup(title);
    return view;
}
