/* Questions about one port and its link. */
#pragma once

#include "backend/fabric/fabric.h"

/* The names users see; NULL when unknown. */
const char *node_type_name(NodeType type); /* switch, adapter, router */
const char *port_state_name(PortState state);
const char *phys_state_name(PhysState phys);
const char *fdr10_name(Fdr10 fdr10);
const char *obstacle_text(Obstacle obstacle);

/* The port that holds the GUID, LID and capabilities: port 0 for any port of a switch. */
Port *port_end_port(const Port *port);

/* The LID that reaches the port; 0 when none is assigned. */
unsigned port_lid(const Port *port);

/* Whether a subnet manager runs on this end port. */
static inline bool port_runs_sm(const Port *port)
{
    return port->facts.capabilities & CAPABILITY_IS_SM && port == port_end_port(port);
}

/* Whether packets can cross its link, if only management ones. */
bool port_is_up(const Port *port);
/* Whether it is known that they cannot. */
bool port_is_down(const Port *port);

/* Whether its link is up, but what is behind it cannot be read. */
bool port_meets_silence(const Port *port);

/* The peer, else the former peer. */
Port *port_last_peer(const Port *port);

/* The same, unless that has since been cabled elsewhere or dismissed. */
Port *port_cabled_peer(const Port *port);

static inline Node *port_cabled_node(const Port *port)
{
    if (port->neighbour || !port->former_peer)
        return port->neighbour;
    return port_cabled_peer(port) ? port->former_peer->node : NULL;
}

/* Whether it is an end of the link inside a switch to its SHARP node, which has no cable. */
static inline bool link_leads_to_sharp(const Port *port)
{
    return node_is_sharp(port->node) ||
           (port_last_peer(port) && node_is_sharp(port_last_peer(port)->node));
}

/* The end that stands for a link: the switch end of a host's link, else the lower GUID. */
Port *port_key_end(const Port *port);

/* The best that both ends support, if the link runs below it; else unknown. */
Speed port_could_be_speed(const Port *port);
Width port_could_be_width(const Port *port);

/* A link flaps from its third fall, until it has been quiet for this long. */
#define FLAP_THRESHOLD 3
#define FLAP_QUIET_SECONDS 600
bool port_is_flapping(const Port *port, uint32_t now);

/* Forgets what is true only while the link is up; the second, only while the node is in reach. */
void port_facts_clear_link(PortFacts *facts);
void port_facts_forget_state(PortFacts *facts);
