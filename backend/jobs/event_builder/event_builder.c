#include "backend/fabric/names.h"
#include "backend/fabric/port.h"
#include "backend/jobs/event_builder/parts.h"
#include "backend/jobs/event_writer.h"
#include "backend/jobs/flaps.h"

#define CAUSE_SECONDS 30
#define FOREIGN_SECONDS 15
#define LATE_TRAP_SECONDS 10 /* in which a trap is taken to be about the node's last incident */
#define INCIDENT_SECONDS 60
#define TROUBLED_SECONDS 120
#define LOCK_PAUSE_MS 2
#define LOCK_PATIENCE 4 /* MAD timeouts */

typedef struct {
    const Port *subject; /* NULL if it is logged whatever others have logged */
    Event *event;
    int64_t deadline; /* monotonic */
} WaitingEvent;

static void node_note_free(void *note)
{
    g_free(((NodeNote *)note)->description);
    g_free(note);
}

static void history_free(void *history)
{
    g_free(((LinkHistory *)history)->cause);
    g_free(history);
}

static void *event_builder_create(Engine *engine)
{
    EventBuilder *builder = g_new0(EventBuilder, 1);

    builder->engine = engine;
    builder->port_notes = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    builder->node_notes = g_hash_table_new_full(NULL, NULL, NULL, node_note_free);
    builder->histories = g_hash_table_new_full(NULL, NULL, NULL, history_free);
    builder->node_incidents = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    builder->taken_along = g_hash_table_new(NULL, NULL);
    return builder;
}

static void event_builder_destroy(void *service)
{
    EventBuilder *builder = service;

    g_hash_table_unref(builder->port_notes);
    g_hash_table_unref(builder->node_notes);
    g_hash_table_unref(builder->histories);
    g_hash_table_unref(builder->node_incidents);
    g_hash_table_unref(builder->taken_along);
    g_free(builder);
}

static EventBuilder *event_builder_of(Engine *engine)
{
    static const ServiceType type = {event_builder_create, NULL, event_builder_destroy};

    return engine_service(engine, &type);
}

void event_builder_start(Engine *engine)
{
    event_builder_of(engine)->started = true;
}

static void *entry_of(GHashTable *table, const void *key, size_t size)
{
    void *entry = g_hash_table_lookup(table, key);

    if (!entry) {
        entry = g_malloc0(size);
        g_hash_table_insert(table, (void *)key, entry);
    }
    return entry;
}

LinkHistory *history_of(EventBuilder *builder, const Port *port)
{
    return entry_of(builder->histories, port, sizeof(LinkHistory));
}

NodeIncident *note_incident(EventBuilder *builder, const Node *node, int64_t incident,
                            Involvement kind)
{
    NodeIncident *entry = entry_of(builder->node_incidents, node, sizeof(NodeIncident));

    *entry = (NodeIncident){incident, g_get_monotonic_time(), kind};
    return entry;
}

NodeIncident *recent_incident(EventBuilder *builder, const Node *node, unsigned seconds)
{
    NodeIncident *entry = g_hash_table_lookup(builder->node_incidents, node);

    return entry && g_get_monotonic_time() - entry->logged_at < SECONDS(seconds) ? entry : NULL;
}

void event_builder_expect(Engine *engine, const Port *port, const char *cause, int64_t drain)
{
    const Port *ends[] = {port, port_last_peer(port)};

    for (unsigned i = 0; i < 2 && ends[i]; i++) {
        LinkHistory *history = history_of(event_builder_of(engine), ends[i]);

        g_free(history->cause);
        history->cause = g_strdup(cause);
        history->drain = drain;
        history->cause_until = g_get_monotonic_time() + SECONDS(CAUSE_SECONDS);
    }
}

int64_t drain_of(EventBuilder *builder, const Port *port)
{
    const LinkHistory *history = g_hash_table_lookup(builder->histories, port);

    return history && g_get_monotonic_time() < history->cause_until ? history->drain : 0;
}

static bool is_derived(const Event *event)
{
    return event->incident && event->role != ROLE_DETAIL && event_is(event, KIND_DERIVED);
}

void event_builder_note_foreign(Engine *engine, const Event *event)
{
    const Port *ends[] = {event_port(event, engine->fabric), event_peer(event, engine->fabric)};

    if (event->kind == EVENT_LINK_VERIFIED)
        flaps_note_event(engine->fabric, event);
    /* It is in the journal before the Set is sent. */
    if (event->kind == EVENT_CHANGE && ends[0] && ends[0]->number) {
        g_autofree char *cause = g_strconcat("changed by ", event->user ?: "an admin", NULL);

        event_builder_expect(engine, ends[0], cause, event->incident);
    }
    if (!is_derived(event))
        return;
    for (unsigned i = 0; i < 2; i++) {
        LinkHistory *history = ends[i] ? history_of(event_builder_of(engine), ends[i]) : NULL;

        if (history) {
            history->foreign_kind = event->kind;
            history->foreign_at = history->logged_at = g_get_monotonic_time();
            history->foreign_incident = event->incident;
            history->incident = event->incident == history->drain ? 0 : event->incident;
        }
    }
}

