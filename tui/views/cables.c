/* The Cables view: links with the least margin first, under a histogram of their BER. */
#include "backend/fabric/margins.h"
#include "backend/fabric/port.h"
#include "backend/fabric/records.h"
#include "backend/tables/ports.h"
#include "tui/views/types.h"

#include <math.h>

enum { RAW, EFFECTIVE, SYMBOL, BER_KINDS };

/* Bin 0 is for no errors. The others are powers of ten, and the outer two take all beyond. */
#define LOWEST_POWER (-16)
#define BINS 13
#define LABEL_WIDTH 11
#define WIDEST_BIN 14
#define LINKS_PREFETCHED 32

typedef struct {
    unsigned counts[BER_KINDS][BINS];
} Histogram;

/* Each figure is that of the link's worse end, or -1. */
typedef struct {
    Port *port;
    Grade grade;
    float judged, bers[BER_KINDS];
} Link;

/* The second may be NAN. */
static float worse(float known, float other)
{
    return other > known ? other : known;
}

/* Without limits it is not graded. */
static void add_end(Link *link, const Port *end, const BerLimits *limits)
{
    const Ber *ber = port_ber(end);

    if (limits) {
        Grade grade = port_ber_grade(end, limits);

        link->grade = MAX(link->grade, grade);
        if (port_cable_grade(end) == GRADE_ERROR)
            link->grade = MAX(link->grade, GRADE_WARNING);
    }
    if (!ber)
        return;
    link->judged = worse(link->judged, port_judged_ber(end).overall);
    link->bers[RAW] = worse(link->bers[RAW], ber->raw);
    link->bers[EFFECTIVE] = worse(link->bers[EFFECTIVE], ber->effective);
    link->bers[SYMBOL] = worse(link->bers[SYMBOL], ber->symbol);
}

/* Most links lose nothing, and then the work that correction has to do tells them apart. */
static int by_margin(const void *first, const void *second)
{
    const Link *a = first, *b = second;
    float difference = b->judged - a->judged;

    if (a->grade != b->grade)
        return (int)b->grade - (int)a->grade;
    for (int kind = EFFECTIVE; kind >= RAW && difference == 0; kind--)
        difference = b->bers[kind] - a->bers[kind];
    return (difference > 0) - (difference < 0);
}

static void count_link(Histogram *histogram, const Link *link)
{
    for (unsigned kind = 0; kind < BER_KINDS; kind++) {
        float ber = link->bers[kind];
        int bin = ber > 0 ? (int)floorf(log10f(ber) + 0.001F) - LOWEST_POWER + 1 : 0;

        if (ber >= 0)
            histogram->counts[kind][ber > 0 ? CLAMP(bin, 1, BINS - 1) : 0]++;
    }
}

/* The links come in the fabric's order, and their far ends' records lie all over memory. */
static void measure_links(GArray *links, View *view, const BerLimits *limits)
{
    for (unsigned i = 0; i < links->len; i++) {
        Link *link = &g_array_index(links, Link, i);

        for (unsigned j = i; i % LINKS_PREFETCHED == 0 && j < MIN(i + LINKS_PREFETCHED, links->len);
             j++)
            link_prefetch_records(g_array_index(links, Link, j).port);
        add_end(link, link->port, limits);
        add_end(link, link->port->peer, limits);
        count_link(view->state, link);
        view->unranked += link->judged < 0;
    }
}

static const char *why_empty(View *view)
{
    if (!subnet_knows(view->subnet, DATA_CABLE) && !subnet_knows(view->subnet, DATA_BER))
        return "This file has no readings of cables. A snapshot has them.";
    return view->subnet->discovered ? NULL : "Cables are read once discovery has ended.";
}

