/* The heat map: a line for each switch, a cell for each port. The view's sort column is the heat.
 */
#include "backend/fabric/port.h"
#include "backend/fabric/records.h"
#include "backend/tables/ports.h"
#include "tui/console/screen.h"
#include "tui/views/outline.h"
#include "tui/views/short_names.h"
#include "tui/views/types.h"

#include <math.h>

#define MOST_NAME_WIDTH 32
#define BLOCK 10
#define HOT 0.7

typedef struct {
    Outline outline;
    unsigned port; /* the selected number, on whichever switch */
    int name_width, most_ports;
} Map;

/* Ports stand in blocks of ten where there is room. */
static bool has_blocks(const View *view)
{
    const Map *map = view->state;

    return map->name_width + map->most_ports + map->most_ports / BLOCK + 3 <= view->area.width;
}

static void raise_scale(View *view, const Node *node)
{
    const Column *heat = view->query->sort;

    FOR_EACH_PORT(node, port)
        if (heat && heat->prefetch)
            heat->prefetch(port);
    FOR_EACH_PORT(node, port)
        if (view_admits_port(view, port))
            view->scale = fmax(view->scale, view_figure(view, port));
}

static void build(View *view)
{
    Map *map = view->state = view->state ?: g_new0(Map, 1);

    outline_update(&map->outline, view->subnet->fabric);
    view->scale = view_least_scale(view);
    map->name_width = map->most_ports = 0;
    FOR_EACH(Node, node, map->outline.switches) {
        PortId id = port_id(&node->ports[0]);
        if (!view_admits_node(view, node))
            continue;
        if (!view_least_scale(view))
            raise_scale(view, node);
        view_add(view, (Row){id, node, id, .kind = 1});
        map->name_width = MAX(map->name_width, name_width(node_label(node).text));
        map->most_ports = MAX(map->most_ports, node->port_count);
    }
    int spare = view->area.width - map->most_ports - 2;
    map->name_width = MIN(map->name_width, CLAMP(spare, 8, MOST_NAME_WIDTH));
    int lane = map->name_width + map->most_ports + map->most_ports / BLOCK + 4;
    view->lanes = MAX(view->area.width / lane, 1);
}

/* From 0 to 1. Error rates span powers of ten, and no module is near 0 degrees. */
static double heat_of(View *view, double figure, Style *style)
{
    const char *name = view->query->sort->name;
    double heat;

    *style = STYLE_BAR;
    if (g_str_has_suffix(name, "raw_ber"))
        heat = (log10(figure) + 11) / 7;
    else if (g_str_has_suffix(name, "_ber"))
        heat = (log10(figure) + 19) / 8;
    else if (g_str_equal(name, "cable_temperature"))
        heat = (figure - 20) / 65;
    else
        return figure / view->scale;
    if (heat > HOT)
        *style = STYLE_WARNING;
    return CLAMP(heat, 0.01, 1);
}

static const char *cell_of(View *view, const Port *port, Style *style)
{
    Style trouble = problem_style(port_problem(view->subnet, port));
    double figure = port_is_up(port) ? view_figure(view, port) : NAN;

    *style = trouble ?: STYLE_DIM;
    if (!view_admits_port(view, port) && !view_admits_whole(view, port->node))
        return " ";
    if (screen_is_marked(view->screen, port_id(port))) {
        *style = STYLE_MARKED;
        return "*";
    }
    if (port->facts.phys == PHYS_DISABLED)
        return "x";
    if (trouble && (trouble != STYLE_DIM || isnan(figure)))
        return "!";
    if (!port_is_up(port))
        return node_is_present(port->node) ? "·" : "?";
    if (isnan(figure))
        return "o";
    *style = STYLE_DIM;
    return level_character(figure > 0 ? heat_of(view, figure, style) : 0);
}

static PortId chosen_port(View *view, const Row *row)
{
    const Node *node = row->item;

    return port_id(&node->ports[MIN(MAX(((Map *)view->state)->port, 1), node->port_count)]);
}