bool event_builder_recall(Engine *engine, const Event *event)
{
    const Port *ends[] = {event_port(event, engine->fabric), event_peer(event, engine->fabric)};
    bool traps_may_follow = event->source == SOURCE_ACTION && event->incident &&
                            g_get_real_time() - event->time <= SECONDS(LATE_TRAP_SECONDS);

    for (unsigned i = 0; i < 2 && traps_may_follow; i++)
        if (ends[i])
            note_incident(event_builder_of(engine), ends[i]->node, event->incident, INVOLVED_LINK);
    return is_derived(event) && event->time >= SECONDS((int64_t)engine->fabric->status.fresh_since);
}

int64_t event_builder_incident_of(Engine *engine, const Node *node)
{
    const NodeIncident *latest = recent_incident(event_builder_of(engine), node, INCIDENT_SECONDS);

    return latest && latest->kind != INVOLVED_BARE_TRAP ? latest->incident : 0;
}

static int latest_first(const void *a, const void *b, void *node_incidents)
{
    const NodeIncident *first = g_hash_table_lookup(node_incidents, *(Node *const *)a);
    const NodeIncident *second = g_hash_table_lookup(node_incidents, *(Node *const *)b);

    return (first->logged_at < second->logged_at) - (first->logged_at > second->logged_at);
}

GPtrArray *event_builder_troubled_switches(Engine *engine)
{
    EventBuilder *builder = event_builder_of(engine);
    GPtrArray *switches = g_ptr_array_new();

    FOR_EACH_KEY(Node, node, builder->node_incidents) {
        if (!recent_incident(builder, node, TROUBLED_SECONDS))
            g_hash_table_iter_remove(&node_at);
        else if (node_is_switch(node) && node_is_present(node))
            g_ptr_array_add(switches, node);
    }
    g_ptr_array_sort_with_data(switches, latest_first, builder->node_incidents);
    return switches;
}

void event_builder_note_port(Engine *engine, const Trigger *trigger, Port *port)
{
    EventBuilder *builder = event_builder_of(engine);

    if (builder->started && !g_hash_table_contains(builder->port_notes, port))
        *(PortNote *)entry_of(builder->port_notes, port, sizeof(PortNote)) =
            (PortNote){port, trigger, port->facts, port->peer, port->former_peer};
}

bool event_builder_has_notes(Engine *engine)
{
    const EventBuilder *builder = event_builder_of(engine);

    /* The patrol always has some of nodes that have only given the same name again. */
    FOR_EACH_VALUE(NodeNote, note, builder->node_notes)
        if (note->presence != note->node->facts.presence ||
            g_strcmp0(note->description, note->node->description))
            return true;
    return g_hash_table_size(builder->port_notes);
}

void event_builder_note_node(Engine *engine, const Trigger *trigger, Node *node)
{
    EventBuilder *builder = event_builder_of(engine);

    if (builder->started && !g_hash_table_contains(builder->node_notes, node))
        *(NodeNote *)entry_of(builder->node_notes, node, sizeof(NodeNote)) =
            (NodeNote){node, trigger, node->facts.presence, g_strdup(node->description)};
}

/* The ibconsole that gets the traps logs link events. One that follows its journal adds only what
 * is not there yet. */
static bool is_logged_elsewhere(EventBuilder *builder, const Port *subject, const Event *event)
{
    LinkHistory *history = history_of(builder, subject);

    if (!history->foreign_kind ||
        g_get_monotonic_time() - history->foreign_at > SECONDS(FOREIGN_SECONDS))
        return false;
    if (builder->engine->fabric->status.traps == TRAPS_FOLLOWING)
        return true;

    bool is_same = history->foreign_kind == event->kind;
    history->foreign_kind = EVENT_UNKNOWN;
    return is_same;
}

/* Use the other ibconsole's incident number, so that later traps are filed under its event. */
static void adopt_incident(EventBuilder *builder, LinkHistory *history, int64_t unlogged)
{
    history->incident = history->foreign_incident;
    FOR_EACH_VALUE(NodeIncident, entry, builder->node_incidents)
        if (entry->incident == unlogged)
            entry->incident = history->incident;
}

