/* Slurm wants each switch to hold either hosts or other switches, and at least one. */
#include "backend/export/export.h"

#include "backend/export/hostlist.h"
#include "backend/fabric/error.h"
#include "backend/fabric/names.h"
#include "backend/fabric/node_list.h"
#include "backend/fabric/port.h"
#include "backend/fabric/tiers.h"

#include <string.h>

#define NAME_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_."

typedef struct {
    FILE *out;
    const Tiers *tiers;
    GHashTable *taken;   /* the names of the switches so far, which it owns */
    const char **names;  /* by node index, once the switch is written */
    GPtrArray *unranked; /* names of switches outside any tree */
} Writer;

/* NULL for what Slurm could not know by name. */
static const char *slurm_name(const Node *node)
{
    const char *name = node_is_host_adapter(node) ? node->family : NULL;
    return name && !name[strspn(name, NAME_CHARACTERS)] ? name : NULL;
}

static const char *claim_name(Writer *writer, const char *wish, const char *suffix)
{
    GString *name = g_string_new(NULL);
    for (const char *c = wish; *c; c++) {
        if (strchr(NAME_CHARACTERS, *c))
            g_string_append_c(name, *c);
        else if (name->len && name->str[name->len - 1] != '-' && c[1])
            g_string_append_c(name, '-');
    }
    g_string_append(name, suffix);
    while (!name->len || g_hash_table_contains(writer->taken, name->str))
        g_string_append_printf(name, "_%u", g_hash_table_size(writer->taken));
    g_hash_table_add(writer->taken, name->str);
    return g_string_free(name, false);
}

static void write_entry(Writer *writer, const char *name, const char *key, GPtrArray *children)
{
    fprintf(writer->out, "SwitchName=%s %s=", name, key);
    hostlist_write(writer->out, children);
    fputc('\n', writer->out);
}

static void write_switch(Writer *writer, const Node *node, unsigned level)
{
    g_autoptr(GPtrArray) hosts = g_ptr_array_new();
    g_autoptr(GPtrArray) switches = g_ptr_array_new();
    FOR_EACH_PORT(node, port) {
        const Node *far = port->peer ? port->peer->node : NULL;
        if (far && slurm_name(far))
            g_ptr_array_add(hosts, (char *)slurm_name(far));
        else if (far && writer->names[far->index] && tiers_level(writer->tiers, far) < level)
            g_ptr_array_add(switches, (char *)writer->names[far->index]);
    }
    if (!hosts->len && !switches->len)
        return;

    const char *name = writer->names[node->index] = claim_name(writer, node_label(node).text, "");
    if (hosts->len && switches->len) {
        const char *stand_in = claim_name(writer, name, "-hosts");
        write_entry(writer, stand_in, "Nodes", hosts);
        g_ptr_array_add(switches, (char *)stand_in);
    }
    write_entry(writer, name, switches->len ? "Switches" : "Nodes",
                switches->len ? switches : hosts);
    if (level == TIER_NONE)
        g_ptr_array_add(writer->unranked, (char *)name);
}

static bool is_present_switch(const Node *node)
{
    return node_is_present(node) && node_is_switch(node);
}

static bool has_present_sibling(const Node *node)
{
    for (const Node *other = node->sibling; other != node; other = other->sibling)
        if (node_is_present(other) && node_is_host_adapter(other))
            return true;
    return false;
}

static bool is_left_out(const Node *node)
{
    if (!node_is_host_adapter(node))
        return false;
    if (node_is_present(node))
        return !slurm_name(node);
    return node->facts.presence == NODE_GONE && !has_present_sibling(node);
}

static char *omission_text(const Node *adapter)
{
    const Port *place = NULL;

    FOR_EACH_PORT(adapter, port)
        place = place ? place : port_last_peer(port);
    return g_strdup_printf("%s%s%s, %s", node_label(adapter).text, place ? " on " : "",
                           place ? port_label(place).text : "",
                           node_is_present(adapter) ? "whose description is no host name"
                                                    : "which is gone");
}

static void write_omissions(FILE *out, const Fabric *fabric)
{
    g_autoptr(GPtrArray) adapters = fabric_nodes_by_name(fabric, is_left_out);
    for (unsigned i = 0; i < adapters->len; i++) {
        const Node *adapter = adapters->pdata[i];
        g_autofree char *text = omission_text(adapter);
        fprintf(out, "# Left out: %s: adapter " GUID_FORMAT "\n", text, adapter->guid);
    }
}

char *export_slurm_warning(const Fabric *fabric)
{
    g_autoptr(GPtrArray) adapters = fabric_nodes_by_name(fabric, is_left_out);
    if (!adapters->len)
        return NULL;

    g_autofree char *first = omission_text(adapters->pdata[0]);
    if (adapters->len == 1)
        return g_strdup_printf("left out %s", first);
    return g_strdup_printf("left out %s, and %u more; the comments at the end name them all", first,
                           adapters->len - 1);
}

bool export_slurm_check(const Fabric *fabric, GError **error)
{
    bool has_hosts = false;
    FOR_EACH_NODE(fabric, node) {
        FOR_EACH_PORT(node, port) {
            if (!node_is_switch(node) || !port->peer)
                continue;
            if (slurm_name(port->neighbour))
                return true;
            has_hosts |= node_is_host_adapter(port->neighbour);
        }
    }
    g_set_error_literal(error, IBCONSOLE_ERROR, ERROR_INPUT,
                        has_hosts ? "no adapter's description tells its host's name: run rdma-ndd "
                                    "on the hosts, or name them in a node name map"
                                  : "no host is linked to a switch, so there is no tree for Slurm");
    return false;
}

void export_slurm(FILE *out, const Fabric *fabric)
{
    g_autoptr(Tiers) tiers = tiers_new(fabric);
    g_autoptr(GPtrArray) switches = fabric_nodes_by_name(fabric, is_present_switch);
    g_autoptr(GHashTable) taken = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) unranked = g_ptr_array_new();
    g_autofree const char **names = g_new0(const char *, fabric->nodes->len);
    Writer writer = {out, tiers, taken, names, unranked};

    fputs("# Slurm's topology.conf, from ibconsole\n", out);
    for (unsigned level = TIER_NONE; level <= tiers_height(tiers); level++)
        for (unsigned i = 0; i < switches->len; i++)
            if (tiers_level(tiers, switches->pdata[i]) == level)
                write_switch(&writer, switches->pdata[i], level);
    if (unranked->len > 1) {
        fputs("# The fabric is no tree. This made-up switch lets jobs span the real ones.\n", out);
        write_entry(&writer, claim_name(&writer, "fabric", ""), "Switches", unranked);
    }
    write_omissions(out, fabric);
}
