/* A subnet as plain data: nodes, their ports, and the links between them.
 *
 * Nodes are never freed while their fabric lives, so pointers and PortIds stay valid. A node that
 * leaves the subnet only changes its presence. */
#pragma once

#include "backend/fabric/loops.h"
#include "backend/fabric/rate.h"
#include "backend/fabric/status.h"

#include <glib.h>
#include <stdbool.h>

#define MAX_PORTS 254
#define MAX_UNICAST_LID 0xbfff
#define DESCRIPTION_SIZE 64

#define CAPABILITY_IS_SM 0x2

typedef struct Node Node;
typedef struct Port Port;
typedef struct Records Records;

/* Names a port in the worker's fabric and in its copy alike. 0 is no port. */
typedef uint32_t PortId;

/* The next three are numbered as on the wire. */
typedef enum { NODE_ADAPTER = 1, NODE_SWITCH, NODE_ROUTER } NodeType;
typedef enum { STATE_UNKNOWN, STATE_DOWN, STATE_INIT, STATE_ARMED, STATE_ACTIVE } PortState;
typedef enum {
    PHYS_UNKNOWN,
    PHYS_SLEEP,
    PHYS_POLLING,
    PHYS_DISABLED,
    PHYS_TRAINING,
    PHYS_LINK_UP,
    PHYS_ERROR_RECOVERY,
    PHYS_TEST,
} PhysState;

/* Unknown until Mellanox's extended port info has been read. */
typedef enum { FDR10_UNKNOWN, FDR10_NO, FDR10_SUPPORTED, FDR10_ENABLED, FDR10_ACTIVE } Fdr10;

typedef enum {
    SM_UNKNOWN,
    SM_NOT_ACTIVE,
    SM_DISCOVERING,
    SM_STANDBY,
    SM_MASTER,
    SM_SILENT
} SmState;

/* Why a port whose link is up has no peer. */
typedef enum {
    OBSTACLE_NONE,
    OBSTACLE_SILENT,    /* nothing answers behind it */
    OBSTACLE_DUPLICATE, /* what answers claims to be `former_peer`, which is cabled elsewhere */
    OBSTACLE_NONSENSE,  /* what answers contradicts itself */
    OBSTACLE_TOO_FAR,   /* a directed route ends after 63 hops */
    OBSTACLE_NO_KEY,    /* its M_Key is not known, so it was not asked */
} Obstacle;

typedef enum {
    NODE_PRESENT,
    NODE_GONE,      /* out of reach: its ports are in an unknown state and have only former peers */
    NODE_DISMISSED, /* gone, and no longer to be shown or found */
} Presence;

/* What is read in one go. */
typedef enum {
    DATA_NONE, /* for facts that a run works out for itself */
#define DATA(name, ...) DATA_##name,
#include "backend/fabric/data.def"
    DATA_COUNT,
} Data;

typedef unsigned DataSet;
#define DATA_BIT(data) (1U << (data))
#define NEEDS(name) DATA_BIT(DATA_##name)
#define ALL_DATA (DATA_BIT(DATA_COUNT) - 1)

/* What is known of a port: see data.def. */
typedef struct {
#define PORT_FACT(number, type, name, ...) type name;
#include "backend/fabric/data.def"
} PortFacts;

struct Port {
    Node *node;
    Port *peer;        /* the far end of a link that is up */
    Node *neighbour;   /* `peer->node`, at hand to spare walks of the whole fabric a cache miss */
    Port *former_peer; /* the last peer, while there is none */
    PortFacts facts;
    uint8_t number;
    bool touched;
};

typedef enum { PORT0_UNKNOWN, PORT0_BASE, PORT0_ENHANCED } Port0Kind;

typedef struct {
#define NODE_FACT(number, type, name, ...) type name;
#include "backend/fabric/data.def"
} NodeFacts;

struct Node {
    uint64_t guid;
    uint32_t index; /* counts from 1 */
    uint8_t type;   /* NodeType */
    uint8_t port_count;
    bool touched;
    bool counters_of_note; /* some port's errors have risen or saturated, or it went unread */
    NodeFacts facts;

    /* Set through names.h, and safe to print. */
    char *description; /* NULL until the node has given one */
    char *name;        /* the mapped name, else the description; NULL without either */
    char *system_name; /* its host, switch or chassis: "node114"; NULL for a factory name */
    char *member;      /* which part of that system it is: "mlx4_0", "L20"; or NULL */
    Node *sibling;     /* the next in the ring of nodes with this system name */

    struct PortCounters *counters;    /* from port 1 up, once read; freed with the node */
    struct RateHistory *rate_history; /* likewise, once read twice */
    Records *records;                 /* see records.h; NULL until one is read */
    Port ports[];                     /* 0 to port_count; only a switch uses port 0 */
};