/* Frees the event and gives true if another ibconsole has logged it. */
static bool drop_duplicate(EventBuilder *builder, const Port *subject, Event *event)
{
    if (!subject || !is_logged_elsewhere(builder, subject, event))
        return false;
    if (builder->engine->fabric->status.traps != TRAPS_FOLLOWING)
        adopt_incident(builder, history_of(builder, subject), event->incident);
    event_free(event);
    return true;
}

static bool take_lock(EventBuilder *builder)
{
    if (event_writer_try_lock(builder->engine))
        builder->lock_is_stuck = false;
    else if (!builder->lock_is_stuck)
        return false;
    return true;
}

static void emit_waiting(void *data)
{
    EventBuilder *builder = data;
    WaitingEvent *next = g_queue_peek_head(&builder->waiting);

    builder->lock_is_stuck = builder->engine->stopping || g_get_monotonic_time() > next->deadline;
    if (!take_lock(builder)) {
        engine_after(builder->engine, LOCK_PAUSE_MS, emit_waiting, builder);
        return;
    }
    while ((next = g_queue_pop_head(&builder->waiting))) {
        if (!drop_duplicate(builder, next->subject, next->event))
            engine_emit(builder->engine, next->event);
        g_free(next);
    }
    event_writer_unlock(builder->engine);
    engine_allow_stop(builder->engine);
}

static void wait_for_lock(EventBuilder *builder, const Port *subject, Event *event)
{
    Engine *engine = builder->engine;
    int64_t patience = engine->settings->timeout_ms * G_TIME_SPAN_MILLISECOND * LOCK_PATIENCE;
    WaitingEvent *waiting = g_new(WaitingEvent, 1);

    *waiting = (WaitingEvent){subject, event, g_get_monotonic_time() + patience};
    if (!builder->waiting.length) {
        engine_delay_stop(engine);
        engine_after(engine, LOCK_PAUSE_MS, emit_waiting, builder);
    }
    g_queue_push_tail(&builder->waiting, waiting);
}

static Event *with_trap(EventBuilder *builder, Event *event)
{
    if (builder->trigger.trap != NO_TRAP) {
        event->source = SOURCE_TRAP;
        event->trap = builder->trigger.trap;
        event->count = MAX(builder->trigger.reports, 1);
        builder->trigger.reports = 0;
    }
    return event;
}

void publish(EventBuilder *builder, const Port *subject, Event *event)
{
    if (builder->waiting.length || !take_lock(builder)) {
        wait_for_lock(builder, subject, with_trap(builder, event));
        return;
    }
    if (!drop_duplicate(builder, subject, event))
        engine_emit(builder->engine, with_trap(builder, event));
    event_writer_unlock(builder->engine);
}

static void log_renaming(EventBuilder *builder, const NodeNote *note)
{
    const Node *node = note->node;

    if (!note->description || !g_strcmp0(note->description, node->description))
        return;

    Event *event = event_new(SEVERITY_INFO, SOURCE_POLL, EVENT_RENAMED,
                             "\"%s\" is now called \"%s\"", note->description, node->description);
    event_set_node(event, node);
    event->incident = incident_new();
    publish(builder, &node->ports[0], event);
}

static void log_new_lid(EventBuilder *builder, const PortNote *note)
{
    const Port *port = note->port;
    unsigned old = note->facts.lid;

    if (port != port_end_port(port) || !old || old > MAX_UNICAST_LID || !port_lid(port) ||
        old == port_lid(port))
        return;

    Event *event = event_new(SEVERITY_WARNING, SOURCE_POLL, EVENT_LID_CHANGED, "%s: LID %u → %u",
                             node_label(port->node).text, old, port_lid(port));
    event_set_node(event, port->node);
    event->incident = incident_new();
    publish(builder, &port->node->ports[0], event);
}

static int by_port(const void *a, const void *b)
{
    PortId first = port_id(*(Port *const *)a), second = port_id(*(Port *const *)b);

    return (first > second) - (first < second);
}

static GPtrArray *ports_noted_by(EventBuilder *builder, const Trigger *trigger)
{
    GPtrArray *ports = g_ptr_array_new();

    FOR_EACH_VALUE(PortNote, note, builder->port_notes)
        if (note->trigger == trigger)
            g_ptr_array_add(ports, note->port);
    g_ptr_array_sort(ports, by_port);
    return ports;
}

/* If another survey is still exploring a switch at either end, the link goes into that switch's
 * event. */