static void draw_row(View *view, const Row *row, Pen *pen)
{
    const Map *map = view->state;
    const Node *node = row->item;
    PortId selected = row == view_row(view, view->cursor) ? chosen_port(view, row) : 0;

    name_draw(view, pen,
              selected                ? STYLE_NODE
              : node_is_present(node) ? STYLE_PLAIN
                                      : STYLE_DIM,
              node_label(node).text, map->name_width);
    pen_text(pen, STYLE_PLAIN, " ");
    /* Of a switch too wide for the screen, the part with the selected port shows. */
    int hidden = MAX(MIN((int)map->port, map->most_ports) - pen_room(pen), 0);
    FOR_EACH_PORT(node, port) {
        Style style;
        const char *cell = cell_of(view, port, &style);
        if (port->number <= hidden)
            continue;
        pen->under = port_id(port) == selected ? STYLE_SELECTED : STYLE_PLAIN;
        pen_text(pen, style, cell);
        pen->under = STYLE_PLAIN;
        if (port->number % BLOCK == 0 && has_blocks(view))
            pen_text(pen, STYLE_PLAIN, " ");
    }
}

static void draw_heading(View *view, Pen *pen)
{
    const Row *row = view_row(view, view->cursor);
    const Port *port = row ? fabric_port(view->subnet->fabric, chosen_port(view, row)) : NULL;
    const Column *heat = view->query->sort;
    Cell cell;

    if (!port)
        return;
    names_clear(view);
    for (unsigned i = view->top; i < MIN(view->top + view->page, view->rows->len); i++)
        names_add(view, node_label(view_row(view, i)->item).text);

    bool has_heat =
        heat && (heat->needs & RECORD_DATA || subnet_knows(view->subnet, DATA_COUNTERS));
    const char *value = has_heat ? column_show(heat, port, view->subnet, &cell) : "";
    g_autofree char *figure =
        has_heat ? g_strdup_printf("  %s %s", heat->name, *value ? value : "-") : g_strdup("");
    int room = pen_room(pen) - draw_width(figure) - (int)strlen("  to ");
    int far_width = port->peer ? MIN(name_width(port_label(port->peer).text), room / 2) : 0;

    pen->x++;
    if (port->peer)
        names_add(view, node_label(port->peer->node).text);
    name_draw(view, pen, STYLE_NODE, port_label(port).text,
              MIN(name_width(port_label(port).text), room - far_width));
    if (port->peer) {
        pen_text(pen, STYLE_PLAIN, " to ");
        name_draw(view, pen, STYLE_PLAIN, port_label(port->peer).text, far_width);
    }
    pen_text(pen, STYLE_PLAIN, figure);
}

static void step(View *view, int direction)
{
    const Row *row = view_selected(view);

    if (row) {
        int number = (uint8_t)chosen_port(view, row) + direction;
        ((Map *)view->state)->port = CLAMP(number, 1, ((Node *)row->item)->port_count);
    }
}

static char *row_text(View *view, const Row *row)
{
    const Node *node = row->item;
    GString *text = g_string_new(NULL);
    Style style;

    g_string_printf(text, "%-*s ", ((Map *)view->state)->name_width, node_label(node).text);
    FOR_EACH_PORT(node, port)
        g_string_append(text, cell_of(view, port, &style));
    return g_string_free(text, FALSE);
}

static uint64_t validity(View *view)
{
    return view->area.width * 2 + view->subnet->discovered;
}

static uint64_t freshness(View *view)
{
    return view->subnet->discovered ? traffic_freshness(view) : fabric_freshness(view);
}

static void free_map(void *map)
{
    outline_clear(&((Map *)map)->outline);
    g_free(map);
}

const ViewType map_view = {
    .name = "map",
    .title = "Map",
    .hints = (const Hint[]){{"sort", "heat by"},
                            {"sort -raw_ber", "BER"},
                            {"sort -cable_temperature", "temperature"},
                            {"open", "details"},
                            {"jump", "go to port"},
                            {"filter", "filter"},
                            {"trouble", "trouble only"},
                            {0}},
    .legend = "▁▄█ heat  o up  · down  x disabled  ! problem",
    .table = &ports_table,
    .sort = "-share",
    .rankings = "share,throughput,congestion,error_rate",
    .build = build,
    .validity = validity,
    .freshness = freshness,
    .draw_row = draw_row,
    .draw_heading = draw_heading,
    .row_text = row_text,
    .port = chosen_port,
    .step = step,
    .free_state = free_map,
};
