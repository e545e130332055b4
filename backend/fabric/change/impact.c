#include "backend/fabric/change/impact.h"

#include "backend/fabric/hosts.h"
#include "backend/fabric/port.h"

typedef struct {
    const Fabric *fabric;
    const Cut *cut;
    Impact *impact;
    Hosts *hosts; /* once needed */
    unsigned nodes_kept, nodes_lost;
} Analysis;

/* Our own port stays in reach when its link is cut, so reach says nothing about it. */
static bool keeps_fabric(const Analysis *analysis, const Port *end_port)
{
    if (end_port == analysis->cut->origin && end_port->number)
        return !link_is_cut(analysis->cut->links, end_port);
    return cut_spares(analysis->cut, end_port) && reach_has_port(analysis->cut->traffic, end_port);
}

static bool has_fabric(const Analysis *analysis, const Port *end_port)
{
    return (!end_port->number || end_port->peer) && reach_has_port(analysis->cut->before, end_port);
}

static bool is_lost(const Analysis *analysis, const Port *end_port)
{
    return has_fabric(analysis, end_port) && !keeps_fabric(analysis, end_port);
}

static void add_loss(Analysis *analysis, const Port *end_port)
{
    Loss loss = {.port = port_id(end_port)};

    g_array_append_val(analysis->impact->lost, loss);
}

static bool is_blind(const Port *port)
{
    return !port->peer && !port_is_down(port);
}

static void analyse_switch(Analysis *analysis, const Node *node)
{
    bool lost = !reach_has_node(analysis->cut->traffic, node);

    if (lost) {
        add_loss(analysis, &node->ports[0]);
        analysis->impact->hazards |= HAZARD_SWITCH;
    }
    FOR_EACH_PORT(node, port)
        if (is_blind(port) && (lost || link_is_cut(analysis->cut->links, port)))
            g_array_append_vals(analysis->impact->blind, &(PortId){port_id(port)}, 1);
}

static void find_losses(Analysis *analysis)
{
    FOR_EACH_NODE(analysis->fabric, node) {
        if (!reach_has_node(analysis->cut->before, node))
            continue;
        if (!node_is_sharp(node))
            ++*(reach_has_node(analysis->cut->traffic, node) ? &analysis->nodes_kept
                                                             : &analysis->nodes_lost);
        if (node_is_switch(node)) {
            analyse_switch(analysis, node);
            continue;
        }
        FOR_EACH_PORT(node, port)
            if (is_lost(analysis, port))
                add_loss(analysis, port);
    }
}

/* NULL unless the adapter is surely one of several in a machine. A name without a device, such as
 * "ubuntu", may be that of many machines. */
static const Host *shared_host(Analysis *analysis, const Node *node)
{
    if (!node->member)
        return NULL;
    if (!analysis->hosts)
        analysis->hosts = hosts_new(analysis->fabric);

    const Host *host = hosts_find(analysis->hosts, node);
    for (unsigned i = 0; host && i < host->adapter_count; i++)
        if (!host->adapters[i]->member)
            return NULL;
    return host && host->adapter_count > 1 ? host : NULL;
}

/* `places` gets, for each of the host's adapters, its place in Impact.hosts plus one. */
static void add_host(Analysis *analysis, const Port *first, unsigned *places)
{
    const Host *host = shared_host(analysis, first->node);
    HostLinks links = {.port = port_id(first), .several_adapters = host != NULL};

    for (unsigned i = 0; i < (host ? host->adapter_count : 1); i++) {
        const Node *adapter = host ? host->adapters[i] : first->node;

        places[adapter->index] = analysis->impact->hosts->len + 1;
        FOR_EACH_PORT(adapter, port) {
            if (is_lost(analysis, port) || (has_fabric(analysis, port) && link_is_active(port))) {
                links.before++;
                links.after += keeps_fabric(analysis, port);
            }
        }
    }
    g_array_append_val(analysis->impact->hosts, links);
}

static void group_hosts(Analysis *analysis)
{
    Impact *impact = analysis->impact;
    g_autofree unsigned *places = g_new0(unsigned, analysis->fabric->nodes->len);

    FOR_EACH_ELEMENT(Loss, loss, impact->lost) {
        const Port *port = fabric_port(analysis->fabric, loss->port);

        if (node_is_switch(port->node) || node_is_sharp(port->node))
            continue;
        if (!places[port->node->index])
            add_host(analysis, port, places);
        loss->links_left =
            g_array_index(impact->hosts, HostLinks, places[port->node->index] - 1).after;
    }
    g_clear_pointer(&analysis->hosts, hosts_free);
    if (impact->hosts->len > 1)
        impact->hazards |= HAZARD_HOSTS;
}

static void analyse_uplinks(Analysis *analysis)
{
    Impact *impact = analysis->impact;

    uplinks_count(analysis->fabric, analysis->cut, impact->uplinks);
    FOR_EACH_ELEMENT(const Uplinks, uplinks, impact->uplinks)
        if (uplinks->after * 2 < uplinks->cabled + uplinks->unknown)
            impact->hazards |= HAZARD_UPLINKS;
}

