#include "backend/fabric/names.h"
#include "backend/fabric/port.h"
#include "backend/jobs/explore/explorer.h"
#include "backend/mad/attributes.h"

static Engine *engine_of(const Probe *probe)
{
    return probe->survey->explorer->engine;
}

static void note_node(Probe *probe, Node *node)
{
    event_builder_note_node(engine_of(probe), &survey_root(probe->survey)->trigger, node);
}

/* For reads that follow straight on an answer from the same node, and so need no route check. */
static Probe *follow_with(Probe *probe, ProbeKind kind, Port *port)
{
    Probe *next = probe_new(probe->survey, kind, port);

    next->known_at = probe->known_at;
    probe_queue(next);
    return next;
}

static bool has_shape(const Node *node, const NodeInfo *info)
{
    return node->type == info->type && node->port_count == info->port_count;
}

static bool is_node(const Node *node, const NodeInfo *info)
{
    return node->guid == info->guid && has_shape(node, info);
}

static void keep_node_info(Probe *probe, Port *entry, const NodeInfo *info)
{
    Fabric *fabric = engine_of(probe)->fabric;
    Node *node = entry->node;
    Port *end_port = port_end_port(entry);

    if (!node_is_present(node) || node->facts.system_guid != info->system_guid ||
        node->facts.device_id != info->device_id)
        fabric_touch_node(fabric, node);
    node->facts = (NodeFacts){.system_guid = info->system_guid,
                              .vendor_id = info->vendor_id,
                              .device_id = info->device_id,
                              .port0 = node->facts.port0,
                              .level = node->facts.level};
    fabric_note_answer(fabric, node, unix_now());
    if (end_port->facts.guid != info->port_guid) {
        end_port->facts.guid = info->port_guid;
        fabric_touch_port(fabric, end_port);
    }
}

/* The node that `info` describes, which is not yet present if it is new or has returned. A switch
 * that comes back with more ports, after they were split, counts as a new node. */
static Node *find_or_add_node(Probe *probe, const NodeInfo *info)
{
    Fabric *fabric = engine_of(probe)->fabric;
    Node *node = fabric_node(fabric, info->guid);

    if (node && has_shape(node, info))
        return node;
    if (node) {
        node->facts.presence = NODE_DISMISSED;
        fabric_touch_node(fabric, node);
    }
    node = fabric_add_node(fabric, info->guid, info->type, info->port_count);
    node->facts.presence = NODE_DISMISSED;
    return node;
}

/* Takes in the node behind a new link, or the local one, and reads what is not known of it. */
static void accept_node(Probe *probe, Port *entry, const NodeInfo *info)
{
    Node *node = entry->node;
    bool arrives = !node_is_present(node);

    if (arrives)
        note_node(probe, node);
    keep_node_info(probe, entry, info);
    if (arrives || !node_is_switch(node))
        follow_with(probe, PROBE_PORT, port_end_port(entry))->whole_node =
            node_is_switch(node) && !engine_of(probe)->fabric->status.is_part;
    if (arrives)
        follow_with(probe, PROBE_DESCRIPTION, port_end_port(entry));
}

static void take_origin(Probe *probe, const NodeInfo *info)
{
    Fabric *fabric = engine_of(probe)->fabric;
    Node *node = find_or_add_node(probe, info);
    Port *origin = &node->ports[node_is_switch(node) ? 0 : info->entry_port];

    if (origin == fabric->origin && node_is_switch(node))
        survey_add_node(probe->survey, node);
    else if (origin == fabric->origin && survey_wants_description(probe->survey, node))
        follow_with(probe, PROBE_DESCRIPTION, origin);
    accept_node(probe, origin, info);
    if (origin != fabric->origin) {
        fabric->origin = origin;
        explorer_reroute(probe->survey);
    }
}

/* Our side of the last link; NULL for the local node. */
static const Port *entry_of(const Probe *probe, const Node *node)
{
    return reach_entry(probe->survey->explorer->reach, node);
}

/* A cable may have moved to another port of the same node. */
static bool came_the_known_way(const Probe *probe, const NodeInfo *info)
{
    const Port *entry = entry_of(probe, probe->port->node);

    if (!node_is_switch(probe->port->node))
        return info->entry_port == probe->port->number;
    return !entry || info->entry_port == entry->peer->number;
}

static void take_identity(Probe *probe, const NodeInfo *info)
{
    Port *origin = engine_of(probe)->fabric->origin;
    Port *port = probe->port;

    if (!port && info)
        take_origin(probe, info);
    else if (port && info && is_node(port->node, info) && came_the_known_way(probe, info))
        keep_node_info(probe, port, info);
    else if (port && port != origin)
        route_check_identity_failed(probe->route_check);
    else if (origin)
        node_lose(probe->survey, origin->node); /* our own adapter is gone or hung */
    probe_end(probe);
}

static void ask_again(void *probe)
{
    probe_queue(probe);
}

