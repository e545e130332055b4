#include "contrib/lab/topology.h"

#include "backend/fabric/error.h"
#include "backend/fabric/names.h"
#include "backend/files/dump/dump.h"
#include "backend/store/snapshot.h"

#include <string.h>

#define FIRST_SWITCH_GUID 0x0002c90300000000
#define FIRST_ADAPTER_GUID 0x0002c90400000000

/* Each pod has radix/2 leaves and as many spines. Every pod's nth spine is cabled to the nth group
 * of cores, by `parallel` cables to each of them. One pod needs no cores. */
typedef struct {
    unsigned radix, half, pods, parallel, cores_per_group;
    Speed speed;
} FatTree;

Node *topology_add(Fabric *plan, NodeType type, unsigned port_count, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    g_autofree char *description = g_strdup_vprintf(format, values);
    va_end(values);

    bool is_switch = type == NODE_SWITCH;
    uint64_t guid = (is_switch ? FIRST_SWITCH_GUID : FIRST_ADAPTER_GUID) +
                    UINT64_C(16) * (plan->nodes->len - 1);
    Node *node = fabric_add_node(plan, guid, type, port_count);
    node->facts.system_guid = guid;
    node->facts.port0 = is_switch ? PORT0_ENHANCED : PORT0_UNKNOWN;
    node_set_description(plan, node, description, strlen(description));

    Port *port = &node->ports[!is_switch];
    port->facts.guid = guid + port->number;
    port->facts.lid = node->index;
    if (!plan->origin && !is_switch)
        plan->origin = port;
    return node;
}

void topology_cable(Fabric *plan, Node *a, unsigned a_port, Node *b, unsigned b_port, Speed speed)
{
    g_assert(a && b);
    Port *ends[] = {&a->ports[a_port], &b->ports[b_port]};
    for (unsigned i = 0; i < G_N_ELEMENTS(ends); i++) {
        ends[i]->facts.phys = PHYS_LINK_UP;
        ends[i]->facts.speed = speed;
        ends[i]->facts.width = WIDTH_4X;
    }
    fabric_link(plan, ends[0], ends[1]);
}

static unsigned host_count(const FatTree *tree)
{
    return tree->pods * tree->half * tree->half;
}

static void add_pod(Fabric *plan, const FatTree *tree, unsigned pod)
{
    unsigned half = tree->half, first_core = host_count(tree) + 1, first_spine = plan->nodes->len;
    for (unsigned n = 0; n < half; n++) {
        Node *spine = topology_add(plan, NODE_SWITCH, tree->radix, "pod%02u-spine%02u", pod, n);
        for (unsigned up = 0; tree->cores_per_group && up < half; up++) {
            unsigned core = first_core + n * tree->cores_per_group + up / tree->parallel;
            topology_cable(plan, spine, half + up + 1, fabric_node_at(plan, core),
                           pod * tree->parallel + up % tree->parallel + 1, tree->speed);
        }
    }
    for (unsigned n = 0; n < half; n++) {
        Node *leaf = topology_add(plan, NODE_SWITCH, tree->radix, "pod%02u-leaf%02u", pod, n);
        for (unsigned i = 0; i < half; i++) {
            Node *host = fabric_node_at(plan, (pod * half + n) * half + i + 1);
            topology_cable(plan, leaf, i + 1, host, 1, tree->speed);
            topology_cable(plan, leaf, half + i + 1, fabric_node_at(plan, first_spine + i), n + 1,
                           tree->speed);
        }
    }
}

static Fabric *build_fat_tree(const FatTree *tree)
{
    Fabric *plan = fabric_new(NULL);
    topology_add(plan, NODE_ADAPTER, 1, "admin HCA-1");
    for (unsigned n = 1; n < host_count(tree); n++)
        topology_add(plan, NODE_ADAPTER, 1, "node%05u HCA-1", n);
    for (unsigned n = 0; n < tree->half * tree->cores_per_group; n++)
        topology_add(plan, NODE_SWITCH, tree->radix, "core%03u", n);
    for (unsigned pod = 0; pod < tree->pods; pod++)
        add_pod(plan, tree, pod);
    return plan;
}

static bool parse_fat_tree(const char *text, FatTree *tree)
{
    g_auto(GStrv) parts =
        g_regex_split_simple("^(\\d{1,3})x(\\d{1,3})(?::(\\w+))?$", text, G_REGEX_CASELESS, 0);
    if (g_strv_length(parts) < 4)
        return false;
    tree->radix = g_ascii_strtoull(parts[1], NULL, 10);
    tree->pods = g_ascii_strtoull(parts[2], NULL, 10);
    tree->speed = *parts[3] ? speed_from_name(parts[3]) : SPEED_EDR;
    tree->half = tree->radix / 2;
    if (tree->radix % 2 || tree->radix > MAX_PORTS || !tree->pods || tree->pods > tree->radix)
        return false;

    tree->parallel = MIN(tree->radix / tree->pods, tree->half);
    while (tree->half % tree->parallel)
        tree->parallel--;
    tree->cores_per_group = tree->pods > 1 ? tree->half / tree->parallel : 0;
    return tree->speed;
}

static Fabric *load_fat_tree(const char *name, GError **error)
{
    FatTree tree;
    if (!parse_fat_tree(strchr(name, ':') + 1, &tree)) {
        error_set(error, ERROR_INPUT,
                  "%s: write fattree:RADIXxPODS[:SPEED], with an even radix up to %u and from 1 "
                  "to RADIX pods",
                  name, MAX_PORTS);
        return NULL;
    }
    unsigned lids = host_count(&tree) + tree.pods * tree.radix + tree.half * tree.cores_per_group;
    if (lids > MAX_UNICAST_LID) {
        error_set(error, ERROR_INPUT, "%s needs %u LIDs, and a subnet has %u", name, lids,
                  MAX_UNICAST_LID);
        return NULL;
    }
    return build_fat_tree(&tree);
}

Fabric *topology_load(const char *name, IbdiagnetRun **run, GError **error)
{
    if (g_str_has_prefix(name, "fattree:"))
        return load_fat_tree(name, error);

    g_autoptr(GError) shortfall = NULL;
    g_autoptr(TextFile) file = saved_text_read(name, error);
    if (file && ibdiagnet_wrote(file)) {
        g_autoptr(Fabric) recorded = fabric_new(NULL);
        *run = ibdiagnet_read(file, recorded, error);
        return *run ? g_steal_pointer(&recorded) : NULL;
    }
    Fabric *plan = file ? dump_read_excerpt(file, NULL, &shortfall, error) : NULL;
    if (plan && shortfall)
        g_printerr("ibconsole-lab: %s\n", shortfall->message);
    return plan;
}
