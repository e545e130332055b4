/* A directed route names ports, not nodes: after a cable has moved, another node answers on it, and
 * after a link has died anywhere along it, nobody does. So reads of a known node wait at a gate
 * until the node has given its GUID. When it does not, the gate walks the route from the local port
 * outwards, which finds the real fault and blames nobody behind it. */
#include "backend/fabric/port.h"
#include "backend/jobs/explore/explorer.h"

struct Gate {
    Survey *survey;
    Port *target; /* an end port */
    GQueue waiting;
    Route route; /* the one being checked */
    bool tracing;
    unsigned checks; /* begun so far: one for the identity, or two for each traced hop */
    Port *suspect;   /* the far end of the hop being traced */
};

void gate_free(Gate *gate)
{
    steps_free(&gate->waiting);
    g_free(gate);
}

static void check(Gate *gate, StepKind kind, Port *port)
{
    Step *step = step_new(gate->survey, kind, port);

    step->gate = gate;
    step->traced = gate->tracing;
    step->ask_peer = kind == STEP_PEER;
    gate->checks++;
    step_queue(step);
}

/* Steps whose node is out of reach end when their turn comes, or start over if it is back. */
static void open_gate(Gate *gate, bool is_verified)
{
    while (gate->waiting.tail) {
        Step *step = g_queue_pop_tail_link(&gate->waiting)->data;

        step->traced = is_verified && gate->tracing;
        if (is_verified)
            step->known_at = gate->survey->explorer->reroutes;
        step_queue(step);
    }
    g_hash_table_remove(gate->survey->gates, gate->target);
}

static Port *exit_at(const Gate *gate, unsigned hop)
{
    Node *node = gate->survey->explorer->engine->fabric->origin->node;

    for (unsigned i = 0; i < hop; i++)
        node = node->ports[gate->route.exits[i]].peer->node;
    return &node->ports[gate->route.exits[hop]];
}

/* A switch that has lost one link unannounced may be dead. Finding that out link by link would
 * cost a timeout for each, so all its neighbours are asked at once. */
static void ask_neighbours(Survey *survey, const Port *lost)
{
    const Port *near = lost->former_peer;

    if (!node_is_switch(lost->node) || !near)
        return;
    FOR_EACH_PORT(lost->node, port) {
        if (port->peer && node_is_switch(port->peer->node)) {
            Step *step = step_new(survey, STEP_PORT, port->peer);

            step->ask_peer = near->facts.obstacle == OBSTACLE_SILENT;
            gate_verify(step);
        }
    }
}

void gate_step_ended(Gate *gate)
{
    Port *suspect = g_steal_pointer(&gate->suspect);
    Route route;

    if (suspect && !suspect->peer)
        ask_neighbours(gate->survey, suspect);
    if (!reach_route(gate->survey->explorer->reach, gate->target, &route)) {
        open_gate(gate, false);
        return;
    }
    if (!route_equal(&route, &gate->route)) {
        gate->route = route;
        gate->checks = 0;
        gate->tracing = false;
    }

    if (gate->checks == (gate->tracing ? 2U * route.hops : 1)) {
        open_gate(gate, true);
    } else if (gate->tracing) {
        Port *exit = exit_at(gate, gate->checks / 2);

        gate->suspect = exit->peer;
        check(gate, gate->checks % 2 ? STEP_PEER : STEP_PORT, exit);
    } else {
        check(gate, STEP_IDENTITY, gate->target);
    }
}

void gate_identity_failed(Gate *gate)
{
    gate->tracing = true;
    gate->checks = 0;
}

static void wait_at_gate(Step *step, bool trace)
{
    Survey *survey = step->survey;
    Port *target = port_end_port(step->port);
    Gate *gate = g_hash_table_lookup(survey->gates, target);

    if (gate) {
        g_queue_push_tail_link(&gate->waiting, &step->link);
        return;
    }
    gate = g_new0(Gate, 1);
    gate->survey = survey;
    gate->target = target;
    gate->tracing = trace;
    reach_route(survey->explorer->reach, target, &gate->route);
    g_queue_push_tail_link(&gate->waiting, &step->link);
    g_hash_table_insert(survey->gates, target, gate);
    gate_step_ended(gate);
}

void gate_verify(Step *step)
{
    wait_at_gate(step, false);
}

void gate_trace(Step *step)
{
    wait_at_gate(step, true);
}

void gate_verify_anew(Step *step)
{
    if (!step->gate) {
        gate_verify(step);
        return;
    }
    step->gate->checks = 0;
    step->gate->tracing = false;
    step_end(step);
}
