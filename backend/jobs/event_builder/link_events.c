#include "backend/fabric/names.h"
#include "backend/fabric/port.h"
#include "backend/fabric/records.h"
#include "backend/jobs/event_builder/parts.h"
#include "backend/jobs/event_writer.h"

/* After a switch returns, its links come up one by one for this long. */
#define RETURN_SECONDS 60

typedef struct {
    EventKind kind; /* EVENT_UNKNOWN when there is nothing to log */
    Severity severity;
    GString *text;
    bool fell;
    unsigned falls; /* 0 unless the link is flapping */
    EventRole role;
} Draft;

static const char *condition(const PortFacts *facts)
{
    if (facts->obstacle)
        return obstacle_text(facts->obstacle);
    if (!facts->state)
        return "unknown";
    if (facts->state != STATE_DOWN && facts->phys && facts->phys != PHYS_LINK_UP)
        return phys_state_name(facts->phys);
    return port_state_name(facts->state);
}

static void add_rate(GString *text, const PortFacts *facts)
{
    if (facts->width && facts->speed)
        g_string_append_printf(text, "%s %s%s", width_name(facts->width), speed_name(facts->speed),
                               facts->speed_uncertain ? " or FDR10" : "");
    else
        g_string_append(text, "an unknown rate");
}

static Label far_label(const Port *peer)
{
    return node_is_switch(peer->node) ? port_label(peer) : node_label(peer->node);
}

static bool is_disabled(const Port *port)
{
    const Port *peer = port_cabled_peer(port);

    return port->facts.phys == PHYS_DISABLED || (peer && peer->facts.phys == PHYS_DISABLED);
}

static void describe_change(Draft *draft, EventKind kind, Severity severity, const char *from,
                            const Port *port)
{
    draft->kind = kind;
    draft->severity = severity;
    g_string_append_printf(draft->text, "%s → %s", from, condition(&port->facts));
    if (!port->peer)
        return;
    g_string_append(draft->text, " at ");
    add_rate(draft->text, &port->facts);
    if (port_could_be_speed(port) || port_could_be_width(port)) {
        g_string_append(draft->text, ", below what both ends support");
        draft->severity = MAX(severity, SEVERITY_WARNING);
    }
}

static void compose_loss(Draft *draft, const PortNote *note)
{
    const Port *port = note->port;
    Obstacle obstacle = port->facts.obstacle;

    if (obstacle)
        describe_change(draft,
                        obstacle == OBSTACLE_DUPLICATE ? EVENT_DUPLICATE_GUID : EVENT_NODE_SILENT,
                        SEVERITY_ERROR, condition(&note->facts), port);
    else
        describe_change(draft, EVENT_LINK_DOWN, SEVERITY_WARNING, condition(&note->facts), port);
    draft->fell = !obstacle && note->peer;
}

static void compose_new_peer(Draft *draft, const PortNote *note, LinkHistory *history)
{
    const Port *port = note->port, *old = note->peer ? note->peer : note->former_peer;
    bool moved = old && old != port->peer && old->node->facts.presence != NODE_DISMISSED;

    describe_change(draft, moved ? EVENT_CABLE_MOVED : EVENT_LINK_UP,
                    moved ? SEVERITY_WARNING : SEVERITY_INFO, condition(&note->facts), port);
    if (moved)
        g_string_append_printf(draft->text, "; it led to %s before", far_label(old).text);
    history->rose_from =
        port->facts.state < STATE_ACTIVE && !moved ? condition(&note->facts) : NULL;
}

static void compose_same_peer(Draft *draft, const PortNote *note, LinkHistory *history)
{
    const PortFacts *before = &note->facts, *now = &note->port->facts;

    if (!before->state || !now->state)
        return;
    if (now->state < before->state || now->last_seen != before->last_seen) {
        g_string_append(draft->text, "went down and came back, ");
        describe_change(draft, EVENT_LINK_BOUNCED, SEVERITY_WARNING, condition(before), note->port);
        draft->fell = true;
        history->rose_from = NULL;
    } else if (now->state == STATE_ACTIVE && before->state != STATE_ACTIVE) {
        const char *rose_from = g_steal_pointer(&history->rose_from);

        describe_change(draft, EVENT_LINK_UP, SEVERITY_INFO,
                        rose_from ? rose_from : condition(before), note->port);
        draft->role = rose_from ? ROLE_AMENDMENT : ROLE_LINE;
    } else if (now->width != before->width ||
               (now->speed != before->speed && !now->speed_uncertain && !before->speed_uncertain)) {
        bool slower = rate_bits_per_second(now->width, now->speed) <
                      rate_bits_per_second(before->width, before->speed);

        draft->kind = EVENT_RATE_CHANGED;
        draft->severity = slower ? SEVERITY_WARNING : SEVERITY_INFO;
        add_rate(draft->text, before);
        g_string_append(draft->text, " → ");
        add_rate(draft->text, now);
    }
}

static void compose_no_peer(Draft *draft, const PortNote *note)
{
    const PortFacts *before = &note->facts, *now = &note->port->facts;

    if (!before->state || !now->state)
        return;
    if (now->obstacle != before->obstacle) {
        compose_loss(draft, note);
    } else if ((now->phys == PHYS_DISABLED) != (before->phys == PHYS_DISABLED)) {
        draft->kind = now->phys == PHYS_DISABLED ? EVENT_PORT_DISABLED : EVENT_PORT_ENABLED;
        g_string_append(draft->text, now->phys == PHYS_DISABLED ? "disabled" : "enabled");
    }
}

