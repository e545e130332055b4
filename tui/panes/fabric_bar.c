/* The line of tabs, one for each fabric, with how it is doing. */
#include "backend/commands/change.h"
#include "backend/fabric/plural.h"
#include "backend/subnet/health.h"
#include "tui/console/fabric_tabs.h"
#include "tui/panes/panes.h"

typedef struct {
    char words[24];
    char sign[12]; /* the same, where tabs are many */
    Style style;
} Standing;

static Standing standing_of(Session *session)
{
    Subnet *subnet = session->present;
    const Problems *problems = subnet->fabric ? health_problems(subnet) : NULL;
    Standing standing = {.style = STYLE_WARNING};

    if (screen_of(session)->dialogs.length)
        return (Standing){"asks", "?", STYLE_ERROR};
    if (change_next_revert(session))
        return (Standing){"will revert", "revert", STYLE_ERROR};
    if (!subnet->fabric || subnet->shortfall ||
        (subnet->discovered && !subnet->fabric->status.connected))
        return (Standing){"down", "down", STYLE_ERROR};
    if (!problems)
        return (Standing){"discovering", "…", STYLE_DIM};
    if (!problems->open_count && problems->is_partial)
        return (Standing){"no problems seen", "0?", STYLE_PLAIN};
    if (!problems->open_count)
        return (Standing){"no problems", "0", STYLE_PLAIN};
    g_snprintf(standing.words, sizeof standing.words, "%u problem%s", problems->open_count,
               plural(problems->open_count, "s"));
    g_snprintf(standing.sign, sizeof standing.sign, "%u", problems->open_count);
    return standing;
}

static char *tab_text(Session *session, bool is_brief)
{
    Standing standing = standing_of(session);

    return g_strdup_printf(" %s: %s ", fabric_tab_name(session),
                           is_brief ? standing.sign : standing.words);
}

static int tab_width(Session *session, bool is_brief)
{
    g_autofree char *text = tab_text(session, is_brief);

    return draw_width(text);
}

static int width_of(Session *from, const Session *until, bool is_brief)
{
    int width = 0;

    for (; from != until; from = from->next)
        width += tab_width(from, is_brief);
    return width;
}

/* The leftmost tab that leaves room for the one that is shown. */
static Session *lay_out(const Screen *screen, bool *is_brief)
{
    Session *shown = screen->session, *left = shown->first;

    *is_brief = width_of(left, NULL, false) > COLS;
    while (left != shown && width_of(left, shown->next, *is_brief) > COLS)
        left = left->next;
    return left;
}

Session *fabric_bar_at(Screen *screen, int x)
{
    bool is_brief;
    Session *session = lay_out(screen, &is_brief);

    while (session && (x -= tab_width(session, is_brief)) >= 0)
        session = session->next;
    return session;
}

void fabric_bar_draw(Screen *screen, Pen pen)
{
    bool is_brief;

    for (Session *session = lay_out(screen, &is_brief); session; session = session->next) {
        g_autofree char *text = tab_text(session, is_brief);

        pen_text(&pen, session == screen->session ? STYLE_TAB : standing_of(session).style, text);
    }

    const Binding *binding = bindings_find_line(
        screen->bindings, screen_focused_view(screen)->type->name, "fabric next");
    if (binding && pen_room(&pen) > draw_width(binding->keys) + draw_width("   next fabric")) {
        pen_printf(&pen, STYLE_KEY, "  %s", binding->keys);
        pen_text(&pen, STYLE_DIM, " next fabric");
    }
}
