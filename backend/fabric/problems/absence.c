#include "backend/fabric/problems/absence.h"

#include "backend/fabric/port.h"
#include "backend/fabric/problems/physical.h"

/* Its node is gone, and nothing has taken its place. */
static bool may_come_back(const Port *port)
{
    if (port->node->facts.presence != NODE_GONE || (port->former_peer && !port_cabled_peer(port)))
        return false;
    FOR_EACH_PORT(port->node, any)
        if (port_cabled_peer(any))
            return true;
    return false;
}

/* These are over once the node has left, or are told anew as its being gone. */
static bool leaves_with_node(ProblemKind kind)
{
    return kind <= PROBLEM_DUPLICATE_LID || kind >= PROBLEM_REPLACED_NODE ||
           kind == PROBLEM_SILENT_NODE || kind == PROBLEM_STUCK || kind == PROBLEM_NODE_GONE;
}

/* It has not got its rail back just because the others have lost one. */
static bool lacks_rail(const Hosts *hosts, const Node *adapter)
{
    const Host *host = adapter ? hosts_find(hosts, adapter) : NULL;

    return host && host->links < host->usual_cables;
}

typedef struct {
    unsigned up, cabled;
    const Node *upper; /* one of the switches that they lead to */
} Uplinks;

static Uplinks count_uplinks(const Tiers *tiers, const Node *node)
{
    Uplinks uplinks = {0};

    FOR_EACH_PORT(node, port) {
        if (!port_cabled_node(port) || !tiers_is_uplink(tiers, port))
            continue;
        uplinks.up += port->peer != NULL;
        uplinks.cabled++;
        uplinks.upper = port_cabled_node(port);
    }
    return uplinks;
}

/* Likewise: a switch beside it has no more uplinks only because some are down. */
static bool lacks_uplink(const Tiers *tiers, const Node *node)
{
    Uplinks own = count_uplinks(tiers, node);

    if (!own.upper)
        return false;
    FOR_EACH_PORT(own.upper, port) {
        const Node *other = port_cabled_node(port);

        if (!other || tiers_level(tiers, other) != tiers_level(tiers, node))
            continue;

        Uplinks theirs = count_uplinks(tiers, other);
        if (theirs.up <= own.up && own.up < theirs.cabled && (theirs.up || other == node))
            return true;
    }
    return false;
}

bool absence_shows_repair(const Problems *problems, const Fabric *fabric, ProblemKind kind,
                          const Port *port)
{
    const Node *node = port->node;

    if (kind == PROBLEM_MISSING_RAIL || kind == PROBLEM_CROSSED_RAILS)
        return !lacks_rail(problems->hosts, port->number ? port_cabled_node(port) : node);
    if (!node_is_present(node))
        return leaves_with_node(kind) || !may_come_back(port);
    if (kind == PROBLEM_FEW_UPLINKS)
        return !lacks_uplink(problems->tiers, node);
    return physical_is_checked(fabric, kind, port);
}
