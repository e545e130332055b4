#include "backend/jobs/watch_events.h"

#include "backend/fabric/names.h"
#include "backend/fabric/port.h"
#include "backend/store/changes.h"
#include "backend/text/times.h"

/* More would flood the hook, as after the whole cluster has been down. */
#define MOST_EVENTS 100

enum {
#define PORT_FACT(number, type, name, ...) NUMBER_OF_##name = (number),
#include "backend/fabric/data.def"
};

typedef struct {
    Engine *engine;
    GHashTable *came_or_went; /* switches */
    unsigned count;
} Logger;

/* Takes over the event. */
static void log_unwatched(Logger *logger, const UnwatchedChange *change, Event *event)
{
    g_autofree char *text = event->text;

    event->text =
        g_strdup_printf("%s (unwatched, between %s and %s)", text,
                        time_for_people(change->after).text, time_for_people(change->before).text);
    if (logger->count++ < MOST_EVENTS)
        engine_emit(logger->engine, event);
    else
        event_free(event);
}

static void log_node(Logger *logger, const UnwatchedChange *change, Node *node)
{
    bool is_present = node_is_present(node);
    Event *event;

    if (change->fact == FACT_PRESENCE && node_is_switch(node) &&
        is_present != (change->old == NODE_PRESENT)) {
        g_hash_table_add(logger->came_or_went, node);
        event = event_new(is_present ? SEVERITY_INFO : SEVERITY_ERROR, SOURCE_POLL,
                          is_present ? EVENT_SWITCH_UP : EVENT_SWITCH_DOWN, "%s %s",
                          node_label(node).text, is_present ? "came into reach" : "is gone");
    } else if (change->old_text && node->description &&
               !g_str_equal(change->old_text, node->description)) {
        g_autofree char *old = text_from_untrusted(change->old_text, SIZE_MAX);

        event = event_new(SEVERITY_INFO, SOURCE_POLL, EVENT_RENAMED, "\"%s\" is now called \"%s\"",
                          old, node->description);
    } else {
        return;
    }
    event_set_node(event, node);
    log_unwatched(logger, change, event);
}

/* NULL if the fact says nothing of the link, or is as it was. */
static Event *link_event(const UnwatchedChange *change, const Port *port)
{
    const Port *peer = port_last_peer(port);
    const PortFacts *facts = &port->facts;
    g_autofree char *link = g_strconcat(port_label(port).text, peer ? " to " : "",
                                        peer ? port_label(peer).text : "", NULL);
    uint64_t old = change->old;

    if (change->fact == FACT_LINKED && old && !port->peer)
        return event_new(SEVERITY_WARNING, SOURCE_POLL,
                         port_is_up(port) ? EVENT_NODE_SILENT : EVENT_LINK_DOWN, "%s: %s", link,
                         port_is_up(port)               ? "no answer"
                         : facts->phys == PHYS_DISABLED ? "link down, disabled"
                                                        : "link down");
    if (!peer || !port->peer)
        return NULL;
    if (change->fact == FACT_LINKED && !old)
        return event_new(SEVERITY_INFO, SOURCE_POLL, EVENT_LINK_UP, "%s: link up", link);
    if (old && ((change->fact == FACT_PEER && old != peer->node->guid) ||
                (change->fact == FACT_PEER_PORT && old != peer->number)))
        return event_new(SEVERITY_WARNING, SOURCE_POLL, EVENT_CABLE_MOVED,
                         "%s: the cable led elsewhere before", link);

    Speed speed = change->fact == NUMBER_OF_speed && old <= SPEED_XDR ? old : facts->speed;
    Width width = change->fact == NUMBER_OF_width && old <= WIDTH_12X ? old : facts->width;
    double was = rate_bits_per_second(width, speed),
           is = rate_bits_per_second(facts->width, facts->speed);
    if (!was || !is || was == is)
        return NULL;
    return event_new(is < was ? SEVERITY_WARNING : SEVERITY_INFO, SOURCE_POLL, EVENT_RATE_CHANGED,
                     "%s: now %s %s, was %s", link, width_name(facts->width),
                     speed_name(facts->speed),
                     speed != facts->speed ? speed_name(speed) : width_name(width));
}

/* A link is logged once, at its key end, and not if it came or went with a switch. */
static bool log_link(Logger *logger, const UnwatchedChange *change, const Port *port)
{
    const Port *peer = port_last_peer(port);

    if (!port->number ||
        (peer &&
         (port_key_end(port) != port || g_hash_table_contains(logger->came_or_went, peer->node))) ||
        g_hash_table_contains(logger->came_or_went, port->node))
        return false;

    Event *event = link_event(change, port);
    if (!event)
        return false;
    event_set_port(event, port);
    log_unwatched(logger, change, event);
    return true;
}

static void log_lid(Logger *logger, const UnwatchedChange *change, const Port *port)
{
    if (!change->old || !port->facts.lid || change->old == port->facts.lid)
        return;

    Event *event = event_new(SEVERITY_INFO, SOURCE_POLL, EVENT_LID_CHANGED, "%s has LID %u, was %u",
                             port_label(port).text, port->facts.lid, (unsigned)change->old);
    event_set_port(event, port);
    log_unwatched(logger, change, event);
}

static void log_changes(Engine *engine, const GArray *changes)
{
    g_autoptr(GHashTable) came_or_went = g_hash_table_new(NULL, NULL);
    Logger logger = {engine, came_or_went};
    const Port *last_logged = NULL;

    for (int of_ports = 0; of_ports < 2; of_ports++) {
        /* From the back, since that has a link's peer before its rate. */
        for (unsigned i = changes->len; i--;) {
            const UnwatchedChange *change = &g_array_index(changes, UnwatchedChange, i);
            Node *node = fabric_node(engine->fabric, change->guid);

            if (!node || (change->port >= 0) != of_ports || change->port > node->port_count)
                continue;

            const Port *port = &node->ports[MAX(change->port, 0)];
            if (!of_ports)
                log_node(&logger, change, node);
            else if (change->fact == NUMBER_OF_lid)
                log_lid(&logger, change, port);
            else if (port != last_logged && log_link(&logger, change, port))
                last_logged = port;
        }
    }
    if (logger.count > MOST_EVENTS)
        engine_emit(engine, event_new(SEVERITY_WARNING, SOURCE_CONSOLE, EVENT_MESSAGE,
                                      "%u more things changed unwatched; `history` lists them",
                                      logger.count - MOST_EVENTS));
}

void watch_events_start(Engine *engine, const Unwatched *unwatched)
{
    const FabricStatus *status = &engine->fabric->status;
    int64_t since = unwatched ? unwatched->since : 0;

    if (engine->settings->is_watcher)
        engine_emit(engine,
                    event_new(SEVERITY_INFO, SOURCE_CONSOLE, EVENT_WATCH_STARTED,
                              "a watcher started on %s/%u%s%s", status->adapter,
                              status->adapter_port, since ? "; nobody had watched since " : "",
                              since ? time_for_people(since).text : ""));
    if (since)
        log_changes(engine, unwatched->changes);
}

void watch_events_stop(Engine *engine)
{
    const FabricStatus *status = &engine->fabric->status;

    if (engine->settings->is_watcher)
        engine_emit(engine, event_new(SEVERITY_INFO, SOURCE_CONSOLE, EVENT_WATCH_STOPPED,
                                      "the watcher on %s/%u stopped", status->adapter,
                                      status->adapter_port));
}
