/* Slurm wants each switch to hold either hosts or other switches, and at least one. A job can span
 * only the hosts under one switch, so some switch must have them all. Links that are down count by
 * their former peers: the file should not change when a host or switch is off. */
#include "backend/tables/export/export.h"

#include "backend/fabric/error.h"
#include "backend/fabric/hosts.h"
#include "backend/fabric/names.h"
#include "backend/fabric/port.h"
#include "backend/fabric/tiers.h"
#include "backend/tables/host_list.h"

#include <string.h>

#define NAME_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_."

/* A host or a switch in the file. */
typedef struct Entry {
    const char *name;
    GPtrArray *children; /* Entry; NULL for a host */
    bool has_parent;
    const struct Entry *counted_for;
} Entry;

typedef struct {
    FILE *out;
    const Tiers *tiers;
    const Hosts *hosts;
    GHashTable *taken;        /* the names of the switches so far, which it owns */
    GHashTable *host_entries; /* by name; it owns both */
    GPtrArray *switches;      /* Entry, as they were written; it owns them */
    Entry **by_node;          /* by index, once the switch is written */
} Writer;

static bool has_slurm_name(const Node *node)
{
    const char *name = node_is_host_adapter(node) ? node->system_name : NULL;
    return name && !name[strspn(name, NAME_CHARACTERS)];
}

char *slurm_host_name(const Hosts *hosts, const Node *node)
{
    return has_slurm_name(node) ? hosts_short_name(hosts, node) : NULL;
}

static bool is_replaced(const Node *adapter)
{
    for (const Node *other = adapter->sibling; !node_is_present(adapter) && other != adapter;
         other = other->sibling)
        if (node_is_present(other) && name_equal(other->name, adapter->name))
            return true;
    return false;
}

static Entry *host_entry(Writer *writer, const Node *adapter)
{
    g_autofree char *name = hosts_short_name(writer->hosts, adapter);
    Entry *entry = g_hash_table_lookup(writer->host_entries, name);

    if (!entry) {
        entry = g_new0(Entry, 1);
        entry->name = name;
        g_hash_table_insert(writer->host_entries, g_steal_pointer(&name), entry);
    }
    return entry;
}