static void analyse_sm(Analysis *analysis)
{
    Impact *impact = analysis->impact;
    unsigned lid = analysis->fabric->status.sm_lid;
    const Port *sm = lid ? fabric_port_by_lid(analysis->fabric, lid) : NULL;
    bool certain = sm && sm->facts.capabilities & CAPABILITY_IS_SM;
    bool may_hide = impact->blind->len;

    impact->sm = port_id(sm);
    FOR_EACH_ELEMENT(const Loss, loss, impact->lost) {
        const Port *port = fabric_port(analysis->fabric, loss->port);
        bool runs_sm = port->facts.capabilities & CAPABILITY_IS_SM;

        /* Unless the master is certain, any SM may be it. */
        if (port == sm || (runs_sm && !certain)) {
            impact->hazards |= HAZARD_SM;
            impact->sm = port_id(port);
        } else if (runs_sm) {
            impact->standby = port_id(port);
        }
        may_hide |= port->facts.state == STATE_UNKNOWN;
    }
    if (lid && !certain && may_hide)
        impact->hazards |= HAZARD_MAYBE_SM;
}

static void analyse_console(Analysis *analysis)
{
    const Port *origin = analysis->cut->origin;
    bool loses_link = origin->number && link_is_cut(analysis->cut->links, origin);

    if (loses_link || analysis->nodes_lost > analysis->nodes_kept)
        analysis->impact->hazards |= HAZARD_CONSOLE;
}

/* A switch in the largest part that we lose, if that is larger than ours. */
static const Port *find_larger_part(const Analysis *analysis)
{
    g_autofree bool *counted = g_new0(bool, analysis->fabric->nodes->len);
    const GArray *lost = analysis->impact->lost;
    unsigned most = analysis->nodes_kept, left = analysis->nodes_lost;
    const Port *best = NULL;

    for (unsigned i = 0; i < lost->len && left > most; i++) {
        const Port *port = fabric_port(analysis->fabric, g_array_index(lost, Loss, i).port);

        if (port->number || counted[port->node->index])
            continue;

        g_autoptr(Reach) part = reach_new(analysis->fabric, port, analysis->cut->no_paths);
        unsigned size = 0;
        FOR_EACH_NODE(analysis->fabric, node) {
            if (node_is_sharp(node) || !reach_has_node(part, node))
                continue;
            size++;
            left -= !counted[node->index] && !reach_has_node(analysis->cut->traffic, node) && left;
            counted[node->index] = true;
        }
        best = size > most ? port : best;
        most = MAX(most, size);
    }
    return best;
}

/* Sets `larger`, unless that is NULL, to what find_larger_part() gives. */
static Impact *impact_from(const Fabric *fabric, const Cut *cut, const Port **larger)
{
    Impact *impact = g_new0(Impact, 1);

    impact->lost = g_array_new(FALSE, FALSE, sizeof(Loss));
    impact->hosts = g_array_new(FALSE, FALSE, sizeof(HostLinks));
    impact->uplinks = g_array_new(FALSE, FALSE, sizeof(Uplinks));
    impact->blind = g_array_new(FALSE, FALSE, sizeof(PortId));
    if (!g_hash_table_size(cut->links))
        return impact;

    Analysis analysis = {fabric, cut, impact};
    find_losses(&analysis);
    group_hosts(&analysis);
    analyse_uplinks(&analysis);
    analyse_sm(&analysis);
    analyse_console(&analysis);
    if (impact->blind->len)
        impact->hazards |= HAZARD_BLIND;
    if (larger)
        *larger = find_larger_part(&analysis);
    return impact;
}

Impact *impact_new(const Fabric *fabric, const Cut *cut)
{
    const Port *larger = NULL;
    Impact *impact = impact_from(fabric, cut, &larger);

    if (larger) {
        g_autoptr(Cut) from_there = cut_new(fabric, larger, g_hash_table_ref(cut->links));

        impact->rest = impact_from(fabric, from_there, NULL);
        impact->hazards = impact->rest->hazards | HAZARD_CONSOLE;
    }
    return impact;
}

void impact_free(Impact *impact)
{
    if (!impact)
        return;
    g_array_unref(impact->lost);
    g_array_unref(impact->hosts);
    g_array_unref(impact->uplinks);
    g_array_unref(impact->blind);
    impact_free(impact->rest);
    g_free(impact);
}

/* The elements of all an impact's arrays start with a PortId, and ascend by it. */
static int compare_leading_ids(const void *a, const void *b)
{
    return (*(const PortId *)a > *(const PortId *)b) - (*(const PortId *)a < *(const PortId *)b);
}

static const void *find_entry(GArray *array, PortId id)
{
    return array->len ? bsearch(&id, array->data, array->len, g_array_get_element_size(array),
                                compare_leading_ids)
                      : NULL;
}

static bool loses_more(const Impact *impact, const Impact *accepted)
{
    FOR_EACH_ELEMENT(const Loss, loss, impact->lost) {
        const Loss *agreed = find_entry(accepted->lost, loss->port);

        if (!agreed || loss->links_left < agreed->links_left)
            return true;
    }
    FOR_EACH_ELEMENT(const PortId, id, impact->blind)
        if (!find_entry(accepted->blind, *id))
            return true;
    return false;
}

static bool leaves_switches_less(const Impact *impact, const Impact *accepted)
{
    FOR_EACH_ELEMENT(const Uplinks, uplinks, impact->uplinks) {
        const Uplinks *agreed = find_entry(accepted->uplinks, uplinks->node);

        if (agreed && uplinks->after < agreed->after)
            return true;
    }
    return false;
}

bool impact_exceeds(const Impact *impact, const Impact *accepted)
{
    /* The operator agreed to lose the SM, so its absence afterwards is no new hazard. */
    unsigned foreseen = accepted->hazards & HAZARDS_TO_SELF ? HAZARD_NO_SM : 0;

    return impact->hazards & ~(accepted->hazards | foreseen) || loses_more(impact, accepted) ||
           leaves_switches_less(impact, accepted) ||
           (impact->rest && accepted->rest && impact_exceeds(impact->rest, accepted->rest));
}
