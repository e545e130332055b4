#include "backend/fabric/change/plan_text.h"

#include "backend/fabric/names.h"
#include "backend/fabric/plural.h"
#include "backend/fabric/port.h"

const char *action_name(Action action)
{
    static const char *const names[ACTION_COUNT] = {"disable", "enable",  "toggle", "reset",
                                                    "drain",   "undrain", "speed",  "width",
                                                    "fdr10",   "undo",    "restore"};
    return names[action];
}

const char *action_value_name(Action action, unsigned value)
{
    if (action == ACTION_FDR10)
        return value == 0 ? "off" : value == 1 ? "on" : value == 2 ? "auto" : NULL;
    if (action != ACTION_SPEED && action != ACTION_WIDTH)
        return NULL;
    if (!value)
        return "auto";
    if (action == ACTION_WIDTH)
        return value <= WIDTH_12X ? width_name(value) : NULL;
    return value <= SPEED_XDR ? speed_name(value) : NULL;
}

const char *outcome_name(Outcome outcome)
{
    static const char *const names[] = {"planned",  "unchanged", "done",
                                        "not done", "unknown",   "no link"};
    return names[outcome];
}

static void append_part(GString *text, const char *separator, const char *part)
{
    g_string_append_printf(text, "%s%s", text->len ? separator : "", part);
}

char *edit_text(const PlanStep *step)
{
    static const char *const verbs[] = {NULL, "disable", "enable", "retrain"};
    const PortEdit *edit = &step->edit;
    unsigned speeds = edit->speeds | (step->allows_fdr10 ? RATE_BIT(SPEED_FDR10) : 0);
    GString *text = g_string_new(NULL);

    if (edit->speeds)
        g_string_append_printf(text, "allow up to %s", speed_name(rate_best(speeds)));
    if (edit->widths)
        g_string_append_printf(text, "allow up to %s", width_name(rate_best(edit->widths)));
    if (edit->fdr10)
        append_part(text, ", ", edit->fdr10 == FDR10_ENABLED ? "turn FDR10 on" : "turn FDR10 off");
    if (edit->link)
        append_part(text, " and ", step->is_reset ? "reset" : verbs[edit->link]);
    return g_string_free(text, FALSE);
}

char *step_link_text(const Fabric *fabric, const PlanStep *step)
{
    const Port *port = fabric_port(fabric, step->port), *peer = fabric_port(fabric, step->peer);

    if (!peer)
        return g_strdup(port_label(port).text);
    return g_strdup_printf("%s to %s", port_label(port).text, port_label(peer).text);
}

char *step_text(const Fabric *fabric, const PlanStep *step)
{
    g_autofree char *link = step_link_text(fabric, step);
    g_autofree char *edit = edit_text(step);
    const char *at = step->edit.link ? "" : " at";

    if (step->outcome == OUTCOME_PLANNED)
        return g_strdup_printf("%s%s %s", edit, at, link);
    if (step->outcome == OUTCOME_UNCHANGED)
        return g_strdup_printf("%s: unchanged, %s", link, step->note);
    return g_strdup_printf("%s%s %s: %s, %s", edit, at, link, outcome_name(step->outcome),
                           step->note);
}

char *link_state_text(const PortFacts *facts)
{
    const char *state = port_state_name(facts->state), *phys = phys_state_name(facts->phys);
    const char *width = width_name(facts->width), *speed = speed_name(facts->speed);

    if (!state || !phys)
        return g_strdup("in an unknown state");
    if (!width || !speed || facts->phys == PHYS_DISABLED)
        return g_strdup_printf("%s/%s", state, phys);
    return g_strdup_printf("%s/%s at %s %s%s", state, phys, width, speed,
                           facts->speed_uncertain ? " or FDR10" : "");
}

