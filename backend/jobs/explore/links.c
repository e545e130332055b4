#include "backend/fabric/port.h"
#include "backend/fabric/records.h"
#include "backend/jobs/explore/explorer.h"
#include "backend/jobs/watch.h"

/* Answers that keep contradicting each other must not keep a survey going for ever. */
#define MAX_LINK_CHANGES 3

static Fabric *fabric_of(const Survey *survey)
{
    return survey->explorer->engine->fabric;
}

static void about_to_change(Survey *survey, Port *port)
{
    event_builder_note_port(survey->explorer->engine, &survey_root(survey)->trigger, port);
}

/* The SM is given time from now on, though the event may come later, or be that of a whole switch.
 */
static void note_training(PortFacts *facts)
{
    uint32_t now = unix_now();

    if (now >= facts->changed_at + FLAP_QUIET_SECONDS)
        facts->flaps = 0;
    facts->changed_at = now;
}

void port_update(Survey *survey, Port *port, const PortFacts *facts)
{
    if (port_facts_equal(&port->facts, facts))
        return;
    about_to_change(survey, port);
    if (port->facts.phys != facts->phys || !port->facts.state != !facts->state)
        fabric_outdate_records(fabric_of(survey), port);

    bool has_trained = port->facts.state < STATE_INIT && facts->state >= STATE_INIT;
    port->facts = *facts;
    if (has_trained && fabric_of(survey)->status.discovered &&
        watch_is_started(survey->explorer->engine))
        note_training(&port->facts);
    fabric_touch_port(fabric_of(survey), port);
}

static void forget_state(Survey *survey, Port *port)
{
    PortFacts facts = port->facts;

    port_facts_forget_state(&facts);
    port_update(survey, port, &facts);
}

static void unlink_port(Survey *survey, Port *port)
{
    if (!port->peer)
        return;
    about_to_change(survey, port);
    about_to_change(survey, port->peer);
    port->facts.last_seen = port->peer->facts.last_seen = unix_now();
    fabric_unlink(fabric_of(survey), port);
}

/* Forget all about a node that is out of reach, even which of its links are up. */
static void retire(Survey *survey, Node *node)
{
    event_builder_note_node(survey->explorer->engine, &survey_root(survey)->trigger, node);
    node->facts.presence = NODE_GONE;
    fabric_touch_node(fabric_of(survey), node);
    forget_state(survey, &node->ports[0]);
    FOR_EACH_PORT(node, port) {
        Port *peer = port->peer;

        unlink_port(survey, port);
        forget_state(survey, port);
        if (peer && !node_is_switch(peer->node) && peer != fabric_of(survey)->origin)
            forget_state(survey, peer);
    }
}

void explorer_reroute(Survey *survey)
{
    Explorer *explorer = survey->explorer;

    explorer_adopt_fabric(explorer->engine);
    FOR_EACH_NODE(fabric_of(survey), node)
        if (node_is_present(node) && !reach_has_node(explorer->reach, node))
            retire(survey, node);
}

void link_make(Survey *survey, Port *near, Port *far)
{
    about_to_change(survey, near);
    about_to_change(survey, far);
    near->facts.obstacle = far->facts.obstacle = OBSTACLE_NONE;
    fabric_link(fabric_of(survey), near, far);
    reach_extend(survey->explorer->reach, near);
}

static bool carries_a_route(const Reach *reach, const Port *port)
{
    return reach_entry(reach, port->peer->node) == port ||
           reach_entry(reach, port->node) == port->peer;
}

static unsigned changes_of(Survey *survey, const Port *port)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(survey_root(survey)->link_changes, port));
}

void link_count_change(Survey *survey, Port *port)
{
    g_hash_table_insert(survey_root(survey)->link_changes, port,
                        GUINT_TO_POINTER(changes_of(survey, port) + 1));
}

bool link_is_unstable(Survey *survey, const Port *port)
{
    return changes_of(survey, port) > MAX_LINK_CHANGES;
}

void link_lose(Survey *survey, Port *port)
{
    Port *far = port->peer;

    if (!far)
        return;

    bool reroute = carries_a_route(survey->explorer->reach, port);
    link_count_change(survey, port);
    link_count_change(survey, far);
    unlink_port(survey, port);
    if (reroute)
        explorer_reroute(survey);
    else
        probes_reroute(survey->explorer);

    /* An adapter's port can be read only over its own link. */
    if (!node_is_switch(far->node) && far != fabric_of(survey)->origin)
        forget_state(survey, far);
    else if (!link_is_unstable(survey, far))
        survey_add_port(survey, far);
}

void link_obstruct(Survey *survey, Port *port, Obstacle obstacle)
{
    link_lose(survey, port);
    if (!node_is_present(port->node))
        return;

    PortFacts facts = port->facts;
    facts.obstacle = obstacle;
    port_update(survey, port, &facts);
}

void node_lose(Survey *survey, Node *node)
{
    FOR_EACH_PORT(node, port)
        if (port->peer)
            link_lose(survey, port);
}
