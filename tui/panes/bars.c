#include "tui/panes/panes.h"

#include "backend/commands/calls.h"
#include "tui/panes/dialog.h"
#include "tui/panes/prompt.h"

static const Binding *binding_for(Screen *screen, const char *line)
{
    const Binding *binding =
        bindings_find_line(screen->bindings, screen_focused_view(screen)->type->name, line);

    return binding && binding_is_available(screen->session, binding) ? binding : NULL;
}

/* A page's name and filter matter more than the names of the views under it. */
static bool tabs_are_crowded(Screen *screen)
{
    if (!screen->results->len)
        return false;

    const View *page = screen_main_view(screen);
    int width = draw_width(view_title(page)) + draw_width(page->scope ?: "") + 3;

    for (Tab tab = 0; tab < TAB_COUNT; tab++)
        width += draw_width(tab_types[tab]->title) + (int)strlen(" 1  ");
    return width > COLS;
}

static char *tab_text(Screen *screen, Tab tab)
{
    g_autofree char *line = g_strconcat("view ", tab_types[tab]->name, NULL);
    const Binding *binding = binding_for(screen, line);

    if (binding && tabs_are_crowded(screen))
        return g_strdup_printf(" %s ", binding->keys);
    return g_strdup_printf(" %s%s%s ", binding ? binding->keys : "", binding ? " " : "",
                           tab_types[tab]->title);
}

Tab tab_bar_at(Screen *screen, int x)
{
    Tab tab = 0;

    for (; tab < TAB_COUNT; tab++) {
        g_autofree char *text = tab_text(screen, tab);
        x -= draw_width(text);
        if (x < 0)
            break;
    }
    return tab;
}

void tab_bar_draw(Screen *screen, Pen pen)
{
    for (Tab tab = 0; tab < TAB_COUNT; tab++) {
        g_autofree char *text = tab_text(screen, tab);
        bool current = tab == screen->tab && !screen->results->len;
        pen_text(&pen, current ? STYLE_TAB : STYLE_PLAIN, text);
    }
    if (screen->results->len) {
        const View *page = screen_main_view(screen);
        pen_printf(&pen, STYLE_TAB, " %s ", view_title(page));
        pen_printf(&pen, STYLE_CHANGED, " %s", page->scope ?: "");
    }
}

/* A filter that hides rows must always be visible. That of the tabs is in the status line. */
static void draw_narrowing(View *view, Pen *pen, const char *before, const char *after)
{
    if (view->filter_text && view != view->screen->tabs[view->screen->tab])
        pen_printf(pen, STYLE_CHANGED, "%sfilter: %s%s", before, view->filter_text, after);
    if (view->ignored)
        pen_printf(pen, STYLE_WARNING, "%s%s does not apply here%s", before, view->ignored, after);
    if (view->trouble_only)
        pen_printf(pen, STYLE_CHANGED, "%strouble only%s", before, after);
    if (view->paused)
        pen_printf(pen, STYLE_WARNING, "%spaused%s", before, after);
}

static char *position_text(const View *view)
{
    if (view->rows->len <= view_page(view))
        return g_strdup("");
    if (view->type->pager)
        return g_strdup_printf(" %u-%u/%u ", view->top + 1, view->top + view_page(view),
                               view->rows->len);
    return g_strdup_printf(" %u/%u ", view->cursor + 1, view->rows->len);
}

static void draw_position(const View *view, Pen *pen, const char *filler)
{
    g_autofree char *position = position_text(view);

    if (pen_room(pen) >= draw_width(position)) {
        pen_fill(pen, STYLE_DIM, filler, pen->end - draw_width(position));
        pen_text(pen, STYLE_DIM, position);
    }
}

void pane_rule_draw(View *view, Pen pen, const char *title, bool focused)
{
    pen_text(&pen, STYLE_DIM, "─");
    pen_printf(&pen, focused ? STYLE_TAB : STYLE_TITLE, " %s ", title);
    draw_narrowing(view, &pen, "", " ");
    if (focused || view->type->pager || view->settled)
        draw_position(view, &pen, "─");
    pen_fill(&pen, STYLE_DIM, "─", pen.end);
}

void state_line_draw(Screen *screen, Pen pen)
{
    View *view = screen_main_view(screen);
    unsigned marks = g_hash_table_size(screen->marks);
    const char *running = dialog_is_open(screen) ? NULL : calls_running(screen->session, NULL);

    if (running)
        pen_printf(&pen, STYLE_CHANGED, " `%s` is running ", running);
    if (screen->keys->len)
        pen_printf(&pen, STYLE_KEY, " %s- ", screen->keys->str);
    if (marks)
        pen_printf(&pen, STYLE_MARKED, " %u marked ", marks);
    draw_narrowing(view, &pen, " ", " ");
    if (view->unranked && view->subnet->past)
        pen_text(&pen, STYLE_DIM, " unranked: history has no BER, light or traffic ");
    else if (view->unranked)
        pen_printf(&pen, STYLE_DIM, " no figure for %u of %u links ", view->unranked,
                   view->rows->len);
    if (view->type->legend)
        pen_printf(&pen, STYLE_DIM, " %s", view->type->legend);
    draw_position(view, &pen, " ");
}

static int hint_width(Screen *screen, const Hint *hint)
{
    const Binding *binding = binding_for(screen, hint->line);

    return binding ? draw_width(binding->keys) + draw_width(hint->label) + 3 : 0;
}

static void draw_hint(Screen *screen, Pen *pen, const Hint *hint)
{
    const Binding *binding = binding_for(screen, hint->line);

    if (!binding || hint_width(screen, hint) - 1 > pen_room(pen))
        return;
    pen_printf(pen, STYLE_KEY, " %s", binding->keys);
    pen_printf(pen, STYLE_DIM, " %s", hint->label);
    pen->x++;
}

void hint_bar_draw(Screen *screen, Pen pen)
{
    static const Hint help = {"keys", "help"}, prompt = {"prompt", "command"},
                      quit = {"close", "quit"};
    static const Hint in_past[] = {{"earlier", "earlier"}, {"later", "later"}, {"now", "now"}};
    View *list = screen_main_view(screen);
    Hint leave = screen->results->len ? (Hint){"close", "close"} : quit;
    int kept = hint_width(screen, &prompt) + hint_width(screen, &leave);

    if (dialog_is_open(screen)) {
        pen_printf(&pen, STYLE_DIM, " Esc says no");
        return;
    }
    if (prompt_is_open()) {
        pen_printf(&pen, screen->typing.error ? STYLE_WARNING : STYLE_DIM, " %s",
                   screen->typing.error
                       ?: "Enter accepts, Esc cancels, Tab completes, C-r searches the history");
        return;
    }
    pen.end -= kept;
    draw_hint(screen, &pen, &help);
    if (screen->results->len && view_row_time(list, view_selected(list)))
        draw_hint(screen, &pen, &(Hint){"at", "go to then"});
    for (unsigned i = 0; screen->session->subnet->past && i < G_N_ELEMENTS(in_past); i++)
        draw_hint(screen, &pen, &in_past[i]);
    for (const Hint *hint = screen_focused_view(screen)->type->hints; hint && hint->line; hint++)
        draw_hint(screen, &pen, hint);
    pen.end += kept;
    draw_hint(screen, &pen, &prompt);
    draw_hint(screen, &pen, &leave);
}
