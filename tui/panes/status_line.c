/* The top line. When it is short of room, the least needed facts go first. Those that say how
 * current the data is always stay. */
#include "backend/commands/change.h"
#include "backend/commands/config/config.h"
#include "backend/fabric/plural.h"
#include "backend/fabric/port.h"
#include "backend/subnet/health.h"
#include "backend/text/times.h"
#include "tui/panes/panes.h"

#define MAX_FACTS 15
#define GAP 2
/* The patrol of a full subnet takes about ten minutes. */
#define STALE_SECONDS 900

typedef enum { NEED_LEAST, NEED_LOW, NEED_MIDDLE, NEED_HIGH, NEED_ALWAYS } Need;

typedef struct {
    struct {
        char text[80];
        Style style;
        Need need;
    } at[MAX_FACTS];
    unsigned count;
} Facts;

G_GNUC_PRINTF(4, 5)
static void add(Facts *facts, Need need, Style style, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_vsnprintf(facts->at[facts->count].text, sizeof facts->at[0].text, format, arguments);
    va_end(arguments);
    facts->at[facts->count].style = style;
    facts->at[facts->count++].need = need;
}

/* Counting walks over every port, so it is repeated only after many times as long as it takes;
 * sooner after an event. */
static const Totals *count_totals(Screen *screen)
{
    const Fabric *fabric = screen->session->subnet->fabric;
    const Problems *problems = health_problems(screen->session->subnet);
    Totals *totals = &screen->totals;
    int64_t now = g_get_monotonic_time();
    uint64_t news =
        screen->session->subnet->events->revision + (problems ? problems->open_count + 1 : 0);
    int patience = news != totals->news || fabric->status.sm_lid != totals->sm_lid ? 20 : 2000;
    uint64_t revision =
        fabric->revision + health_revision(screen->session->subnet) + fabric->status.sm_lid;

    if (totals->revision == revision || now < totals->taken_at + totals->cost * patience)
        return totals;
    *totals = (Totals){
        .revision = revision, .news = news, .sm_lid = fabric->status.sm_lid, .taken_at = now};
    FOR_EACH_NODE(fabric, node) {
        totals->switches += node_is_switch(node) && node_is_present(node);
        FOR_EACH_PORT(node, port)
            totals->links += port->peer && port_key_end(port) == port;
    }
    for (unsigned i = 0; problems && i < problems->hosts->all->len; i++) {
        const Host *host = problems->hosts->all->pdata[i];

        *(host_has_factory_name(host) ? &totals->unnamed : &totals->hosts) += host->rails > 0;
    }
    totals->sm = totals->sm_lid ? fabric_port_by_lid(fabric, totals->sm_lid) : NULL;
    totals->cost = g_get_monotonic_time() - now;
    return totals;
}

static void add_counts(Facts *facts, Screen *screen)
{
    const Problems *problems = health_problems(screen->session->subnet);
    const Judging *judging = subnet_judging(screen->session->subnet);
    const Totals *totals = count_totals(screen);

    add(facts, NEED_MIDDLE, STYLE_PLAIN, "%u switch%s", totals->switches,
        plural(totals->switches, "es"));
    if (totals->hosts)
        add(facts, NEED_MIDDLE, STYLE_PLAIN, "%u host%s", totals->hosts,
            plural(totals->hosts, "s"));
    if (totals->unnamed)
        add(facts, NEED_LOW, STYLE_PLAIN, "%u unnamed adapter%s", totals->unnamed,
            plural(totals->unnamed, "s"));
    add(facts, NEED_LOW, STYLE_PLAIN, "%u link%s", totals->links, plural(totals->links, "s"));
    if (problems && problems->open_count)
        add(facts, NEED_HIGH, STYLE_WARNING, "%u problem%s", problems->open_count,
            plural(problems->open_count, "s"));
    else if (problems && totals->links)
        add(facts, NEED_MIDDLE, STYLE_PLAIN,
            problems->is_partial || (judging && judging->unchecked) ? "no problems seen"
                                                                    : "no problems");
}

static void add_sm(Facts *facts, Screen *screen)
{
    const FabricStatus *status = &screen->session->subnet->fabric->status;
    const Port *sm = screen->session->subnet->discovered ? count_totals(screen)->sm : NULL;

    if (sm && COLS < 110)
        add(facts, NEED_LOW, STYLE_PLAIN, "SM %.30s", node_label(sm->node).text);
    else if (sm)
        add(facts, NEED_LOW, STYLE_PLAIN, "SM %.30s (lid %u)", node_label(sm->node).text,
            status->sm_lid);
    else if (status->sm_lid)
        add(facts, NEED_LOW, STYLE_PLAIN, "SM lid %u", status->sm_lid);
}

static void add_traps(Facts *facts, const FabricStatus *status)
{
    static const struct {
        const char *text;
        Style style;
    } states[] = {
        [TRAPS_OFF] = {"traps off", STYLE_DIM},
        [TRAPS_SUBSCRIBING] = {"traps pending", STYLE_WARNING},
        [TRAPS_LIVE] = {"traps live", STYLE_PLAIN},
        [TRAPS_FOLLOWING] = {"traps live (shared)", STYLE_PLAIN},
        [TRAPS_NO_SM] = {"no SM, no traps", STYLE_ERROR},
        [TRAPS_UNAVAILABLE] = {"traps unavailable", STYLE_ERROR},
    };

    add(facts, NEED_ALWAYS, states[status->traps].style, "%s", states[status->traps].text);
}