static void switch_entry_free(void *entry)
{
    g_ptr_array_unref(((Entry *)entry)->children);
    g_free(entry);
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

static Entry *write_entry(Writer *writer, const char *name, const char *key, GPtrArray *children)
{
    g_autoptr(GPtrArray) names = g_ptr_array_sized_new(children->len);
    Entry *entry = g_new(Entry, 1);

    *entry = (Entry){name, g_ptr_array_ref(children)};
    g_ptr_array_add(writer->switches, entry);
    FOR_EACH(Entry, child, children) {
        child->has_parent = true;
        g_ptr_array_add(names, (char *)child->name);
    }
    fprintf(writer->out, "SwitchName=%s %s=", name, key);
    host_list_write(writer->out, names);
    fputc('\n', writer->out);
    return entry;
}

static void write_switch(Writer *writer, const Node *node, unsigned level)
{
    g_autoptr(GPtrArray) hosts = g_ptr_array_new();
    g_autoptr(GPtrArray) switches = g_ptr_array_new();
    FOR_EACH_PORT(node, port) {
        const Node *far = port_cabled_node(port);
        if (far && has_slurm_name(far) && !is_replaced(far))
            g_ptr_array_add(hosts, host_entry(writer, far));
        else if (far && writer->by_node[far->index] && tiers_level(writer->tiers, far) < level)
            g_ptr_array_add(switches, writer->by_node[far->index]);
    }
    if (!hosts->len && !switches->len)
        return;

    const char *name = claim_name(writer, node_label(node).text, "");
    if (hosts->len && switches->len)
        g_ptr_array_add(switches,
                        write_entry(writer, claim_name(writer, name, "-hosts"), "Nodes", hosts));
    writer->by_node[node->index] = write_entry(writer, name, switches->len ? "Switches" : "Nodes",
                                               switches->len ? switches : hosts);
}

static unsigned count_hosts(Entry *top)
{
    g_autoptr(GPtrArray) queue = g_ptr_array_new();
    unsigned hosts = 0;

    g_ptr_array_add(queue, top);
    for (unsigned head = 0; head < queue->len; head++) {
        const GPtrArray *children = ((Entry *)queue->pdata[head])->children;
        hosts += !children;
        for (unsigned i = 0; children && i < children->len; i++) {
            Entry *child = children->pdata[i];
            if (child->counted_for != top)
                g_ptr_array_add(queue, child);
            child->counted_for = top;
        }
    }
    return hosts;
}

static void write_root(Writer *writer)
{
    g_autoptr(GPtrArray) tops = g_ptr_array_new();

    FOR_EACH(Entry, entry, writer->switches) {
        if (entry->has_parent)
            continue;
        if (count_hosts(entry) == g_hash_table_size(writer->host_entries))
            return;
        g_ptr_array_add(tops, entry);
    }
    if (!tops->len)
        return;
    fputs("# No switch is above all hosts. This made-up one lets jobs span them.\n", writer->out);
    write_entry(writer, claim_name(writer, "fabric", ""), "Switches", tops);
}

static bool is_known_switch(const Node *node)
{
    return node_is_switch(node) && node->facts.presence != NODE_DISMISSED;
}

static bool is_cabled_to_switch(const Node *adapter)
{
    FOR_EACH_PORT(adapter, port) {
        const Node *far = port_cabled_node(port);
        if (far && node_is_switch(far))
            return true;
    }
    return false;
}

static bool has_present_sibling(const Node *node)
{
    for (const Node *other = node->sibling; other != node; other = other->sibling)
        if (node_is_present(other) && node_is_host_adapter(other))
            return true;
    return false;
}

static bool is_gone_host(const Node *node)
{
    return node_is_host_adapter(node) && node->facts.presence == NODE_GONE &&
           !has_present_sibling(node);
}

static bool is_kept(const Node *node)
{
    return is_gone_host(node) && has_slurm_name(node) && is_cabled_to_switch(node);
}

static bool is_left_out(const Node *node)
{
    if (node_is_present(node))
        return node_is_host_adapter(node) && !has_slurm_name(node);
    return is_gone_host(node) && !is_kept(node);
}

static char *remark_on(const Node *adapter)
{
    const Port *place = NULL;

    FOR_EACH_PORT(adapter, port)
        place = place ? place : port_last_peer(port);
    return g_strdup_printf("%s%s%s, %s", node_label(adapter).text, place ? " on " : "",
                           place ? port_label(place).text : "",
                           node_is_present(adapter) ? "whose description is no host name"
                                                    : "which is gone");
}

static void write_remarks(FILE *out, const Fabric *fabric, bool (*test)(const Node *),
                          const char *heading)
{
    g_autoptr(GPtrArray) adapters = fabric_nodes_by_name(fabric, test);
    FOR_EACH(const Node, adapter, adapters) {
        g_autofree char *text = remark_on(adapter);
        fprintf(out, "# %s: %s: adapter " GUID_FORMAT "\n", heading, text, adapter->guid);
    }
}

char *export_slurm_warning(const Fabric *fabric)
{
    g_autoptr(GPtrArray) adapters = fabric_nodes_by_name(fabric, is_left_out);
    if (!adapters->len)
        return NULL;

    g_autofree char *first = remark_on(adapters->pdata[0]);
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
            if (has_slurm_name(port->neighbour))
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
    g_autoptr(Hosts) hosts = hosts_new(fabric);
    g_autoptr(GPtrArray) switches = fabric_nodes_by_name(fabric, is_known_switch);
    g_autoptr(GHashTable) taken = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) host_entries =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autoptr(GPtrArray) written = g_ptr_array_new_with_free_func(switch_entry_free);
    g_autofree Entry **by_node = g_new0(Entry *, fabric->nodes->len);
    Writer writer = {out, tiers, hosts, taken, host_entries, written, by_node};

    fputs("# Slurm's topology.conf, from ibconsole\n", out);
    for (unsigned level = TIER_NONE; level <= tiers_height(tiers); level++)
        FOR_EACH(const Node, node, switches)
            if (tiers_level(tiers, node) == level)
                write_switch(&writer, node, level);
    write_root(&writer);
    write_remarks(out, fabric, is_kept, "Kept");
    write_remarks(out, fabric, is_left_out, "Left out");
}