char *moment_text(int64_t time)
{
    g_autoptr(GDateTime) moment = g_date_time_new_from_unix_local(time / G_USEC_PER_SEC);
    g_autoptr(GDateTime) now = g_date_time_new_now_local();

    if (!moment)
        return g_strdup("?");

    bool today = g_date_time_get_year(moment) == g_date_time_get_year(now) &&
                 g_date_time_get_day_of_year(moment) == g_date_time_get_day_of_year(now);
    return g_date_time_format(moment, today ? "%T" : "%F %T");
}

char *disable_record_text(const DisableRecord *disabling)
{
    g_autofree char *until = disabling->until ? moment_text(disabling->until) : NULL;

    return g_strdup_printf("%s by %s%s%s%s%s", disabling->drained ? "drained" : "disabled",
                           disabling->user, until ? " until " : "", until ? until : "",
                           *disabling->reason ? ": " : "", disabling->reason);
}

char *hazards_text(unsigned hazards)
{
    static const struct {
        Hazard hazard;
        const char *text;
    } texts[] = {
        {HAZARD_CONSOLE, "cuts off this console"},
        {HAZARD_SM, "cuts off the SM"},
        {HAZARD_MAYBE_SM, "may cut off the SM"},
        {HAZARD_NO_WAY_BACK, "could not be undone in-band"},
        {HAZARD_SWITCH, "cuts off a switch"},
        {HAZARD_HOSTS, "takes links from several hosts"},
        {HAZARD_UPLINKS, "leaves a switch under half its uplinks"},
        {HAZARD_BLIND, "takes a link with something unknown behind it"},
        {HAZARD_NO_SM, "takes a link while no SM is master to bring it back or route round it"},
    };
    GString *text = g_string_new(NULL);

    for (unsigned i = 0; i < G_N_ELEMENTS(texts); i++) {
        if (!(hazards & texts[i].hazard))
            continue;
        hazards &= ~texts[i].hazard;
        append_part(text, hazards ? ", " : " and ", texts[i].text);
    }
    return g_string_free(g_string_prepend(text, "it "), FALSE);
}

typedef struct {
    const Fabric *fabric;
    const Impact *own;    /* as this console sees it */
    const Impact *impact; /* as the larger part of the fabric does */
    unsigned most;
    GString *text;
} Report;

static int compare_names(const void *a, const void *b)
{
    return name_compare(*(char *const *)a, *(char *const *)b);
}

static GPtrArray *names_new(void)
{
    return g_ptr_array_new_with_free_func(g_free);
}

/* "2 hosts lose the fabric: a, b", from the two forms of the words between count and names. */
static void report_names(Report *report, GPtrArray *names, const char *one, const char *several)
{
    if (!names->len)
        return;
    g_ptr_array_sort(names, compare_names);
    g_string_append_printf(report->text, "%u %s:", names->len, names->len == 1 ? one : several);
    for (unsigned i = 0; i < MIN(names->len, report->most); i++)
        g_string_append_printf(report->text, "%s %s", i ? "," : "", (char *)names->pdata[i]);
    if (names->len > report->most)
        g_string_append_printf(report->text, " and %u more", names->len - report->most);
    g_string_append_c(report->text, '\n');
}

static void report_hosts(Report *report)
{
    g_autoptr(GPtrArray) lost = names_new(), weakened = names_new();

    FOR_EACH_ELEMENT(const HostLinks, host, report->impact->hosts) {
        const Node *node = fabric_port(report->fabric, host->port)->node;
        Label label = node_label(node);
        const char *name = host->several_adapters ? node->system_name : label.text;

        if (host->after)
            g_ptr_array_add(
                weakened, g_strdup_printf("%s (keeps %u of %u)", name, host->after, host->before));
        else
            g_ptr_array_add(lost, g_strdup(name));
    }
    report_names(report, lost, "host loses the fabric", "hosts lose the fabric");
    report_names(report, weakened, "host loses links", "hosts lose links");
}

