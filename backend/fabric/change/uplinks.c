/* Another admin's machine may have the only record of what a down port led to. So the other
 * switches of its level are used to work out which ports are meant to be uplinks. */
#include "backend/fabric/change/uplinks.h"

#include "backend/fabric/port.h"
#include "backend/fabric/tiers.h"

/* What the links that are up show of the switches of one level. */
typedef struct {
    unsigned switches, most_uplinks;
    unsigned uplinks[MAX_PORTS + 1], other_links[MAX_PORTS + 1]; /* by port number */
} Level;

static bool joins_two_switches(const Port *port)
{
    return link_joins_switches(port) && port->neighbour != port->node;
}

/* Where there are no levels, as in a torus, every link to another switch counts. */
static bool is_uplink(const Tiers *tiers, const Port *port)
{
    return joins_two_switches(port) &&
           (!tiers_level(tiers, port->node) || tiers_is_uplink(tiers, port));
}

static Level *levels_new(const Fabric *fabric, const Tiers *tiers)
{
    Level *levels = g_new0(Level, tiers_height(tiers) + 1);

    FOR_EACH_NODE(fabric, node) {
        if (!node_is_switch(node) || !node_is_present(node))
            continue;

        Level *level = &levels[tiers_level(tiers, node)];
        unsigned uplinks = 0;
        FOR_EACH_PORT(node, port) {
            bool leads_up = is_uplink(tiers, port);

            uplinks += leads_up;
            level->uplinks[port->number] += leads_up;
            level->other_links[port->number] += port->peer && !leads_up;
        }
        level->switches++;
        level->most_uplinks = MAX(level->most_uplinks, uplinks);
    }
    return levels;
}

/* A port that is disabled or silent may lead anywhere, unless the other switches use it for hosts
 * and have no more uplinks than this one. One that looks empty counts if it is an uplink on most.
 */
static unsigned count_unknown(const Level *level, const Node *node, unsigned cabled)
{
    unsigned likely = 0, unlikely = 0;

    FOR_EACH_PORT(node, port) {
        unsigned up = level->uplinks[port->number], other = level->other_links[port->number];

        if (port->peer)
            continue;
        if (port_is_down(port) && port->facts.phys != PHYS_DISABLED)
            likely += up > other && up * 2 >= level->switches - 1;
        else if (up >= other)
            likely++;
        else
            unlikely++;
    }

    unsigned lacking = level->most_uplinks - MIN(level->most_uplinks, cabled + likely);
    return likely + MIN(unlikely, lacking);
}

/* On a switch that no SM has brought up yet, the cabling is all that there is to guard. */
static bool has_active_uplink(const Tiers *tiers, const Node *node)
{
    FOR_EACH_PORT(node, port)
        if (link_is_active(port) && is_uplink(tiers, port))
            return true;
    return false;
}

static Uplinks count_known(const Tiers *tiers, const Cut *cut, const Node *node)
{
    Uplinks uplinks = {.node = port_id(&node->ports[0])};
    bool is_in_use = has_active_uplink(tiers, node);

    FOR_EACH_PORT(node, port) {
        if (!is_uplink(tiers, port))
            continue;
        uplinks.cabled++;
        if (is_in_use && !link_is_active(port)) {
            uplinks.idle++;
            continue;
        }

        double bits = rate_bits_per_second(port->facts.width, port->facts.speed);
        uplinks.before++;
        uplinks.bits_before += bits;
        if (!link_is_cut(cut->links, port)) {
            uplinks.after++;
            uplinks.bits_after += bits;
        }
    }
    return uplinks;
}

/* Counts a down port that is remembered as an uplink as cabled. The guard adds the two counts, so
 * this changes only the wording. */
static void name_remembered(const Tiers *tiers, const Node *node, Uplinks *uplinks)
{
    FOR_EACH_PORT(node, port) {
        if (uplinks->unknown && !port->peer && tiers_is_uplink(tiers, port)) {
            uplinks->unknown--;
            uplinks->cabled++;
        }
    }
}

void uplinks_count(const Fabric *fabric, const Cut *cut, GArray *counts)
{
    g_autoptr(Tiers) tiers = NULL;
    g_autofree Level *levels = NULL;
    g_autofree bool *concerned = g_new0(bool, fabric->nodes->len);

    FOR_EACH_KEY(void, id, cut->links) {
        const Port *port = fabric_port(fabric, GPOINTER_TO_UINT(id));

        if (joins_two_switches(port))
            concerned[port->node->index] = concerned[port->peer->node->index] = true;
    }
    FOR_EACH_NODE(fabric, node) {
        if (!concerned[node->index] || !reach_has_node(cut->traffic, node))
            continue;
        if (!tiers) {
            tiers = tiers_new(fabric);
            levels = levels_new(fabric, tiers);
        }

        Uplinks uplinks = count_known(tiers, cut, node);
        uplinks.unknown = count_unknown(&levels[tiers_level(tiers, node)], node, uplinks.cabled);
        name_remembered(tiers, node, &uplinks);
        if (uplinks.after != uplinks.before)
            g_array_append_val(counts, uplinks);
    }
}
