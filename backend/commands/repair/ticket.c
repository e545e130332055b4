/* ticket: what a technician needs to find and replace a cable, as text to paste. */
#include "backend/commands/health/steps.h"
#include "backend/commands/repair/links.h"
#include "backend/fabric/change/plan_text.h"
#include "backend/fabric/models.h"
#include "backend/fabric/port.h"
#include "backend/fabric/problems/cabling/diff.h"
#include "backend/jobs/counters.h"
#include "backend/subnet/health.h"
#include "backend/text/times.h"

#include <math.h>

#define EVENTS_SHOWN 8

typedef struct {
    Call *call;
    GString *text;
    const char *last_label;
} Ticket;

/* A label that repeats is left out. */
G_GNUC_PRINTF(3, 4) static void line(Ticket *ticket, const char *label, const char *format, ...)
{
    va_list arguments;

    g_string_append_printf(ticket->text, "%-9s ",
                           g_strcmp0(label, ticket->last_label) ? label : "");
    ticket->last_label = label;
    va_start(arguments, format);
    g_string_append_vprintf(ticket->text, format, arguments);
    va_end(arguments);
    g_string_append_c(ticket->text, '\n');
}

static void append(GString *text, const char *before, const char *part)
{
    if (part && *part)
        g_string_append_printf(text, "%s%s%s", text->len ? ", " : "", before, part);
}

static void add_cable(Ticket *ticket, const Port *port)
{
    const PortPast *past = links_past(ticket->call->data, port);
    const Cable *now = port_cable(port), *cable = now;
    g_autoptr(GString) text = g_string_new(NULL);

    if (now && now->type == CABLE_UNPLUGGED)
        line(ticket, "", "nothing is plugged in");
    if ((!now || !*now->serial) && past && *past->cable.serial)
        cable = &past->cable;
    if (!cable)
        return line(ticket, "", "cable: not known");
    if (cable->type == CABLE_UNPLUGGED)
        return;
    append(text, "", cable->vendor);
    append(text, "part ", cable->part);
    append(text, "serial ", cable->serial);
    if (cable->length > 0)
        g_string_append_printf(text, "%s%g m", text->len ? ", " : "", cable->length);
    append(text, "", cable_type_name(cable->type));
    line(ticket, "", "cable: %s", text->len ? text->str : "not known");
    if (cable != now && past->cable_since)
        line(ticket, "", "(remembered, as recorded at %s)",
             time_for_people(past->cable_since).text);
    else if (cable != now)
        line(ticket, "", "(remembered from an earlier reading)");
}

/* Both halves of a cage are in one module or plug. */
static void add_twin(Ticket *ticket, const Port *port)
{
    if (!*model_cage_label(port).text)
        return;

    const Port *twin = port->number % 2 ? port + 1 : port - 1;
    g_autofree char *link = link_text(twin);
    if (twin->peer)
        line(ticket, "", "CAUTION: pulling this module also takes down %s", link);
}

static void add_end(Ticket *ticket, const char *label, const Port *port)
{
    CageLabel cage = port_cage_label(ticket->call->subnet->fabric, port);

    line(ticket, label, "%s port %u%s%s, GUID " GUID_FORMAT, node_label(port->node).text,
         port->number, *cage.text ? ", labelled " : "", cage.text, port->node->guid);
    add_cable(ticket, port);
    add_twin(ticket, port);
}

static void add_planned(Ticket *ticket, const Port *port)
{
    Subnet *subnet = ticket->call->subnet;
    const Expected *expected = health_criteria(subnet, false).expected;
    const char *const *cells = plan_cells_of(expected, subnet->fabric, port);
    const Problems *problems = health_problems(subnet);
    const char *peer = problems ? problems_expected_peer(problems, port) : NULL;
    g_autoptr(GString) text = g_string_new(NULL);

    append(text, "to ", peer);
    for (unsigned i = 0; cells && i < expected->titles->len; i++) {
        g_autofree char *title = g_strconcat(expected->titles->pdata[i], " ", NULL);

        append(text, title, cells[i]);
    }
    if (text->len)
        line(ticket, "Plan", "%s", text->str);
}

static void add_state(Ticket *ticket, const Port *port)
{
    const DisableRecord *disabling = port_disable_record(ticket->call->subnet->fabric, port);
    g_autofree char *state = link_state_text(&port->facts);
    g_autofree char *disabled = disabling ? disable_record_text(disabling) : NULL;
    const char *why = disabled ?: down_reason_words(port_down_reason(port));

    line(ticket, "State", "%s%s%s", state, why ? ": " : "", why ?: "");
    if (!port->peer && port->former_peer && port->facts.last_seen)
        line(ticket, "State", "end B is remembered; the link was last seen up at %s",
             time_for_people(port->facts.last_seen * G_TIME_SPAN_SECOND).text);
    else if (!port->peer && port->former_peer)
        line(ticket, "State", "end B is remembered from an earlier look");
}

