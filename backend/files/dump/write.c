#include "backend/files/dump/dump.h"

#include "backend/fabric/names.h"
#include "backend/fabric/port.h"
#include "backend/files/dump/scan.h"

static const struct {
    char letter;
    const char *heading, *guid_key;
} kinds[] = {
    [NODE_ADAPTER] = {'H', "Ca", "caguid"},
    [NODE_SWITCH] = {'S', "Switch", "switchguid"},
    [NODE_ROUTER] = {'R', "Rt", "rtguid"},
};

static const char *const port0_words[] = {
    [PORT0_UNKNOWN] = "", [PORT0_BASE] = "base ", [PORT0_ENHANCED] = "enhanced "};

static void write_id(FILE *out, const Node *node)
{
    fprintf(out, "\"%c-%016" PRIx64 "\"", kinds[node->type].letter, node->guid);
}

static void write_port_guid(FILE *out, const Port *port)
{
    if (!node_is_switch(port->node))
        fprintf(out, "(%" PRIx64 ") ", port->facts.guid);
}

/* Here the name is only a comment. ibsim would take "=" in it for an option, and has no room for
 * a long line. */
static void write_peer_name(FILE *out, const Node *peer)
{
    const char *name = peer->description ? peer->description : "", *end;
    g_utf8_validate(name, (gssize)strnlen(name, DESCRIPTION_SIZE), &end);
    for (const char *c = name; c < end; c++)
        fputc(*c == '=' ? '-' : *c, out);
}

static void write_port(FILE *out, const Fabric *fabric, const Port *port)
{
    const Port *peer = port->peer;
    const char *label = g_hash_table_lookup(fabric->labels, GUINT_TO_POINTER(port_id(port)));
    fprintf(out, "[%u]", port->number);
    if (label)
        fprintf(out, "(%s)", label);
    write_port_guid(out, port);
    fputc('\t', out);
    write_id(out, peer->node);
    fprintf(out, "[%u]", peer->number);
    write_port_guid(out, peer);

    fputs("\t\t# ", out);
    if (!node_is_switch(port->node))
        fprintf(out, "lid %u lmc %u ", port_lid(port), port->facts.lmc);
    fputc('"', out);
    write_peer_name(out, peer->node);
    const char *width = width_name(port->facts.width), *speed = speed_name(port->facts.speed);
    fprintf(out, "\" lid %u %s%s%s\n", port_lid(peer), width ? width : "??", speed ? speed : "???",
            port->facts.speed_uncertain ? " " UNCERTAIN_SPEED_MARK : "");
}

static void write_node(FILE *out, const Fabric *fabric, const Node *node)
{
    const Port *management = &node->ports[0];
    fprintf(out, "\nvendid=0x%x\ndevid=0x%x\n", node->facts.vendor_id, node->facts.device_id);
    if (node->facts.system_guid)
        fprintf(out, "sysimgguid=0x%" PRIx64 "\n", node->facts.system_guid);
    fprintf(out, "%s=0x%" PRIx64, kinds[node->type].guid_key, node->guid);
    if (node_is_switch(node))
        fprintf(out, "(%" PRIx64 ")", management->facts.guid);
    if (node->facts.guid_of_port)
        fputs("\t" PORT_GUID_MARK, out);

    fprintf(out, "\n%s\t%u ", kinds[node->type].heading, node->port_count);
    write_id(out, node);
    fputs("\t\t#", out);
    if (node->description)
        fprintf(out, " \"%s\"", node->description);
    if (node_is_switch(node))
        fprintf(out, " %sport 0 lid %u lmc %u", port0_words[node->facts.port0],
                port_lid(management), management->facts.lmc);
    fputc('\n', out);
    FOR_EACH_PORT(node, port)
        if (port->peer)
            write_port(out, fabric, port);
}

/* The dump of an unplugged adapter names that as its origin, but lists no port to keep it in.
 * Without an origin, a lone node would be read as the start of a truncated dump. */
static const Port *origin_of(const Fabric *fabric)
{
    const Node *lone = fabric->nodes->len == 2 ? fabric_node_at(fabric, 1) : NULL;
    if (fabric->origin || !lone || node_is_switch(lone) || lone->facts.guid_of_port)
        return fabric->origin;
    return &lone->ports[0];
}

static void write_heading(FILE *out, const Port *origin)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    g_autofree char *time = g_date_time_format(now, "%F %T %z");
    fprintf(out, "#\n# Topology file: generated on %s by ibconsole\n#\n", time);
    if (origin)
        fprintf(out, "# Initiated from node %016" PRIx64 " port %016" PRIx64 "\n",
                origin->node->guid, origin->facts.guid);
}

void dump_write(FILE *out, const Fabric *fabric)
{
    /* Sorted, so that two saves of one fabric compare equal line by line. */
    g_autoptr(GPtrArray) nodes = fabric_nodes_by_name(fabric, node_is_present);
    write_heading(out, origin_of(fabric));
    FOR_EACH(const Node, node, nodes)
        if (node_is_switch(node))
            write_node(out, fabric, node);
    FOR_EACH(const Node, node, nodes)
        if (!node_is_switch(node))
            write_node(out, fabric, node);
}
