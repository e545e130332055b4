/* Nodes of one model and PSID that run different firmware. */
#include "backend/fabric/problems/checks/checks.h"
#include "backend/fabric/records.h"

#define MOST_NAMED 3

static bool has_known_firmware(const Node *node)
{
    const Firmware *firmware = node_firmware(node);

    return firmware && *firmware->version && *firmware->psid;
}

static const char *version_of(const Node *node)
{
    return node_firmware(node)->version;
}

static guint model_hash(const void *node)
{
    return g_str_hash(node_firmware(node)->psid);
}

static gboolean model_equal(const void *first, const void *second)
{
    const Node *a = first, *b = second;

    return a->facts.device_id == b->facts.device_id &&
           !g_strcmp0(node_firmware(a)->psid, node_firmware(b)->psid);
}

typedef struct {
    const char *usual, *newest; /* of two that are as common, the newer is usual */
    unsigned usual_count;
} Versions;

static Versions count_versions(const GPtrArray *nodes)
{
    g_autoptr(GHashTable) counts = g_hash_table_new(g_str_hash, g_str_equal);
    Versions versions = {.usual = "", .newest = version_of(nodes->pdata[0])};

    FOR_EACH(const Node, node, nodes) {
        const char *version = version_of(node);
        unsigned count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, version)) + 1;

        g_hash_table_insert(counts, (char *)version, GUINT_TO_POINTER(count));
        if (name_compare(version, versions.newest) > 0)
            versions.newest = version;
        if (count > versions.usual_count ||
            (count == versions.usual_count && name_compare(version, versions.usual) > 0)) {
            versions.usual = version;
            versions.usual_count = count;
        }
    }
    return versions;
}

/* For the row of its first node. */
static char *describe_minority(const GPtrArray *minority, const Versions *versions)
{
    GString *text = g_string_new(NULL);
    const Node *first = minority->pdata[0];

    g_string_printf(text, "firmware %s, but %u of %u with PSID %s run%s %s", version_of(first),
                    versions->usual_count, versions->usual_count + minority->len,
                    node_firmware(first)->psid, versions->usual_count == 1 ? "s" : "",
                    versions->usual);
    for (unsigned i = 1; i < MIN(minority->len, MOST_NAMED); i++)
        g_string_append_printf(text, "%s %s runs %s", i > 1 ? "," : ";",
                               node_label(minority->pdata[i]).text, version_of(minority->pdata[i]));
    if (minority->len > MOST_NAMED)
        g_string_append_printf(text, ", and %u more differ%s", minority->len - MOST_NAMED,
                               minority->len - MOST_NAMED == 1 ? "s" : "");
    return g_string_free(text, FALSE);
}

static void report(Checker *checker, GPtrArray *nodes, const Versions *versions)
{
    g_autoptr(GPtrArray) named = g_ptr_array_new();
    Subject row = 0;

    nodes_sort(nodes);
    FOR_EACH(Node, node, nodes)
        if (g_strcmp0(version_of(node), versions->usual) != 0)
            g_ptr_array_add(named, node);

    g_autofree char *summary = describe_minority(named, versions);
    /* One new adapter is no fault of a thousand hosts, but switches are updated together. */
    FOR_EACH(Node, node, nodes)
        if (node_is_switch(node) && !g_strcmp0(version_of(node), versions->usual) &&
            g_strcmp0(versions->usual, versions->newest) != 0)
            g_ptr_array_add(named, node);

    FOR_EACH(Node, node, named) {
        Problem *problem =
            row ? problem_new(PROBLEM_FIRMWARE_MISMATCH, "firmware %s, but others like it run %s",
                              version_of(node),
                              g_strcmp0(version_of(node), versions->usual) ? versions->usual
                                                                           : versions->newest)
                : problem_new(PROBLEM_FIRMWARE_MISMATCH, "%s", summary);
        problem_advise(problem, "bring them to one version; the newest here is %s",
                       versions->newest);
        problem_set_node(problem, node);
        findings_add(checker->findings, problem, firmware_subject(node), row);
        row = row ?: firmware_subject(node);
    }
}

void check_firmware(Checker *checker)
{
    g_autoptr(GHashTable) models =
        g_hash_table_new_full(model_hash, model_equal, NULL, (GDestroyNotify)g_ptr_array_unref);

    FOR_EACH_NODE(checker->fabric, node) {
        if (!node_is_present(node) || node_is_sharp(node) || !has_known_firmware(node))
            continue;
        GPtrArray *alike = g_hash_table_lookup(models, node);
        if (!alike)
            g_hash_table_insert(models, node, alike = g_ptr_array_new());
        g_ptr_array_add(alike, node);
    }
    FOR_EACH_VALUE(GPtrArray, alike, models) {
        Versions versions = count_versions(alike);

        if (versions.usual_count < alike->len)
            report(checker, alike, &versions);
    }
}