static void report_nodes(Report *report)
{
    g_autoptr(GPtrArray) switches = names_new(), sharp = names_new();

    FOR_EACH_ELEMENT(const Loss, loss, report->impact->lost) {
        const Node *node = fabric_port(report->fabric, loss->port)->node;

        if (node_is_switch(node) || node_is_sharp(node))
            g_ptr_array_add(node_is_switch(node) ? switches : sharp,
                            g_strdup(node_label(node).text));
    }
    report_names(report, switches, "switch loses the fabric", "switches lose the fabric");
    report_names(report, sharp, "SHARP node loses the fabric", "SHARP nodes lose the fabric");
}

static void report_blind_links(Report *report)
{
    g_autoptr(GPtrArray) names = names_new();

    FOR_EACH_ELEMENT(const PortId, id, report->impact->blind)
        g_ptr_array_add(names, g_strdup(port_label(fabric_port(report->fabric, *id)).text));
    report_names(report, names, "link leads to something unknown, which may be lost too",
                 "links lead to something unknown, which may be lost too");
}

static int compare_shares(const void *a, const void *b)
{
    const Uplinks *first = a, *second = b;

    return (int)(first->after * second->cabled) - (int)(second->after * first->cabled);
}

static void report_uplinks(Report *report)
{
    const GArray *all = report->impact->uplinks;
    g_autoptr(GArray) sorted = g_array_new(FALSE, FALSE, sizeof(Uplinks));

    g_array_sort(g_array_append_vals(sorted, all->data, all->len), compare_shares);
    for (unsigned i = 0; i < MIN(sorted->len, report->most); i++) {
        const Uplinks *uplinks = &g_array_index(sorted, Uplinks, i);
        unsigned down = uplinks->cabled - uplinks->before - uplinks->idle;

        /* Both figures are against what works now. The guard counts the rest too. */
        g_string_append_printf(report->text, "%s keeps %u of %u uplinks",
                               node_label(fabric_port(report->fabric, uplinks->node)->node).text,
                               uplinks->after, uplinks->before);
        if (uplinks->bits_before > 0)
            g_string_append_printf(report->text, ", %.0f of %.0f Gb/s", uplinks->bits_after / 1e9,
                                   uplinks->bits_before / 1e9);
        if (down)
            g_string_append_printf(report->text, "; %u more %s down already", down,
                                   down == 1 ? "is" : "are");
        if (uplinks->idle)
            g_string_append_printf(report->text, "; %u more %s not Active", uplinks->idle,
                                   uplinks->idle == 1 ? "is" : "are");
        if (uplinks->unknown)
            g_string_append_printf(report->text, "; %u down or silent %s too", uplinks->unknown,
                                   uplinks->unknown == 1 ? "port may be an uplink"
                                                         : "ports may be uplinks");
        g_string_append_c(report->text, '\n');
    }
    if (sorted->len > report->most)
        g_string_append_printf(report->text,
                               "%u more switches lose uplinks, but are no worse off\n",
                               sorted->len - report->most);
}

static void report_console(Report *report)
{
    const Impact *own = report->own;
    unsigned switches = 0;

    FOR_EACH_ELEMENT(const Loss, loss, own->lost)
        switches += !fabric_port(report->fabric, loss->port)->number;
    if (own->rest)
        g_string_append_printf(report->text,
                               "This console is cut off, and loses sight of %u switch%s. ",
                               switches, plural(switches, "es"));
    else if (own->hazards & HAZARD_CONSOLE)
        g_string_append(report->text, "This console is cut off. ");
    else
        g_string_append(report->text, "This console stays connected. ");
}

