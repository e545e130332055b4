#include "backend/files/dump.h"

#include "backend/fabric/names.h"
#include "backend/fabric/port.h"
#include "backend/files/dump_scan.h"

static const struct {
    char letter;
    const char *heading, *guid_key;
} kinds[] = {
    [NODE_ADAPTER] = {'H', "Ca", "caguid"},
    [NODE_SWITCH] = {'S', "Switch", "switchguid"},
    [NODE_ROUTER] = {'R', "Rt", "rtguid"},
};

static void append_id(GString *out, const Node *node)
{
    g_string_append_printf(out, "\"%c-%016" PRIx64 "\"", kinds[node->type].letter, node->guid);
}

static void append_port_guid(GString *out, const Port *port)
{
    if (!node_is_switch(port->node))
        g_string_append_printf(out, "(%" PRIx64 ") ", port->facts.guid);
}

/* Here the name is only a comment. ibsim would take "=" in it for an option, and has no room for
 * a long line. */
static void append_peer_name(GString *out, const Node *peer)
{
    const char *name = peer->description ? peer->description : "";
    for (const char *at = name; *at && at - name < DESCRIPTION_SIZE; at = g_utf8_next_char(at))
        g_string_append_unichar(out, *at == '=' ? '-' : g_utf8_get_char(at));
}

static void append_port(GString *out, const Fabric *fabric, const Port *port)
{
    const Port *peer = port->peer;
    const char *label = g_hash_table_lookup(fabric->labels, GUINT_TO_POINTER(port_id(port)));
    g_string_append_printf(out, "[%u]", port->number);
    if (label)
        g_string_append_printf(out, "(%s)", label);
    append_port_guid(out, port);
    g_string_append_c(out, '\t');
    append_id(out, peer->node);
    g_string_append_printf(out, "[%u]", peer->number);
    append_port_guid(out, peer);

    g_string_append(out, "\t\t# ");
    if (!node_is_switch(port->node))
        g_string_append_printf(out, "lid %u lmc %u ", port_lid(port), port->facts.lmc);
    g_string_append_c(out, '"');
    append_peer_name(out, peer->node);
    const char *width = width_name(port->facts.width), *speed = speed_name(port->facts.speed);
    g_string_append_printf(out, "\" lid %u %s%s%s\n", port_lid(peer), width ? width : "??",
                           speed ? speed : "???",
                           port->facts.speed_uncertain ? " " UNCERTAIN_SPEED_MARK : "");
}

static void append_node(GString *out, const Fabric *fabric, const Node *node)
{
    const Port *management = &node->ports[0];
    g_string_append_printf(out, "\nvendid=0x%x\ndevid=0x%x\n", node->facts.vendor_id,
                           node->facts.device_id);
    if (node->facts.system_guid)
        g_string_append_printf(out, "sysimgguid=0x%" PRIx64 "\n", node->facts.system_guid);
    g_string_append_printf(out, "%s=0x%" PRIx64, kinds[node->type].guid_key, node->guid);
    if (node_is_switch(node))
        g_string_append_printf(out, "(%" PRIx64 ")", management->facts.guid);

    g_string_append_printf(out, "\n%s\t%u ", kinds[node->type].heading, node->port_count);
    append_id(out, node);
    g_string_append_printf(out, "\t\t# \"%s\"", node->description ? node->description : "");
    if (node_is_switch(node))
        g_string_append_printf(out, " base port 0 lid %u lmc %u", port_lid(management),
                               management->facts.lmc);
    g_string_append_c(out, '\n');
    FOR_EACH_PORT(node, port)
        if (port->peer)
            append_port(out, fabric, port);
}

static void append_heading(GString *out, const Port *origin)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    g_autofree char *time = g_date_time_format(now, "%F %T %z");
    g_string_append_printf(out, "#\n# Topology file: generated on %s by ibconsole\n#\n", time);
    if (origin)
        g_string_append_printf(out, "# Initiated from node %016" PRIx64 " port %016" PRIx64 "\n",
                               origin->node->guid, origin->facts.guid);
}

static int compare_nodes(gconstpointer first, gconstpointer second)
{
    const Node *a = *(Node *const *)first, *b = *(Node *const *)second;
    int switches_first = node_is_switch(b) - node_is_switch(a);
    return switches_first ? switches_first : node_compare(a, b);
}

GString *dump_format(const Fabric *fabric)
{
    /* Sorted, so that two saves of one fabric compare equal line by line. */
    g_autoptr(GPtrArray) nodes = g_ptr_array_new();
    FOR_EACH_NODE(fabric, node)
        if (node_is_present(node))
            g_ptr_array_add(nodes, node);
    g_ptr_array_sort(nodes, compare_nodes);

    GString *out = g_string_new(NULL);
    append_heading(out, fabric->origin);
    for (unsigned i = 0; i < nodes->len; i++)
        append_node(out, fabric, nodes->pdata[i]);
    return out;
}
