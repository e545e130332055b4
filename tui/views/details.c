/* The details pane: what is wrong with the selected row, its facts, its graphs and its past. */
#include "backend/tables/details.h"
#include "backend/fabric/event_log.h"
#include "backend/fabric/port.h"
#include "backend/fabric/records.h"
#include "backend/fabric/traffic.h"
#include "backend/text/times.h"
#include "tui/console/screen.h"
#include "tui/views/page.h"
#include "tui/views/types.h"

#include <math.h>

#define LATEST_EVENTS 3
#define HISTORY_EVENTS 50

/* Those that lead, or the others; both line up alike. */
static void add_facts(View *view, const GArray *details, bool leading)
{
    int label_width = 0, near_width = 0, far_width = 0;

    FOR_EACH_ELEMENT(const Detail, detail, details) {
        label_width = MAX(label_width, draw_width(detail->label) + 2);
        if (detail->far && *detail->far) {
            near_width = MAX(near_width, draw_width(detail->near) + 2);
            far_width = MAX(far_width, draw_width(detail->far));
        }
    }
    int room = page_width(view) - label_width;
    if (near_width + far_width > room)
        near_width = MIN(near_width, MAX(room / 2, room - far_width));

    page_add_gap(view);
    FOR_EACH_ELEMENT(const Detail, detail, details) {
        if (detail->leads != leading)
            continue;
        g_autoptr(GPtrArray) near = g_ptr_array_new_with_free_func(g_free);
        g_autoptr(GPtrArray) far = g_ptr_array_new_with_free_func(g_free);
        wrap_text(far, detail->far ?: "", room - near_width);
        wrap_text(near, detail->near, far->len ? near_width - 1 : room);
        for (unsigned line = 0; line < MAX(near->len, far->len); line++) {
            page_add(view, (Span[]){{line ? "" : (char *)detail->label, STYLE_DIM},
                                    {line < near->len ? near->pdata[line] : "",
                                     style_of_tone(detail->near_tone), label_width},
                                    {line < far->len ? far->pdata[line] : NULL,
                                     style_of_tone(detail->far_tone), label_width + near_width}});
        }
    }
}

static void add_graph(View *view, const Port *port, Series series, char *label, const char *unit)
{
    double rates[HISTORY_LENGTH], peak = NAN;
    unsigned count = counters_history(port, series, rates);
    g_autoptr(GString) graph = g_string_new(NULL);

    for (unsigned i = 0; i < count; i++)
        peak = fmax(peak, rates[i]);
    if (isnan(peak))
        return;
    g_string_printf(graph, "%*s", HISTORY_LENGTH - (int)count, "");
    for (unsigned i = 0; i < count; i++)
        g_string_append(graph, isnan(rates[i]) ? " " : level_character(peak ? rates[i] / peak : 0));
    g_autofree char *scale = g_strdup_printf("peak %s%s", amount_of(peak).text, unit);
    Style style = !peak ? STYLE_DIM : series == SERIES_ERRORS ? STYLE_ERROR : STYLE_BAR;
    page_add(view, (Span[]){{label, STYLE_DIM}, {graph->str, style, 13}, {scale, STYLE_PLAIN}});
}

static void add_graphs(View *view, const Port *port)
{
    page_add_gap(view);
    add_graph(view, port, SERIES_XMIT, "Xmit bytes", "B/s");
    add_graph(view, port, SERIES_RCV, "Rcv bytes", "B/s");
    add_graph(view, port, SERIES_WAIT, "Xmit wait", "/s");
    add_graph(view, port, SERIES_ERRORS, "Errors here", "/s");
    if (port->peer)
        add_graph(view, port->peer, SERIES_ERRORS, "Errors there", "/s");
}

static bool concerns(const Event *event, const Port *port)
{
    uint64_t guid = port->node->guid;

    /* A switch's trap does not say which of its ports has changed. */
    return port->number ? event_concerns_port(event, port) &&
                              (event->kind != EVENT_LINK_TRAP || event->port >= 0)
                        : event->node_guid == guid || event->peer_guid == guid;
}

/* The latest first. */
static GPtrArray *history_of(const EventLog *log, const Port *port)
{
    GPtrArray *events = g_ptr_array_new();

    for (GList *link = log->lines.tail; link && events->len < HISTORY_EVENTS; link = link->prev) {
        const LogLine *line = link->data;
        unsigned folded = line->folded ? line->folded->len : 0;
        for (unsigned i = folded + 1; i-- > 0 && events->len < HISTORY_EVENTS;) {
            Event *event = i == folded ? line->event : line->folded->pdata[i];
            if (concerns(event, port))
                g_ptr_array_add(events, event);
        }
    }
    return events;
}