static void report_sm(Report *report)
{
    const Impact *impact = report->impact;
    const Port *sm = fabric_port(report->fabric, impact->sm);
    const Port *standby = fabric_port(report->fabric, impact->standby);
    GString *text = report->text;

    if (report->own->hazards & HAZARD_NO_SM)
        g_string_append(text, "No SM answers as master.");
    else if (impact->hazards & HAZARD_SM)
        g_string_append_printf(text, "The SM on %s is cut off from the rest of the fabric.",
                               node_label(sm->node).text);
    else if (impact->hazards & HAZARD_MAYBE_SM)
        g_string_append(text, "The SM was not found, and may be cut off.");
    else if (sm && report->own->rest)
        g_string_append_printf(text, "The SM on %s stays with the rest of the fabric.",
                               node_label(sm->node).text);
    else if (sm && impact->hazards & HAZARD_CONSOLE)
        g_string_append_printf(text, "So is the SM on %s.", node_label(sm->node).text);
    else if (sm)
        g_string_append_printf(text, "So does the SM on %s.", node_label(sm->node).text);
    else
        g_string_append(text, "No SM was found.");
    if (standby)
        g_string_append_printf(text, " A second SM, on %s, is cut off.",
                               node_label(standby->node).text);
    g_string_append_c(text, '\n');
}

static void report_step(Report *report, const PlanStep *step)
{
    const Port *port = fabric_port(report->fabric, step->port);
    g_autofree char *text = step_text(report->fabric, step);
    g_autofree char *state = link_state_text(&port->facts);
    bool ends_disabling = step->edit.link == LINK_ENABLE && *step->disabling.user;
    g_autofree char *disabling = ends_disabling ? disable_record_text(&step->disabling) : NULL;

    if (step->outcome == OUTCOME_PLANNED)
        g_string_append_printf(report->text, "%s (%s%s%s)\n", text, disabling ? "was " : "",
                               disabling ?: state,
                               step->takes_over ? " for now; this replaces the timed change" : "");
    else
        g_string_append_printf(report->text, "%s\n", text);
}

static void report_steps(Report *report, const GArray *steps)
{
    for (unsigned i = 0; i < MIN(steps->len, report->most); i++)
        report_step(report, &g_array_index(steps, PlanStep, i));
    if (steps->len > report->most)
        g_string_append_printf(report->text, "and %u more ports\n", steps->len - report->most);
}

static bool turns_xdr_off(const Fabric *fabric, const Plan *plan)
{
    FOR_EACH_STEP(plan, step) {
        unsigned enabled = fabric_port(fabric, step->port)->facts.speeds_enabled;

        if (step->edit.speeds && enabled & ~step->edit.speeds & RATE_BIT(SPEED_XDR))
            return true;
    }
    return false;
}

static bool only_retrains(const Plan *plan)
{
    FOR_EACH_STEP(plan, step)
        if (step->edit.link == LINK_DISABLE)
            return false;
    return true;
}

static void report_impact(Report *report, const Plan *plan)
{
    bool lacks_sm = report->own->hazards & HAZARD_NO_SM;

    if (lacks_sm)
        g_string_append(report->text, "Traffic over these links stops until an SM runs again.\n");
    else if (only_retrains(plan))
        g_string_append(report->text, "Until the links have trained again:\n");
    if (!lacks_sm && !report->impact->lost->len && !report->impact->blind->len)
        g_string_append(report->text, "No host or switch loses the fabric.\n");
    report_nodes(report);
    report_hosts(report);
    report_blind_links(report);
    report_console(report);
    report_sm(report);
    report_uplinks(report);
}

char *plan_text(const Fabric *fabric, const Plan *plan, unsigned most)
{
    const Impact *impact = plan->impact;
    Report report = {fabric, impact, impact->rest ? impact->rest : impact, most,
                     g_string_new(NULL)};
    g_autoptr(GHashTable) links = plan_links(plan);
    bool steps_first = plan->steps->len <= 4; /* more would push the impact out of a dialog */

    if (steps_first)
        report_steps(&report, plan->steps);
    if (g_hash_table_size(links))
        report_impact(&report, plan);
    if (turns_xdr_off(fabric, plan))
        g_string_append(report.text,
                        "The value that turns XDR off is unpublished and untried on hardware.\n");
    if (!steps_first)
        report_steps(&report, plan->steps);
    return g_string_free(report.text, FALSE);
}