static void build(View *view)
{
    Histogram *histogram = view->state = view->state ?: g_new(Histogram, 1);
    g_autoptr(GArray) links = g_array_new(FALSE, FALSE, sizeof(Link));
    g_autoptr(GPtrArray) ports = g_ptr_array_new();
    const Query *query = view->query;
    bool has_own_order =
        query->sort && (query->descending || !g_str_equal(query->sort->name, "ber_margin"));

    *histogram = (Histogram){0};
    view->unranked = 0;
    if (why_empty(view))
        return;
    FOR_EACH_NODE(view->subnet->fabric, node) {
        FOR_EACH_PORT(node, port) {
            Link link = {port, GRADE_UNKNOWN, -1, {-1, -1, -1}};

            if (port->peer && port_key_end(port) == port && !link_leads_to_sharp(port) &&
                view_admits_port(view, port))
                g_array_append_val(links, link);
        }
    }
    measure_links(links, view, has_own_order ? NULL : &view->subnet->settings->ber_limits);
    if (!has_own_order)
        g_array_sort(links, by_margin);
    FOR_EACH_ELEMENT(const Link, link, links)
        g_ptr_array_add(ports, link->port);
    if (has_own_order)
        view_sort(view, ports->pdata, ports->len);
    FOR_EACH(Port, port, ports)
        view_add(view, (Row){port_id(port), port, port_id(port)});
}

static void draw_counts(Pen *pen, const unsigned *counts, int width, double limit)
{
    unsigned most = 0;
    int start = pen->x;

    for (unsigned bin = 0; bin < BINS; bin++)
        most = MAX(most, counts[bin]);
    for (int bin = 0; bin < BINS; bin++) {
        double share = (double)counts[bin] / MAX(most, 1);
        bool is_over = bin && pow(10, LOWEST_POWER + bin - 1) >= limit * 0.999;

        pen_fill(pen, STYLE_PLAIN, " ", start + bin * width);
        if (!counts[bin]) {
            pen_text(pen, STYLE_DIM, "·");
            continue;
        }
        for (int i = 0; i < MAX(width - 6, 1); i++)
            pen_text(pen, is_over ? STYLE_WARNING : STYLE_BAR, level_character(share));
        if (counts[bin] < 1000)
            pen_printf(pen, STYLE_PLAIN, "%u", counts[bin]);
        else
            pen_printf(pen, STYLE_PLAIN, "%uk", (counts[bin] + 500) / 1000);
    }
}

static void draw_histogram(View *view, Area area)
{
    static const char *const names[BER_KINDS] = {" raw", " effective", " symbol"};
    const Histogram *histogram = view->state;
    int width = CLAMP((area.width - LABEL_WIDTH) / BINS, 5, WIDEST_BIN);
    Pen pen = pen_at(area, 0);

    pen_field(&pen, STYLE_DIM, " LINKS, BER", LABEL_WIDTH + 1, FIT_LEFT);
    pen_text(&pen, STYLE_DIM, "0");
    for (int bin = 1; bin < BINS; bin++) {
        pen_fill(&pen, STYLE_PLAIN, " ", area.x + LABEL_WIDTH + 1 + bin * width);
        pen_printf(&pen, STYLE_DIM, "%se%d", width > 5 ? "1" : "", LOWEST_POWER + bin - 1);
    }
    for (int kind = 0; histogram && kind < BER_KINDS; kind++) {
        pen = pen_at(area, 1 + kind);
        pen_field(&pen, STYLE_DIM, names[kind], LABEL_WIDTH + 1, FIT_LEFT);
        draw_counts(&pen, histogram->counts[kind], width,
                    kind == SYMBOL ? view->subnet->settings->ber_limits.warning : 1);
    }
}

const ViewType cables_view = {
    .name = "cables",
    .title = "Cables",
    .hints = (const Hint[]){{"sort", "rank by"},
                            {"open", "both ends"},
                            {"jump", "go to port"},
                            {"pause", "hold order"},
                            {"filter", "filter"},
                            {0}},
    .table = &links_table,
    .columns = "node,port,peer,peer_port,ber_margin,raw_ber,rx_power,cable_temperature,"
               "effective_ber,symbol_ber,light_margin,cable_type,cable_length,cable_serial,note",
    .sort = "ber_margin",
    .rankings = "ber_margin,raw_ber,light_margin,cable_temperature",
    .banner_lines = BER_KINDS + 2,
    .draw_banner = draw_histogram,
    .build = build,
    .freshness = traffic_freshness,
    .why_empty = why_empty,
    .free_state = g_free,
};
