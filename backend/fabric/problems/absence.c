#include "backend/fabric/problems/absence.h"

#include "backend/fabric/port.h"
#include "backend/fabric/problems/physical.h"

/* Gone, and nothing has taken its place. */
static bool may_come_back(const Node *node)
{
    if (node->facts.presence == NODE_GONE)
        FOR_EACH_PORT(node, port)
            if (port_cabled_peer(port))
                return true;
    return false;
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
    if (kind == PROBLEM_FEW_UPLINKS)
        return !may_come_back(node) && !lacks_uplink(problems->tiers, node);
    if (node_is_present(node))
        return physical_is_checked(fabric, kind, port);
    return !problem_is_physical(kind) || !may_come_back(node);
}