typedef struct {
    GPtrArray *nodes; /* by index; entry 0 is NULL */
    GHashTable *by_guid;
    GHashTable *by_system;
    GHashTable *name_map; /* GUID (guint64 *) to name, or NULL; a reference that is never changed */
    GHashTable *labels;   /* PortId to the cage label that a dump gave */
    GHashTable
        *disable_records; /* PortId to the record of why it was disabled; freed with g_free */

    Port *origin; /* the port that the subnet is seen from; NULL if a dump does not say */
    FabricStatus status;

    /* Each rises, so that what is derived from the fabric can tell that it is stale. */
    uint64_t touches;        /* with each touch of a node or port */
    uint64_t links_touched;  /* what `touches` was when more than a record last changed */
    uint64_t revision;       /* with those, with disable records, and when error counters rise */
    uint64_t readings;       /* with each reading of counters or of a record */
    uint64_t first_readings; /* those of counters not yet compared with the store's totals */
    /* By node index: what `touches` was when the node or one of its ports last changed. */
    GArray *last_touches;
    /* What was touched since the worker last sent changes on; NULL where nobody asks. */
    GPtrArray *touched_nodes, *touched_ports;
} Fabric;

/* Gone and dismissed nodes included. */
#define FOR_EACH_NODE(fabric, node)                        \
    for (Node *node = fabric_node_at((fabric), 1); (node); \
         (node) = fabric_node_at((fabric), (node)->index + 1))

/* Those that have changed since `touches` stood at `since`. It does not visit the others. */
#define FOR_EACH_TOUCHED_NODE(fabric, since, node)                       \
    for (Node *node = fabric_next_touched((fabric), (since), 0); (node); \
         (node) = fabric_next_touched((fabric), (since), (node)->index))
Node *fabric_next_touched(const Fabric *fabric, uint64_t since, uint32_t after_index);

/* External ports: not a switch's port 0. */
#define FOR_EACH_PORT(owner, port)                                                                \
    for (Port *port = (Port *)&(owner)->ports[1]; (port) <= &(owner)->ports[(owner)->port_count]; \
         (port)++)

/* Those with a GUID and a LID of their own: port 0 of a switch, and each port of any other node. */
#define FOR_EACH_END_PORT(owner, port)                                 \
    for (Port *port = (Port *)&(owner)->ports[!node_is_switch(owner)]; \
         (port) <= &(owner)->ports[node_is_switch(owner) ? 0 : (owner)->port_count]; (port)++)

/* For hash tables keyed by a pointer to a GUID. g_int64_hash drops the upper half in older GLibs,
 * and vendors put serial numbers there too. */
guint guid_hash(const void *guid);

Fabric *fabric_new(GHashTable *name_map);
void fabric_free(Fabric *fabric);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Fabric, fabric_free)

/* Frees all nodes. Nobody may hold a pointer to one, and the fabric must have no copy. */
void fabric_empty(Fabric *fabric);

/* The new node takes over the GUID from any node that had it. */
Node *fabric_add_node(Fabric *fabric, uint64_t guid, NodeType type, unsigned port_count);

/* Each gives NULL when there is none. The last two search every present end port. */
Node *fabric_node(const Fabric *fabric, uint64_t guid);
Port *fabric_port(const Fabric *fabric, PortId id);
Port *fabric_port_by_lid(const Fabric *fabric, unsigned lid);
Port *fabric_port_by_guid(const Fabric *fabric, uint64_t port_guid);
/* The same among the nodes that are gone. */
Port *fabric_gone_port_by_guid(const Fabric *fabric, uint64_t port_guid);

/* Linking first unlinks both ports. Unlinking makes the two ends each other's former peer. */
void fabric_link(Fabric *fabric, Port *a, Port *b);
void fabric_unlink(Fabric *fabric, Port *port);

bool port_facts_equal(const PortFacts *a, const PortFacts *b);
bool node_facts_equal(const NodeFacts *a, const NodeFacts *b);

/* To be called after changing facts. */
void fabric_touch_node(Fabric *fabric, Node *node);
void fabric_touch_port(Fabric *fabric, Port *port);
void fabric_touch_records(Fabric *fabric, Node *node);

/* Sets `read_at`, which is passed on like a touch but makes nothing stale. */
void fabric_note_answer(Fabric *fabric, Node *node, uint32_t now);

/* The same for a change to its records. */
void fabric_note_reading(Fabric *fabric, Node *node);

static inline Node *fabric_node_at(const Fabric *fabric, uint32_t index)
{
    return index < fabric->nodes->len ? fabric->nodes->pdata[index] : NULL;
}

static inline uint64_t fabric_last_touch(const Fabric *fabric, const Node *node)
{
    return g_array_index(fabric->last_touches, uint64_t, node->index);
}

static inline PortId port_id(const Port *port)
{
    return port ? port->node->index << 8 | port->number : 0;
}

static inline bool node_is_switch(const Node *node)
{
    return node->type == NODE_SWITCH;
}

static inline bool node_is_present(const Node *node)
{
    return node->facts.presence == NODE_PRESENT;
}

static inline bool facts_own_lid(const PortFacts *facts, uint64_t lid)
{
    return facts->lid && lid >= facts->lid && lid < facts->lid + (1U << facts->lmc);
}

/* A switch's built-in SHARP aggregation node looks like an adapter, but is no host. Some dumps
 * have no device IDs. */
static inline bool node_is_sharp(const Node *node)
{
    if (node->type != NODE_ADAPTER)
        return false;
    if (node->facts.device_id)
        return node->facts.device_id == 0xcf09;
    return node->description && g_str_has_suffix(node->description, " Aggregation Node");
}

static inline bool node_is_host_adapter(const Node *node)
{
    return node->type == NODE_ADAPTER && !node_is_sharp(node);
}

/* The present, as facts give times. */
static inline uint32_t unix_now(void)
{
    return (uint32_t)(g_get_real_time() / G_USEC_PER_SEC);
}
