#include "backend/fabric/port.h"
#include "backend/jobs/explore/explorer.h"
#include "backend/jobs/port_keys.h"
#include "backend/mad/attributes.h"

#include <string.h>

/* A switch's processor answers one SMP at a time, and drops what its short queue cannot hold. */
#define PROBES_PER_NODE 4

/* The patrol's budget is handed out in slices, so that an idle console wakes seldom. */
#define REFILL_MS 200

typedef struct {
    unsigned sent;
    GQueue waiting;
} BusyNode;

static GQueue *queue_of(const Probe *probe)
{
    const Survey *survey = probe->survey;
    bool budgeted =
        survey->flags & SURVEY_BUDGETED && survey->explorer->engine->settings->patrol_rate;

    return &survey->explorer->queues[survey->priority][budgeted];
}

static void count_port(const Probe *probe, uint32_t *count)
{
    *count += probe->kind == PROBE_PORT &&
              probe->survey->explorer->engine->fabric->status.scanning &&
              !(probe->survey->flags & SURVEY_BUDGETED);
}

Probe *probe_new(Survey *survey, ProbeKind kind, Port *port)
{
    Probe *probe = g_new(Probe, 1);

    *probe = (Probe){.link.data = probe, .survey = survey, .kind = kind, .port = port};
    probe->known_at = survey->explorer->reroutes;
    survey->open_probes++;
    count_port(probe, &survey->explorer->engine->fabric->status.ports_found);
    return probe;
}

void probe_queue(Probe *probe)
{
    if (probe->kind == PROBE_PEER && !probe->traced)
        g_queue_push_tail_link(queue_of(probe), &probe->link);
    else
        g_queue_push_head_link(queue_of(probe), &probe->link);
}

void probe_end(Probe *probe)
{
    count_port(probe, &probe->survey->explorer->engine->fabric->status.ports_read);
    if (probe->route_check)
        route_check_probe_ended(probe->route_check);
    survey_probe_ended(probe->survey);
    g_free(probe);
}

static bool probe_route(const Probe *probe, Route *route)
{
    const Reach *reach = probe->survey->explorer->reach;

    route->hops = 0;
    if (probe->kind == PROBE_PEER)
        return reach_route_through(reach, probe->port, route);
    return !probe->port || reach_route(reach, probe->port, route);
}

bool route_equal(const Route *a, const Route *b)
{
    return a->hops == b->hops && !memcmp(a->exits, b->exits, a->hops);
}

/* An adapter gets only two questions at a time anyway. */
static BusyNode *busy_node_of(Explorer *explorer, const Probe *probe)
{
    if (probe->kind == PROBE_PEER || !probe->port || !node_is_switch(probe->port->node))
        return NULL;

    BusyNode *busy = g_hash_table_lookup(explorer->busy_nodes, probe->port->node);
    if (!busy) {
        busy = g_new0(BusyNode, 1);
        g_hash_table_insert(explorer->busy_nodes, probe->port->node, busy);
    }
    return busy;
}

/* Lets the node's most urgent waiting probe go, or all of them if nothing is left to wait for. */
static void make_room_at_node(Explorer *explorer, const Probe *probe)
{
    BusyNode *busy = busy_node_of(explorer, probe);

    if (!busy)
        return;
    if (--busy->sent) {
        if (busy->waiting.head)
            probe_queue(g_queue_pop_head_link(&busy->waiting)->data);
        return;
    }
    while (busy->waiting.tail)
        probe_queue(g_queue_pop_tail_link(&busy->waiting)->data);
    g_hash_table_remove(explorer->busy_nodes, probe->port->node);
}

static void take_back(Probe *probe)
{
    Explorer *explorer = probe->survey->explorer;

    g_queue_unlink(&explorer->sent, &probe->link);
    probe->transaction = NULL;
    make_room_at_node(explorer, probe);
}

static void on_reply(const MadReply *reply, void *data)
{
    take_back(data);
    answer_take(data, reply->outcome, reply->outcome == MAD_ANSWERED ? reply->data : NULL);
}

void probes_reroute(Explorer *explorer)
{
    for (GList *link = explorer->sent.head, *next; link; link = next) {
        Probe *probe = link->data;
        Route route;

        next = link->next;
        if (probe_route(probe, &route) &&
            route_equal(&route, &transaction_request(probe->transaction)->route))
            continue;
        scheduler_cancel(probe->transaction);
        take_back(probe);
        probe->traced = false;
        if (probe->route_check)
            probe_end(probe); /* its route check starts over */
        else
            probe_queue(probe);
    }
}

static void send_probe(Explorer *explorer, Probe *probe, MadRequest *request)
{
    static const uint16_t attributes[] = {
        [PROBE_IDENTITY] = IB_ATTR_NODE_INFO,       [PROBE_PEER] = IB_ATTR_NODE_INFO,
        [PROBE_DESCRIPTION] = IB_ATTR_NODE_DESC,    [PROBE_PORT] = IB_ATTR_PORT_INFO,
        [PROBE_FDR10] = IB_ATTR_MLNX_EXT_PORT_INFO,
    };

    request->priority = probe->survey->priority;
    request->attribute = attributes[probe->kind];
    if (probe->kind == PROBE_PORT) {
        request->modifier = port_info_modifier(probe->port);
        if (probe->unlocked)
            request->modifier |= UNLOCK_EXTENDED_SPEEDS;
        probe->unlocked = request->modifier & UNLOCK_EXTENDED_SPEEDS;
    } else if (probe->kind == PROBE_FDR10) {
        request->modifier = probe->port->number;
    }
    probe->transaction = scheduler_submit(explorer->engine->scheduler, request, on_reply, probe);
    g_queue_push_tail_link(&explorer->sent, &probe->link);
}