/* Whether the picture has the port that answered somewhere else, or down. */
static bool contradicts_picture(const Probe *probe, const Node *node, const NodeInfo *info)
{
    if (!node || !node_is_present(node))
        return false;
    if (!has_shape(node, info))
        return true;

    const Port *far = &node->ports[info->entry_port];
    return far == probe->port || far->peer || port_is_down(far);
}

static bool calls_our_way_in_down(const Probe *probe, const Node *node)
{
    const Port *entry = entry_of(probe, node);

    return entry && port_is_down(entry->peer);
}

/* Either our data is stale, or two nodes have one GUID. Reading the other place again shows
 * which. */
static void resolve_contradiction(Probe *probe, Node *node, const NodeInfo *info)
{
    Survey *survey = probe->survey;
    Port *claimed = &node->ports[MIN(info->entry_port, node->port_count)];

    if (!probe->rechecked && !(survey->parent && survey->parent->parent)) {
        Survey *recheck = survey_new_child(survey, SURVEY_PEERS, ask_again, probe);

        probe->rechecked = true;
        if (has_shape(node, info))
            survey_add_link(recheck, claimed);
        else
            survey_add_node(recheck, node);
        return;
    }

    bool is_twin = !port_is_down(claimed) || !calls_our_way_in_down(probe, node);
    link_obstruct(survey, probe->port, is_twin ? OBSTACLE_DUPLICATE : OBSTACLE_NONSENSE);
    if (is_twin && probe->port->former_peer != claimed) {
        probe->port->former_peer = claimed;
        fabric_touch_port(engine_of(probe)->fabric, probe->port);
    }
    probe_end(probe);
}

static void take_known_peer(Probe *probe, const NodeInfo *info)
{
    Port *peer = probe->port->peer;

    keep_node_info(probe, peer, info);
    /* Nothing else visits adapters. */
    if (!node_is_switch(peer->node) && !probe->route_check && probe->survey->flags & SURVEY_PEERS) {
        follow_with(probe, PROBE_PORT, peer);
        if (survey_wants_description(probe->survey, peer->node))
            follow_with(probe, PROBE_DESCRIPTION, peer);
    }
    probe_end(probe);
}

static void take_peer(Probe *probe, const NodeInfo *info)
{
    Port *port = probe->port, *peer = port->peer;

    if (peer && is_node(peer->node, info) && info->entry_port == peer->number) {
        take_known_peer(probe, info);
        return;
    }
    if (peer && !probe->traced) {
        route_check_by_hop(probe);
        return;
    }
    if (peer && peer->node->guid == info->guid && !has_shape(peer->node, info))
        node_lose(probe->survey, peer->node);
    link_lose(probe->survey, port);
    if (link_is_unstable(probe->survey, port)) {
        link_obstruct(probe->survey, port, OBSTACLE_NONSENSE);
        probe_end(probe);
        return;
    }

    Node *known = fabric_node(engine_of(probe)->fabric, info->guid);
    if (contradicts_picture(probe, known, info)) {
        resolve_contradiction(probe, known, info);
        return;
    }
    if (node_is_present(port->node) && !port_is_down(port)) {
        Port *far = &find_or_add_node(probe, info)->ports[info->entry_port];

        link_make(probe->survey, port, far);
        accept_node(probe, far, info);
    }
    probe_end(probe);
}

static void take_no_peer(Probe *probe, MadOutcome outcome)
{
    bool answered = outcome == MAD_ANSWERED || outcome == MAD_REJECTED;

    if (answered && !probe->traced) {
        route_check_by_hop(probe);
    } else if (probe->traced) {
        link_obstruct(probe->survey, probe->port, answered ? OBSTACLE_NONSENSE : OBSTACLE_SILENT);
        probe_end(probe);
    } else {
        /* Asking again would only time out again, so check the route instead. */
        Probe *check = probe_new(probe->survey, PROBE_PORT, probe->port);

        check->unanswered = true;
        route_check_by_hop(check);
        probe_end(probe);
    }
}

static bool leads_on(const Probe *probe)
{
    const Port *port = probe->port;

    return port->number && (node_is_switch(port->node) || port == engine_of(probe)->fabric->origin);
}

static bool link_differs(const PortFacts *a, const PortFacts *b)
{
    return a->state != b->state || a->width != b->width ||
           (a->speed != b->speed && !a->speed_uncertain && !b->speed_uncertain);
}

/* Each link is checked from one end. Of two adapters back to back, only ours is visited. */
static bool is_the_end_that_asks(const Port *port)
{
    return !port->peer || !node_is_switch(port->peer->node) || port_key_end(port) == port;
}

