#include "tui/panes/panes.h"

#include "tui/panes/dialog.h"
#include "tui/panes/prompt.h"
#include "tui/views/view.h"

#define LEAST_LINES 7
#define LEAST_COLUMNS 20
#define LEAST_LIST_LINES 6
#define PREVIEW_LINES 4
#define LEAST_DETAILS_COLUMNS 63 /* the longest label, and two GUIDs */

static Area cut_bottom(Area *area, int lines)
{
    area->height -= lines;
    return (Area){area->y + area->height, area->x, lines, area->width};
}

static Area cut_top(Area *area, int lines)
{
    area->y += lines;
    area->height -= lines;
    return (Area){area->y - lines, area->x, lines, area->width};
}

/* Leaves two columns between them for a rule. */
static Area cut_right(Area *area, int columns)
{
    area->width -= columns + 2;
    for (int line = 0; line < area->height; line++) {
        Pen pen = pen_at((Area){area->y, area->x + area->width, area->height, 2}, line);
        pen_text(&pen, STYLE_DIM, " │");
    }
    return (Area){area->y, area->x + area->width + 2, area->height, columns};
}

static void draw_pane(View *view, Area area, const char *title, bool focused)
{
    if (area.height < 2) {
        view->area = (Area){0};
        return;
    }
    Area rule = cut_top(&area, 1);
    grid_draw(view, area, focused);
    pane_rule_draw(view, pen_at(rule, 0), title, focused);
}

static Label details_title(Screen *screen)
{
    const Port *port = fabric_port(screen->session->subnet->fabric, screen_selected_port(screen));

    return !port ? (Label){"Details"} : port->number ? port_label(port) : node_label(port->node);
}

/* 0 where the log would repeat the list, be empty for good, or crowd out the rest. */
static int log_lines(const Screen *screen, Area body, bool details_below)
{
    const View *list = screen_main_view(screen);
    int wanted = (int)(screen->preferences.log_height ?: MAX((unsigned)body.height / 6, 3)) + 1;

    if (!screen->log_shown || !subnet_knows(screen->session->subnet, DATA_EVENTS) ||
        list == screen->tabs[TAB_EVENTS] || list->type->pager ||
        (details_below && body.height < 36 && screen->focus != PANE_LOG))
        return 0;
    return CLAMP(body.height - LEAST_LIST_LINES, 0, wanted);
}

/* Rows that are sentences seldom fit their column, so the first lines of the details are shown
 * too. */
static bool wants_preview(View *list, Area body)
{
    return list->type->explain && body.width < WIDE_COLUMNS &&
           body.height >= PREVIEW_LINES + 2 * LEAST_LIST_LINES && view_selected(list);
}

static void draw_panes(Screen *screen, Area body)
{
    View *list = screen_main_view(screen);
    bool wide = body.width >= WIDE_COLUMNS;

    /* The details come by themselves where they cover nothing, and go where they would. */
    if (wide != screen->was_wide)
        screen->details_shown = screen->was_wide = wide;

    bool details_shown = screen->details_shown && !list->type->pager;
    Area log = cut_bottom(&body, log_lines(screen, body, details_shown && !wide)), details = {0};

    if (details_shown && wide)
        details = cut_right(&body, CLAMP(body.width * 3 / 8, LEAST_DETAILS_COLUMNS, 80));
    else if (details_shown)
        details = cut_bottom(&body, body.height - MAX(body.height / 3, MIN(body.height, 3)));
    else if (wants_preview(list, body))
        details = cut_bottom(&body, PREVIEW_LINES);
    if ((screen->focus == PANE_LOG && log.height < 2) ||
        (screen->focus == PANE_DETAILS && (!details_shown || details.height < 2)))
        screen->focus = PANE_MAIN;

    /* A preview is the details' first lines, and they open there too. */
    if (!details_shown)
        screen->details->cursor = 0;
    /* Left alone, the log shows the latest. */
    if (screen->focus != PANE_LOG && !screen->log->paused)
        view_select(screen->log, UINT_MAX);

    grid_draw(list, body, screen->focus == PANE_MAIN);
    draw_pane(screen->log, log, view_title(screen->log), screen->focus == PANE_LOG);
    draw_pane(screen->details, details, details_title(screen).text, screen->focus == PANE_DETAILS);
}

/* Gives whether the cursor shows, and where. */
static bool draw_all(Screen *screen, int *y, int *x)
{
    Area body = {0, 0, LINES, COLS};
    Area fabrics = cut_top(&body, fabric_bar_lines(screen));
    Area top = cut_top(&body, 2), bottom = cut_bottom(&body, 2);
    Area strip = cut_top(&body, screen->session->subnet->past != NULL);
    Area above_hints = {body.y, 0, body.height + 1, COLS};
    Pen line = pen_at(bottom, 0);

    if (fabrics.height)
        fabric_bar_draw(screen, pen_at(fabrics, 0));
    status_line_draw(screen, pen_at(top, 0));
    tab_bar_draw(screen, pen_at(top, TAB_BAR_LINE));
    if (strip.height)
        timeline_draw(screen, pen_at(strip, 0));
    draw_panes(screen, body);
    hint_bar_draw(screen, pen_at(bottom, 1));
    if (dialog_is_open(screen)) {
        state_line_draw(screen, line);
        return dialog_draw(screen, (Area){top.y + 1, 0, LINES - top.y - 2, COLS}, y, x);
    }
    if (prompt_is_open()) {
        messages_draw(screen, body);
        prompt_draw_matches(body);
        *y = line.y;
        *x = prompt_draw(&line);
        return true;
    }
    state_line_draw(screen, line);
    messages_draw(screen, above_hints);
    return false;
}

void layout_draw(Screen *screen)
{
    bool has_cursor = false;
    int y = 0, x = 0;

    screen->frame++;
    screen->too_small = LINES < LEAST_LINES + fabric_bar_lines(screen) || COLS < LEAST_COLUMNS;
    erase();
    if (screen->too_small) {
        Pen pen = pen_at((Area){0, 0, LINES, COLS}, 0);
        pen_text(&pen, STYLE_PLAIN, "Window too small");
    } else {
        has_cursor = draw_all(screen, &y, &x);
    }
    leaveok(stdscr, !has_cursor);
    move(y, x);
    curs_set(has_cursor);
    refresh();
}
