#include "tui/views/short_names.h"

#include "backend/text/text.h"

#include <math.h>

#define LEAST_WIDTH_WITH_CAGE 12
#define DIGIT_COST 4
#define MID_WORD_COST 4

char *without_maker(const char *text)
{
    static const char maker[] = "Mellanox Technologies ";
    GString *rest = g_string_new(text);

    for (char *at; (at = strstr(rest->str, maker));)
        g_string_erase(rest, at - rest->str, (gssize)strlen(maker));
    return g_string_free(rest, FALSE);
}

int name_width(const char *name)
{
    g_autofree char *shown = without_maker(name);

    return draw_width(shown);
}

/* Ends the name before its port, and gives a copy of that. */
static char *take_port(char *name)
{
    char *at = g_strrstr(name, " [");
    bool is_port = at && g_ascii_isdigit(at[2]) && at[strspn(at, " []()/0123456789")] == '\0';
    char *port = g_strdup(is_port ? at : "");

    name[strlen(name) - strlen(port)] = '\0';
    return port;
}

void names_clear(View *view)
{
    g_ptr_array_set_size(view->names, 0);
}

/* Gives its place among the names on screen. */
static unsigned note(View *view, const char *name)
{
    unsigned index = view->names->len;

    if (!g_ptr_array_find_with_equal_func(view->names, name, g_str_equal, &index))
        g_ptr_array_add(view->names, g_strdup(name));
    return index;
}

void names_add(View *view, const char *name)
{
    g_autofree char *shown = without_maker(name), *port = take_port(shown);

    note(view, shown);
}

/* Whether another name on screen begins and ends as this one does round the gap. */
static bool is_ambiguous(const View *view, const char *name, const char *gap, const char *end)
{
    FOR_EACH(const char, other, view->names)
        if (!strncmp(other, name, gap - name) && g_str_has_suffix(other, end) &&
            !g_str_equal(other, name))
            return true;
    return false;
}

static bool is_mid_word(const char *name, const char *at)
{
    return at > name && g_ascii_isalnum(at[-1]) && g_ascii_isalnum(*at);
}

/* Names of one site share their words and their beginnings, and differ in their numbers. */
static double cost_of_gap(const char *name, const char *gap, const char *end)
{
    double cost = MID_WORD_COST * (is_mid_word(name, gap) + is_mid_word(name, end));
    double length = (double)strlen(name);

    for (const char *at = gap; at < end; at++)
        cost += (g_ascii_isdigit(*at) ? DIGIT_COST : 1) * (1 + 2 * (double)(at - name) / length);
    return cost;
}

/* Leaves out the one stretch that says least. Where none can be spared, a number is added. */
static char *shorten(View *view, const char *name, int width)
{
    const char *best_gap = NULL, *best_end = NULL, *end = name;
    int excess = draw_width(name) - width + 1;
    double least = INFINITY;

    for (const char *gap = name; *gap; text_take_character(&gap)) {
        int most_kept = draw_width(gap) - excess;

        if (most_kept < 0)
            break;
        while (draw_width(end) > most_kept)
            text_take_character(&end);

        const char *ends[] = {end, end};
        while (is_mid_word(name, ends[1]))
            ends[1]++;
        for (unsigned i = 0; i < G_N_ELEMENTS(ends); i++) {
            double cost = cost_of_gap(name, gap, ends[i]);
            if (cost < least && !is_ambiguous(view, name, gap, ends[i]))
                least = cost, best_gap = gap, best_end = ends[i];
        }
    }
    if (best_gap)
        return g_strdup_printf("%.*s…%s", (int)(best_gap - name), name, best_end);

    g_autofree char *number = g_strdup_printf("#%u …", note(view, name) + 1);
    for (end = name; *end && draw_width(number) + draw_width(end) > width;)
        text_take_character(&end);
    return g_strconcat(number, end, NULL);
}

void name_draw(View *view, Pen *pen, Style style, const char *name, int width)
{
    g_autofree char *whole = without_maker(name), *port = take_port(whole), *shortened = NULL;

    width = MIN(width, pen_room(pen));
    if (width <= 0)
        return;
    if (width - draw_width(port) < MIN(draw_width(whole), LEAST_WIDTH_WITH_CAGE) && *port)
        port[strcspn(port + 1, " ") + 1] = '\0';
    if (draw_width(whole) + draw_width(port) > width)
        shortened = shorten(view, whole, width - draw_width(port));

    g_autofree char *text = g_strconcat(shortened ?: whole, port, NULL);
    pen_field(pen, style, text, width, FIT_LEFT);
}
