/* A change to the links of hosts can be judged from those links and the subnet managers. Whatever
 * else it might touch needs the whole fabric. */
#include "backend/commands/change.h"

#include "backend/fabric/hosts.h"
#include "backend/fabric/port.h"

/* False unless the local port's SM is among them. */
static bool choose_managers(Call *call, GPtrArray *ports)
{
    const Fabric *fabric = call->subnet->fabric;
    bool has_master = false;

    FOR_EACH_NODE(fabric, node) {
        FOR_EACH_END_PORT(node, port) {
            if (!node_is_present(node) || !port_runs_sm(port))
                continue;
            g_ptr_array_add(ports, port);
            has_master |= facts_own_lid(&port->facts, fabric->status.sm_lid);
        }
    }
    return has_master;
}

static bool is_plain_adapter(const Fabric *fabric, const Node *node)
{
    FOR_EACH_PORT(node, port)
        if (port_runs_sm(port) || port == fabric->origin ||
            (port->peer && !node_is_switch(port->peer->node)))
            return false;
    return node_is_host_adapter(node) && node_is_present(node);
}

static void choose_all_ports(Node *node, GPtrArray *ports)
{
    FOR_EACH_PORT(node, port)
        g_ptr_array_add(ports, port);
}

/* The links of its other adapters decide whether a host keeps the fabric. */
static bool choose_host(const Fabric *fabric, const Hosts *hosts, Node *adapter, GPtrArray *ports)
{
    const Host *host = hosts_find(hosts, adapter);

    for (unsigned i = 0; host && i < host->adapter_count; i++) {
        if (!is_plain_adapter(fabric, host->adapters[i]))
            return false;
        choose_all_ports(host->adapters[i], ports);
    }
    return host != NULL;
}

static unsigned name_count(const Call *call)
{
    return call->arg_count - (call->command->scope == &setting_scope);
}

/* While a change waits, for an answer or for its revert, a link on the way to it may fail. Then
 * another way must be known. */
static bool name_links(Call *call, Part *part)
{
    if (call_option(call, "for") || !(call->yes || call_option(call, "dry-run")))
        part->extent = EXTENT_SWITCHES;
    g_ptr_array_add(part->names, call->args[0]);
    return name_count(call) > 0;
}

/* For enabling adapters that are gone because the switch ports at their far ends are disabled. */
static bool choose_disabled_ends(Call *call, GPtrArray *ports)
{
    g_autoptr(Found) found = find(call->subnet->fabric, call->args[0], call_arg(call, 1), NULL);

    if (!found)
        return false;
    FOR_EACH(Node, node, found->nodes) {
        if (node_is_present(node) || !node_is_host_adapter(node))
            return false;
        g_ptr_array_add(ports, &node->ports[0]);
    }
    FOR_EACH(const Port, port, found->ports) {
        Port *far = port_cabled_peer(port);

        if (!far || !node_is_switch(far->node) || far->facts.phys != PHYS_DISABLED)
            return false;
        g_ptr_array_add(ports, far);
    }
    return choose_managers(call, ports);
}

static bool choose_links(Call *call, GPtrArray *ports)
{
    const Fabric *fabric = call->subnet->fabric;
    g_autoptr(GPtrArray) named = g_ptr_array_new();
    g_autoptr(GHashTable) switches = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) adapters = g_hash_table_new(NULL, NULL);
    g_autoptr(Hosts) hosts = hosts_new(fabric);

    if (!scope_add_named(fabric, call->args[0], name_count(call) > 1 ? call->args[1] : NULL, named))
        return GPOINTER_TO_UINT(call->command->data) == ACTION_ENABLE &&
               choose_disabled_ends(call, ports);
    for (unsigned i = 0; i < named->len; i++) {
        Port *port = named->pdata[i], *last = port_last_peer(port);
        bool is_at_switch = node_is_switch(port->node);

        g_ptr_array_add(ports, port);
        if (is_at_switch ? !last || !node_is_host_adapter(last->node) : last && !port->peer)
            return false;
        if (is_at_switch && !port->peer && !node_is_present(last->node))
            continue;
        if (!choose_host(fabric, hosts, is_at_switch ? last->node : port->node, ports))
            return false;
        if (port->peer) {
            g_hash_table_add(switches, is_at_switch ? port->node : port->neighbour);
            g_hash_table_add(adapters, is_at_switch ? port->neighbour : port->node);
        }
    }
    /* With more adapters than that, the guard would see a part in which we lose more nodes than we
     * keep, and refuse the change for cutting off this console. */
    return g_hash_table_size(adapters) <= g_hash_table_size(switches) + 1 &&
           choose_managers(call, ports);
}

const Scope switching_scope = {name_links, choose_links};
const Scope setting_scope = {name_links, choose_links};

static bool name_nothing(Call *call, Part *part)
{
    return true;
}

const Scope sendtrap_scope = {name_nothing, choose_managers};