static void add_readings(Ticket *ticket, const Port *port)
{
    g_autoptr(GString) text = g_string_new(NULL);
    const PortCounters *counters = port_counters(port);
    const Ber *ber = port_ber(port);
    const Cable *cable = port_cable(port);
    float light = NAN;

    for (Counter counter = 0; counter < ERROR_COUNTERS; counter++)
        if (counters && counters->status == READING_GOOD && counters_total(counters, counter) &&
            counter_info[counter].per_hour)
            g_string_append_printf(
                text, "%s%s %s%" PRIu64, text->len ? ", " : "", counter_info[counter].words,
                counter_is_saturated(port, counter) ? ">=" : "", counters_total(counters, counter));
    if (ber && !isnan(ber->raw) && !isnan(ber->effective))
        g_string_append_printf(text, "%sraw BER %.2g, effective BER %.2g", text->len ? ", " : "",
                               ber->raw, ber->effective);
    for (unsigned lane = 0; cable && lane < PORT_LANES; lane++)
        light = fminf(light, cable->rx_power[lane]);
    if (!isnan(light))
        g_string_append_printf(text, "%sRX power %.1f dBm", text->len ? ", " : "", light);
    if (text->len)
        line(ticket, "Readings", "%s: %s", node_label(port->node).text, text->str);
}

static void add_events(Ticket *ticket, const EventLog *log, const Port *port)
{
    g_autoptr(GPtrArray) events = g_ptr_array_new();

    for (const GList *item = log->lines.tail; item && events->len < EVENTS_SHOWN;
         item = item->prev) {
        Event *event = ((LogLine *)item->data)->event;

        if (event->kind != EVENT_CHANGE && event_concerns_port(event, port))
            g_ptr_array_insert(events, 0, event);
    }
    FOR_EACH(const Event, event, events)
        line(ticket, "History", "%s %s", time_for_people(event->time).text, event->text);
}

static void add_link(Ticket *ticket, const Port *port, const GPtrArray *findings,
                     const EventLog *log)
{
    Subnet *subnet = ticket->call->subnet;
    const Port *far = port_last_peer(port);
    g_autofree char *link = link_text(port);

    g_string_append(ticket->text, ticket->text->len ? "\n" : "");
    line(ticket, "Link", "%s", link);
    if (subnet_knows(subnet, DATA_STATES)) {
        line(ticket, "As of", "%s", time_for_people(subnet_now(subnet)).text);
        add_state(ticket, port);
    } else {
        line(ticket, "State", "not recorded in this file");
    }
    add_end(ticket, "End A", port);
    if (far)
        add_end(ticket, "End B", far);
    add_planned(ticket, port);
    FOR_EACH(const Problem, finding, findings) {
        g_autofree char *text = problem_text_with_names(finding);

        line(ticket, "Fault", "%s", text);
    }
    if (!findings->len)
        line(ticket, "Fault", "none was seen");
    add_readings(ticket, port);
    if (port->peer)
        add_readings(ticket, port->peer);
    add_events(ticket, log, port);
}

/* Of a node with several links, those with a problem are meant. */
static void write_tickets(Call *call)
{
    const Links *links = call->data;
    g_autoptr(LinkProblems) problems = call_link_problems(call);
    g_autoptr(EventLog) past = call_read_past_events(call);
    g_autoptr(GString) text = g_string_new(NULL);
    Ticket ticket = {call, text};

    FOR_EACH(const Port, port, links->ports) {
        const GPtrArray *findings = link_problems_at(problems, port);

        if (findings->len || links->are_named || links->ports->len == 1)
            add_link(&ticket, port, findings, past ?: call->subnet->events);
    }
    if (text->len)
        call_show_text(call, "Ticket", text->str);
    else
        call_fail(call, ERROR_INPUT,
                  "none of its %u links has a problem: name an adapter or a PORT",
                  links->ports->len);
}

static void read_links(Call *call)
{
    call_read_links(call, call->subnet->stays_current ? 0 : DEFAULT_INTERVAL_MS, write_tickets);
}

void run_ticket(Call *call)
{
    if (call->format != FORMAT_TEXT)
        call_fail(call, ERROR_INPUT,
                  "a ticket is text; `cables` and `problems` have other formats");
    else
        call_find_links(call, read_links);
}