/* With traps the view is current, and the age is only that of the check for what they missed. */
static void add_age(Facts *facts, const FabricStatus *status)
{
    int age = (int)MAX((int64_t)unix_now() - status->fresh_since, 0);
    int count = age < 120 ? age : age < 7200 ? age / 60 : age / 3600;
    char unit = age < 120 ? 's' : age < 7200 ? 'm' : 'h';
    bool is_late = age > STALE_SECONDS || !status->connected;
    bool has_traps =
        status->connected && (status->traps == TRAPS_LIVE || status->traps == TRAPS_FOLLOWING);

    if (status->scanning)
        add(facts, NEED_ALWAYS, STYLE_CHANGED, "%s %u/%u ports",
            status->discovered ? "rescanning" : "discovering", status->ports_read,
            status->ports_found);
    else if (status->fresh_since && !has_traps)
        add(facts, NEED_ALWAYS, is_late ? STYLE_WARNING : STYLE_DIM, "view %d%c old", count, unit);
    else if (status->fresh_since && is_late)
        add(facts, NEED_ALWAYS, STYLE_WARNING, "no full check for %d%c", count, unit);
}

static void add_countdown(Facts *facts, Session *session)
{
    int64_t deadline = change_next_revert(session);
    int seconds = (int)(MAX(deadline - g_get_real_time() + G_USEC_PER_SEC - 1, 0) / G_USEC_PER_SEC);

    if (deadline)
        add(facts, NEED_ALWAYS, STYLE_ERROR, "reverts in %d:%02d unless you :keep", seconds / 60,
            seconds % 60);
}

static void add_past(Facts *facts, Screen *screen)
{
    Session *session = screen->session;
    const Problems *live = session->present->past ? NULL : health_problems(session->present);

    add(facts, NEED_ALWAYS, STYLE_TAB, " PAST %s ",
        time_for_people(subnet_now(session->subnet)).text);
    if (session->subnet->shortfall)
        add(facts, NEED_ALWAYS, STYLE_WARNING, "unwatched");
    add_countdown(facts, session);
    add_counts(facts, screen);
    if (live && live->open_count)
        add(facts, NEED_HIGH, STYLE_DIM, "(%u now)", live->open_count);
}

static void gather(Facts *facts, Screen *screen)
{
    Session *session = screen->session;
    const FabricStatus *status = &session->subnet->fabric->status;

    add(facts, NEED_LEAST, STYLE_TITLE, "ibconsole");
    if (session->subnet->past)
        return add_past(facts, screen);
    if (!subnet_can_send(session->subnet)) {
        g_autofree char *file =
            g_path_get_basename(session->options.load ?: session->options.load_cache);
        add(facts, NEED_ALWAYS, STYLE_TAB, " offline ");
        add(facts, NEED_LOW, STYLE_PLAIN, "%s", file);
        add_counts(facts, screen);
        if (session->subnet->shortfall)
            add(facts, NEED_ALWAYS, STYLE_WARNING, "partial");
        return;
    }
    add_countdown(facts, session);
    if (subnet_name(session->subnet) && !strchr(subnet_name(session->subnet), '/'))
        add(facts, NEED_HIGH, STYLE_TITLE, "%s", subnet_name(session->subnet));
    if (*status->adapter)
        add(facts, NEED_HIGH, STYLE_PLAIN, "%s/%u", status->adapter, status->adapter_port);
    if (session->settings.read_only)
        add(facts, NEED_ALWAYS, STYLE_TITLE, "read-only");
    else if (config_failure(session))
        add(facts, NEED_ALWAYS, STYLE_WARNING, "bad config, no changes");
    if (status->traps != TRAPS_NO_SM)
        add_sm(facts, screen);
    if (session->subnet->discovered)
        add_counts(facts, screen);
    if (!status->connected && (session->subnet->discovered || session->subnet->shortfall))
        add(facts, NEED_ALWAYS, STYLE_ERROR, "local port down, no traps");
    else
        add_traps(facts, status);
    add_age(facts, status);
}

static int total_width(const Facts *facts)
{
    int width = 1 - GAP;

    for (unsigned i = 0; i < facts->count; i++)
        width += *facts->at[i].text ? draw_width(facts->at[i].text) + GAP : 0;
    return width;
}

void status_line_draw(Screen *screen, Pen pen)
{
    Facts facts = {0};

    gather(&facts, screen);

    const char *filter = screen->results->len ? NULL : screen_filter(screen);
    g_autofree char *narrowing = filter ? g_strconcat("filter: ", filter, NULL) : g_strdup("");
    int room = pen_room(&pen) - (filter ? MIN(draw_width(narrowing), COLS / 2) + GAP : 0);
    for (Need need = NEED_LEAST; need < NEED_ALWAYS; need++)
        for (unsigned i = facts.count; i-- > 0 && total_width(&facts) > room;)
            if (facts.at[i].need == need)
                facts.at[i].text[0] = '\0';
    pen.x++;
    for (unsigned i = 0; i < facts.count; i++) {
        pen_text(&pen, facts.at[i].style, facts.at[i].text);
        pen.x += *facts.at[i].text ? GAP : 0;
    }
    pen_text(&pen, STYLE_CHANGED, narrowing);
}