static void mark_change(Fabric *fabric, Port *port, unsigned flaps)
{
    Port *ends[] = {port, port_cabled_peer(port)};

    for (unsigned i = 0; i < 2 && ends[i]; i++) {
        ends[i]->facts.flaps = flaps;
        ends[i]->facts.changed_at = unix_now();
        fabric_outdate_records(fabric, ends[i]);
        fabric_touch_port(fabric, ends[i]);
    }
}

/* Another tool may have undone our change by the time that the port is read. */
static bool contradicts(const char *cause, const Draft *draft, const Port *port)
{
    if (g_str_has_prefix(cause, "disabled"))
        return draft->kind == EVENT_PORT_ENABLED || (port->peer && !is_disabled(port));
    return g_str_has_prefix(cause, "enabled") && draft->kind != EVENT_PORT_ENABLED &&
           is_disabled(port);
}

/* Counts the fall, and starts a new incident after a quiet burst or a deliberate change. */
static void continue_incident(EventBuilder *builder, Port *port, Draft *draft, LinkHistory *history)
{
    int64_t now = g_get_monotonic_time();
    bool expected = history->cause && now < history->cause_until;
    bool deliberate = expected || is_disabled(port);
    unsigned flaps = port->facts.flaps;

    if (!history->incident || now - history->logged_at > SECONDS(FLAP_QUIET_SECONDS) ||
        (deliberate && draft->role != ROLE_AMENDMENT)) {
        history->incident = incident_new();
        /* The falls that an earlier run has logged still count. */
        flaps = !deliberate && port_is_flapping(port, unix_now()) ? flaps : 0;
    }
    history->logged_at = now;
    mark_change(builder->engine->fabric, port, flaps + (draft->fell && !deliberate));

    const char *cause =
        expected && !contradicts(history->cause, draft, port) ? history->cause : NULL;
    if (cause && g_str_has_prefix(cause, draft->text->str))
        g_string_assign(draft->text, cause);
    else if (cause)
        g_string_append_printf(draft->text, " (%s)", cause);
    else if (is_disabled(port) && draft->fell)
        g_string_append(draft->text, " (disabled)");
    if (port->peer && port->facts.state == STATE_ACTIVE)
        history->cause_until = 0;
}

static void make_flapping(Draft *draft, const Port *port)
{
    draft->kind = EVENT_LINK_FLAPPING;
    draft->severity = SEVERITY_ERROR;
    draft->role = ROLE_SUMMARY;
    draft->falls = port->facts.flaps;
    g_string_printf(draft->text, "flapping, down %u times; now %s", draft->falls,
                    condition(&port->facts));
}

/* The incident of a switch that has just returned, or 0. */
static int64_t return_of(EventBuilder *builder, const Node *node)
{
    const NodeIncident *latest = recent_incident(builder, node, RETURN_SECONDS);

    return latest && latest->kind == INVOLVED_RETURN && node_is_switch(node) ? latest->incident : 0;
}

/* Only a link that went or came with a switch is part of its return; else 0. */
static int64_t return_incident(EventBuilder *builder, const Draft *draft, const Port *port)
{
    int64_t incident = 0;

    if (port->peer && !draft->severity && g_hash_table_contains(builder->taken_along, port))
        incident = return_of(builder, port->node) ?: return_of(builder, port->peer->node);
    if (!incident || port->facts.state == STATE_ACTIVE) {
        g_hash_table_remove(builder->taken_along, port);
        g_hash_table_remove(builder->taken_along, port_last_peer(port));
    }
    return incident;
}

static Event *event_from(EventBuilder *builder, const Draft *draft, const Port *port,
                         int64_t incident)
{
    const Port *peer = port_last_peer(port);
    int64_t returned = return_incident(builder, draft, port);
    Event *event =
        event_new(draft->severity, SOURCE_POLL, draft->kind, "%s%s%s: %s", port_label(port).text,
                  peer ? " to " : "", peer ? far_label(peer).text : "", draft->text->str);

    event_set_port(event, port);
    event->incident = returned ? returned : incident;
    event->role = draft->role;
    event->falls = draft->falls;
    if (!returned) {
        /* A switch's other links may be still on their way back. */
        if (draft->fell || !return_of(builder, port->node))
            note_incident(builder, port->node, incident, INVOLVED_LINK);
        if (peer && (draft->fell || !return_of(builder, peer->node)))
            note_incident(builder, peer->node, incident, INVOLVED_LINK);
    } else if (!node_is_switch(port->peer->node)) {
        note_incident(builder, port->peer->node, returned, INVOLVED_RETURN);
    }
    return event;
}

void log_link(EventBuilder *builder, const PortNote *note)
{
    Port *port = note->port;
    LinkHistory *history = history_of(builder, port);
    g_autoptr(GString) text = g_string_new(NULL);
    Draft draft = {.text = text};

    /* A moved cable is logged from its other end. */
    if (!node_is_present(port->node) || (!node_is_switch(port->node) && !port->facts.state))
        return;
    if (port->peer && port->peer == note->peer)
        compose_same_peer(&draft, note, history);
    else if (port->peer)
        compose_new_peer(&draft, note, history);
    else if (note->peer)
        compose_loss(&draft, note);
    else
        compose_no_peer(&draft, note);
    if (!draft.kind)
        return;

    /* Another ibconsole may have asked for this a moment ago. */
    event_writer_catch_up(builder->engine);

    /* A fault that follows an undrain must not be hidden in it. */
    bool is_fault = (draft.fell && !is_disabled(port)) || draft.severity == SEVERITY_ERROR;
    int64_t drain = is_fault ? 0 : drain_of(builder, port);
    continue_incident(builder, port, &draft, history);
    if (port_is_flapping(port, unix_now()) && (draft.fell || draft.kind == EVENT_LINK_UP))
        make_flapping(&draft, port);
    publish(builder, port, event_from(builder, &draft, port, drain ?: history->incident));
}