/* Leaves out the link's names where they stand above it anyway. */
static const char *event_text(const Event *event, const Port *port, const Fabric *fabric)
{
    const Port *near = event_port(event, fabric);

    if (!near || !port->peer || near->peer != event_peer(event, fabric) ||
        (near != port && near != port->peer))
        return event->text;

    Label far[] = {{""}, port_label(near->peer), node_label(near->peer->node)};
    for (size_t i = 0; i < G_N_ELEMENTS(far); i++) {
        g_autofree char *names =
            g_strconcat(port_label(near).text, i ? " to " : "", far[i].text, ": ", NULL);

        if (g_str_has_prefix(event->text, names))
            return event->text + strlen(names);
    }
    return event->text;
}

static void add_events(View *view, const char *heading, const Port *port, const GPtrArray *events,
                       unsigned first, unsigned end)
{
    for (unsigned i = first; i < MIN(end, events->len); i++) {
        const Event *event = events->pdata[i];
        g_autofree char *time = clock_text(event->time);
        g_autofree char *text =
            g_strjoin("  ", time, event_text(event, port, view->subnet->fabric), NULL);
        if (i == first)
            page_add_heading(view, heading);
        page_add_text(view, style_of_severity(event->severity), text);
    }
}

void explain_problem(View *details, const Problem *problem)
{
    g_autofree char *text = problem_text_with_names(problem);

    page_add_text(details, style_of_severity(problem->severity), text);
    if (problem->next_step) {
        g_autofree char *step = g_strconcat("Next: ", problem->next_step, NULL);
        page_add_text(details, STYLE_PLAIN, step);
    }
}

/* The facts under a host's problem are those of its first adapter. */
static void name_rail(View *view, const Problem *problem)
{
    const Port *end = place_port(&problem->at);

    if (end && node_is_switch(end->node))
        end = port_cabled_peer(end);
    if (end && end->number)
        page_add_text(view, STYLE_TITLE, port_label(end).text);
}

static void lead_with_cable(GArray *facts)
{
    static const char *const places[] = {"Node", "Port", "Label", NULL};

    FOR_EACH_ELEMENT(Detail, detail, facts)
        detail->leads = detail->is_physical || g_strv_contains(places, detail->label);
}

static void build(View *view)
{
    View *subject = screen_subject_view(view->screen);
    const Row *row = view_selected(subject);
    const Port *port = fabric_port(view->subnet->fabric, view_selected_port(subject));
    const Problem *problem = row && subject->type->problem ? row_problem(subject, row)
                                                           : port_problem(view->subnet, port);

    page_clear(view);
    if (problem && row && subject->type->problem && !row->kind)
        name_rail(view, problem);
    if (row && subject->type->explain)
        subject->type->explain(subject, row, view);
    else if (problem)
        explain_problem(view, problem);
    if (!port)
        return;

    g_autoptr(GPtrArray) history = history_of(view->subnet->events, port);
    g_autoptr(GArray) facts =
        port->number ? port_details(port, view->subnet) : node_details(port->node, view->subnet);
    const Column *ranking = subject->type->rankings ? subject->query->sort : NULL;
    bool of_cables = subject->type == &cables_view || (ranking && ranking->needs & RECORD_DATA);
    bool graphs_first = subject->type->rankings && !of_cables;
    if (of_cables)
        lead_with_cable(facts);
    if (graphs_first)
        add_graphs(view, port);
    add_facts(view, facts, true);
    explain_host_on_all_fabrics(view, port);
    add_events(view, "History", port, history, 0, LATEST_EVENTS);
    explain_recorded_changes(view, port);
    if (!graphs_first)
        add_graphs(view, port);
    add_facts(view, facts, false);
    add_events(view, "Earlier history", port, history, LATEST_EVENTS, HISTORY_EVENTS);
}

static uint64_t validity(View *view)
{
    return view->screen->frame * 1024 + view->area.width;
}

static const char *why_empty(View *view)
{
    return "Select a port or a node.";
}

const ViewType details_view = {
    .name = "details",
    .title = "Details",
    .hints = (const Hint[]){{"back", "close"}, {"focus", "next pane"}, {"peer", "peer"}, {0}},
    .pager = true,
    .build = build,
    .validity = validity,
    .why_empty = why_empty,
    PAGE_MEMBERS,
};