static bool leave_to_arrival(EventBuilder *builder, PortNote *note)
{
    const Port *ends[] = {note->port, note->port->peer};

    for (unsigned i = 0; i < 2 && note->port->peer; i++) {
        const NodeNote *arrival = g_hash_table_lookup(builder->node_notes, ends[i]->node);

        if (arrival && node_is_switch(arrival->node) && arrival->presence != NODE_PRESENT &&
            arrival->trigger != note->trigger) {
            note->trigger = arrival->trigger;
            return true;
        }
    }
    return false;
}

/* False unless a link of the node has changed and is still to be logged. */
static bool leave_reports_to_link(EventBuilder *builder, Node *node)
{
    FOR_EACH_PORT(node, port) {
        PortNote *unlogged = g_hash_table_lookup(builder->port_notes, port);

        if (unlogged && unlogged->peer != port->peer) {
            unlogged->reports += builder->trigger.reports;
            return true;
        }
    }
    return false;
}

static void log_late_trap(EventBuilder *builder, const Node *node, int64_t incident)
{
    Event *event = event_new(SEVERITY_INFO, SOURCE_TRAP, EVENT_LINK_TRAP, "%s reports the change",
                             node_label(node).text);

    event_set_node(event, node);
    event->incident = incident;
    event->role = ROLE_DETAIL;
    event->trap = builder->trigger.trap;
    event->count = builder->trigger.reports;
    if (builder->waiting.length)
        wait_for_lock(builder, NULL, event);
    else
        engine_emit(builder->engine, event);
}

static void log_bare_trap(EventBuilder *builder, const Node *node, const NodeIncident *earlier)
{
    unsigned bare_traps = builder->trigger.reports + (earlier ? earlier->bare_traps : 0);
    g_autofree char *times = g_strdup_printf(" %u times", bare_traps);
    Event *event = event_new(SEVERITY_WARNING, SOURCE_TRAP, EVENT_LINK_TRAP,
                             "%s reports a link change%s, but its ports read as before",
                             node_label(node).text, bare_traps > 1 ? times : "");

    event_set_node(event, node);
    event->incident = earlier ? earlier->incident : incident_new();
    event->role = ROLE_SUMMARY;
    note_incident(builder, node, event->incident, INVOLVED_BARE_TRAP)->bare_traps = bare_traps;
    publish(builder, &node->ports[0], event);
}

/* Traps that no event of ours explains: another survey found the change, it is logged already, or
 * the link came back before we read it. */
static void log_leftover_traps(EventBuilder *builder)
{
    Node *node = builder->trigger.node;

    if (!builder->trigger.reports || !node || leave_reports_to_link(builder, node))
        return;

    const NodeIncident *latest = recent_incident(builder, node, LATE_TRAP_SECONDS);
    if (latest && latest->kind != INVOLVED_BARE_TRAP)
        log_late_trap(builder, node, latest->incident);
    else
        log_bare_trap(builder, node, latest);
}

/* A link gets one event, filed under its key end. */
static void log_link_of(EventBuilder *builder, Port *port)
{
    PortNote *note = g_hash_table_lookup(builder->port_notes, port);
    Port *peer = port_cabled_peer(port);

    if (!note || leave_to_arrival(builder, note))
        return;

    const PortNote *far = g_hash_table_lookup(builder->port_notes, peer);
    unsigned reports = note->reports + (far ? far->reports : 0);
    Trigger before = builder->trigger;

    if (reports)
        builder->trigger =
            (Trigger){TRAP_LINK_CHANGE, reports, (note->reports ? port : peer)->node};
    if (port->number)
        log_link(builder, far && port_key_end(port) == peer ? far : note);
    g_hash_table_remove(builder->port_notes, port);
    g_hash_table_remove(builder->port_notes, peer);
    if (reports) {
        log_leftover_traps(builder);
        builder->trigger = before;
    }
}

static void log_renamings(EventBuilder *builder, const Trigger *trigger)
{
    FOR_EACH_VALUE(NodeNote, note, builder->node_notes) {
        if (note->trigger == trigger) {
            log_renaming(builder, note);
            g_hash_table_iter_remove(&note_at);
        }
    }
}

void event_builder_report(Engine *engine, const Trigger *trigger)
{
    EventBuilder *builder = event_builder_of(engine);
    g_autoptr(GPtrArray) ports = ports_noted_by(builder, trigger);

    builder->trigger = *trigger;
    log_outages(builder, trigger);
    for (unsigned i = 0; i < ports->len; i++) {
        const PortNote *note = g_hash_table_lookup(builder->port_notes, ports->pdata[i]);

        if (note)
            log_new_lid(builder, note);
    }
    for (unsigned i = 0; i < ports->len; i++)
        log_link_of(builder, ports->pdata[i]);
    log_renamings(builder, trigger);
    log_leftover_traps(builder);
}