/* A route that has changed since it was checked may run over links that are stale. */
static bool was_rerouted(const Explorer *explorer, const Probe *probe)
{
    const Port *port = probe->port;

    if (probe->known_at == explorer->reroutes || !port || port == explorer->engine->fabric->origin)
        return false;

    const Node *node = port->peer && !node_is_switch(port->node) ? port->peer->node : port->node;
    for (const Port *entry; (entry = reach_entry(explorer->reach, node)); node = entry->node)
        if (GPOINTER_TO_UINT(g_hash_table_lookup(explorer->moved_at, node)) > probe->known_at)
            return true;
    return false;
}

/* False if the probe needed no sending, or has to wait for its node. */
static bool try_probe(Explorer *explorer, Probe *probe)
{
    MadRequest request = {.class = MAD_DIRECTED, .method = IB_MAD_METHOD_GET};
    Port *port = probe->port;

    /* Meanwhile the link may have been found from its other end, or have gone down. */
    if (probe->kind == PROBE_PEER && ((port->peer && !probe->ask_peer) || port_is_down(port))) {
        probe_end(probe);
        return false;
    }
    if (!probe_route(probe, &request.route)) {
        if (probe->kind == PROBE_PEER && !port->peer && reach_has_node(explorer->reach, port->node))
            link_obstruct(probe->survey, port, OBSTACLE_TOO_FAR);
        probe_end(probe);
        return false;
    }
    if (was_rerouted(explorer, probe)) {
        route_check_restart(probe);
        return false;
    }
    if (probe->kind != PROBE_PEER) {
        request.key = port_key(explorer->engine, KEY_MANAGEMENT, port);
    } else if (!m_key_behind(explorer->engine, port, &request.key) && explorer->gets_need_key) {
        link_obstruct(probe->survey, port, OBSTACLE_NO_KEY);
        probe_end(probe);
        return false;
    }

    BusyNode *busy = busy_node_of(explorer, probe);
    if (busy && busy->sent >= PROBES_PER_NODE) {
        if (probe->survey->priority == PRIORITY_BACKGROUND)
            g_queue_push_tail_link(&busy->waiting, &probe->link);
        else
            g_queue_push_head_link(&busy->waiting, &probe->link);
        return false;
    }
    if (busy)
        busy->sent++;
    send_probe(explorer, probe, &request);
    return true;
}

static bool send_from(Explorer *explorer, GQueue *queue)
{
    while (queue->head)
        if (try_probe(explorer, g_queue_pop_head_link(queue)->data))
            return true;
    return false;
}

static void refill(void *data)
{
    Explorer *explorer = data;

    explorer->refill = NULL;
    explorer->allowance += explorer->engine->settings->patrol_rate * (REFILL_MS / 1000.0);
}

static bool send_next(Explorer *explorer, Priority priority)
{
    GQueue *queues = explorer->queues[priority];

    if (send_from(explorer, &queues[0]))
        return true;
    if (explorer->allowance >= 1 && send_from(explorer, &queues[1])) {
        explorer->allowance--;
        return true;
    }
    if (queues[1].head && explorer->allowance < 1 && !explorer->refill)
        explorer->refill = engine_after(explorer->engine, REFILL_MS, refill, explorer);
    return false;
}

static bool send_operator(void *explorer)
{
    return send_next(explorer, PRIORITY_OPERATOR);
}

static bool send_follow_up(void *explorer)
{
    return send_next(explorer, PRIORITY_FOLLOW_UP);
}

static bool send_background(void *explorer)
{
    return send_next(explorer, PRIORITY_BACKGROUND);
}

void probes_free(GQueue *probes)
{
    while (probes->head)
        g_free(g_queue_pop_head_link(probes)->data);
}

static void busy_node_free(void *busy)
{
    probes_free(&((BusyNode *)busy)->waiting);
    g_free(busy);
}

void probes_init(Explorer *explorer)
{
    Scheduler *scheduler = explorer->engine->scheduler;

    explorer->busy_nodes = g_hash_table_new_full(NULL, NULL, NULL, busy_node_free);
    scheduler_add_source(scheduler, LANE_SMP, PRIORITY_OPERATOR, send_operator, explorer);
    scheduler_add_source(scheduler, LANE_SMP, PRIORITY_FOLLOW_UP, send_follow_up, explorer);
    scheduler_add_source(scheduler, LANE_SMP, PRIORITY_BACKGROUND, send_background, explorer);
}

void probes_clear(Explorer *explorer)
{
    for (Priority priority = 0; priority < PRIORITY_COUNT; priority++) {
        probes_free(&explorer->queues[priority][0]);
        probes_free(&explorer->queues[priority][1]);
    }
    probes_free(&explorer->sent);
    g_hash_table_unref(explorer->busy_nodes);
}