static void follow_link(Probe *probe, const PortFacts *before)
{
    Port *port = probe->port;
    bool retrained = port->facts.state < before->state || before->state <= STATE_DOWN;
    bool asked = probe->ask_peer || (probe->survey->flags & SURVEY_PEERS && !probe->route_check &&
                                     is_the_end_that_asks(port));

    /* A link that was retraining gets another chance, but not for ever. */
    if (probe->unanswered && retrained)
        link_count_change(probe->survey, port);
    if (probe->unanswered &&
        ((probe->traced && !retrained) || link_is_unstable(probe->survey, port))) {
        link_obstruct(probe->survey, port, OBSTACLE_SILENT);
        return;
    }
    /* A port that is read for the first time may have been reached from its other end. */
    if (before->state == STATE_UNKNOWN && port->peer && !asked)
        return;
    if (asked || retrained || probe->unanswered || (!port->peer && !port->facts.obstacle))
        follow_with(probe, PROBE_PEER, port)->ask_peer = port->peer != NULL;
    if (port->peer && link_differs(before, &port->facts) &&
        link_differs(&port->facts, &port->peer->facts) && !link_is_unstable(probe->survey, port)) {
        link_count_change(probe->survey, port);
        survey_add_port(probe->survey, port->peer);
    }
}

static bool wants_fdr10(const Probe *probe)
{
    const PortFacts *facts = &probe->port->facts;
    SurveyFlags flags = probe->survey->flags;

    if (!engine_of(probe)->settings->vendor_port_info || !port_is_up(probe->port) ||
        !node_has_vendor_port_info(probe->port->node) || probe->route_check)
        return false;
    if (facts->speed == SPEED_QDR || facts->speed == SPEED_FDR10)
        return facts->speed_uncertain || flags & (SURVEY_PEERS | SURVEY_FDR10);
    return flags & SURVEY_FDR10 && (!facts->fdr10 || !(flags & SURVEY_BUDGETED));
}

static void read_other_ports(Probe *probe)
{
    Node *node = probe->port->node;

    for (unsigned number = node->port_count; number > 0; number--)
        follow_with(probe, PROBE_PORT, &node->ports[number]);
}

static void take_port_info(Probe *probe, uint8_t *data)
{
    Port *port = probe->port;
    const PortFacts before = port->facts;
    PortFacts facts = before;

    if (port == engine_of(probe)->fabric->origin)
        probe->survey->explorer->gets_need_key = port_info_guards_gets(data);
    port_info_decode(data, port, &facts);
    if (facts.state <= STATE_DOWN || facts.phys == PHYS_DISABLED)
        facts.obstacle = OBSTACLE_NONE;
    port_update(probe->survey, port, &facts);
    if (probe->whole_node)
        read_other_ports(probe);
    if (port->number && wants_fdr10(probe))
        follow_with(probe, PROBE_FDR10, port);
    if (!leads_on(probe))
        return;
    if (port_is_up(port))
        follow_link(probe, &before);
    /* A link that has just carried the question is up, whatever the answer says. */
    else if (port->peer != entry_of(probe, port->node))
        link_lose(probe->survey, port);
}

static void take_no_port_info(Probe *probe)
{
    PortFacts facts = probe->port->facts;

    facts.state = STATE_UNKNOWN;
    facts.phys = PHYS_UNKNOWN;
    port_facts_clear_link(&facts);
    port_update(probe->survey, probe->port, &facts);
}

static void take_fdr10(Probe *probe, uint8_t *data)
{
    PortFacts facts = probe->port->facts;

    vendor_port_info_decode(data, &facts);
    if (probe->port->facts.fdr10 || facts.speed != probe->port->facts.speed)
        return port_update(probe->survey, probe->port, &facts);
    /* We have only learnt more, which is no event. */
    probe->port->facts = facts;
    fabric_touch_port(engine_of(probe)->fabric, probe->port);
}

static void take_description(Probe *probe, const uint8_t *data)
{
    note_node(probe, probe->port->node);
    node_set_description(engine_of(probe)->fabric, probe->port->node, (const char *)data,
                         DESCRIPTION_SIZE);
}

static void take_node_info(Probe *probe, MadOutcome outcome, uint8_t *data)
{
    NodeInfo info;
    bool good = data && node_info_decode(data, &info);

    if (probe->kind == PROBE_IDENTITY)
        take_identity(probe, good ? &info : NULL);
    else if (good && info.entry_port)
        take_peer(probe, &info);
    else
        take_no_peer(probe, outcome);
}

void answer_take(Probe *probe, MadOutcome outcome, uint8_t *data)
{
    if (probe->kind == PROBE_IDENTITY || probe->kind == PROBE_PEER) {
        take_node_info(probe, outcome, data);
        return;
    }
    if (probe->kind == PROBE_FDR10) {
        /* Some firmware ignores the attribute: the speed then stays uncertain. */
        if (data || outcome == MAD_REJECTED)
            take_fdr10(probe, data);
    } else if (!data && !probe->traced) {
        route_check_by_hop(probe);
        return;
    } else if (probe->kind == PROBE_DESCRIPTION) {
        if (data)
            take_description(probe, data);
    } else if (data && !probe->unlocked && port_info_may_hide_speeds(data, probe->port)) {
        probe->unlocked = true;
        probe_queue(probe);
        return;
    } else if (data) {
        take_port_info(probe, data);
    } else {
        take_no_port_info(probe);
    }
    probe_end(probe);
}
