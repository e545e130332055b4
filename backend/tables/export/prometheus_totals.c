/* The series that count or sum up a whole subnet. No filter narrows them. */
#include "backend/fabric/port.h"
#include "backend/fabric/problems/physical.h"
#include "backend/fabric/records.h"
#include "backend/tables/export/prometheus_subjects.h"

#include <math.h>

typedef struct {
    const Subjects *subjects;
    const Fabric *fabric;
    GString *labels;
    GTree *samples; /* the labels of the metric that is being made, to a double */
} Totals;

/* The sample with the labels that have been gathered, which are then begun anew. */
static double *sample(Totals *totals, double initial)
{
    double *value = g_tree_lookup(totals->samples, totals->labels->str);

    if (!value) {
        *(value = g_new(double, 1)) = initial;
        g_tree_insert(totals->samples, g_strdup(totals->labels->str), value);
    }
    labels_begin(totals->labels, totals->subjects);
    return value;
}

static Totals *with(Totals *totals, const char *label, const char *value)
{
    label_add(totals->labels, label, value);
    return totals;
}

static void add(Totals *totals, double amount)
{
    *sample(totals, 0) += amount;
}

static void add_if_known(Totals *totals, const char *label, const char *value, double amount)
{
    if (isfinite(amount))
        add(with(totals, label, value), amount);
}

static void connected(Totals *totals)
{
    if (!totals->fabric || subnet_can_send(totals->subjects->subnet))
        add(totals, totals->subjects->problems != NULL);
}

static void export_time(Totals *totals)
{
    if (!totals->fabric || subnet_knows(totals->subjects->subnet, DATA_STATES))
        add(totals, subnet_now_in_seconds(totals->subjects->subnet));
}

static void data_times(Totals *totals)
{
    double oldest = NAN, to_unix = (double)subnet_to_unix(totals->subjects->subnet);

    FOR_EACH_NODE(totals->fabric, node) {
        FOR_EACH_PORT(node, port) {
            const PortCounters *counters = port->peer ? port_counters(port) : NULL;

            if (counters && counters->status == READING_GOOD && counters->time)
                oldest = fmin(oldest, (double)counters->time);
        }
    }
    add_if_known(totals, "data", "counters", floor((oldest + to_unix) / G_USEC_PER_SEC));
    if (totals->fabric->status.fresh_since)
        add(with(totals, "data", "states"), totals->fabric->status.fresh_since);
}

static void nodes(Totals *totals)
{
    unsigned counts[NODE_ROUTER + 1] = {0};

    FOR_EACH_NODE(totals->fabric, node)
        counts[node->type] += node_is_present(node) && !node_is_sharp(node);
    for (NodeType type = NODE_ADAPTER; type <= NODE_ROUTER; type++)
        add(with(totals, "type", node_type_name(type)), counts[type]);
}

static void unread_links(Totals *totals)
{
    double *count = sample(totals, 0);

    FOR_EACH_NODE(totals->fabric, node)
        FOR_EACH_PORT(node, port)
            *count += port->facts.obstacle != OBSTACLE_NONE;
}

static void unread_counters(Totals *totals)
{
    if (!subnet_knows(totals->subjects->subnet, DATA_COUNTERS))
        return;

    double *count = sample(totals, 0);
    FOR_EACH_NODE(totals->fabric, node)
        FOR_EACH_PORT(node, port)
            *count +=
                port->peer && (!port_counters(port) || reading_failed(port_counters(port)->status));
}

static Totals *with_kind(Totals *totals, ProblemKind kind, Severity severity)
{
    return with(with(totals, "kind", problem_kinds[kind].name), "severity",
                severity_name(severity));
}

/* A 0 is given only where that kind was looked for. Many devices cannot tell of the physical
 * kinds, and modules are read only now and then. */
static void problems(Totals *totals)
{
    Subnet *subnet = totals->subjects->subnet;
    Criteria criteria = health_criteria(subnet, false);

    for (ProblemKind kind = 0; criteria.live && kind < PROBLEM_KIND_COUNT; kind++)
        if (!problem_is_physical(kind) &&
            (criteria.expected || !problem_needs_expected_cabling(kind)))
            add(with_kind(totals, kind, problem_kinds[kind].severity), 0);
    FOR_EACH(const Problem, row, totals->subjects->problems->rows)
        if (!row->acked)
            add(with_kind(totals, row->kind, row->severity), 1);
}

static void acknowledged(Totals *totals)
{
    add(totals, totals->subjects->problems->rows->len - totals->subjects->problems->open_count);
}

static void problems_complete(Totals *totals)
{
    add(totals, !totals->subjects->problems->is_partial && !totals->subjects->subnet->shortfall);
}

static void sm_masters(Totals *totals)
{
    unsigned masters = 0, unasked = 0;

    FOR_EACH_NODE(totals->fabric, node) {
        FOR_EACH_END_PORT(node, port) {
            bool runs_sm = node_is_present(node) && port_runs_sm(port);

            masters += runs_sm && port->facts.sm_state == SM_MASTER;
            unasked += runs_sm && port->facts.sm_state == SM_UNKNOWN;
        }
    }
    if (subnet_knows(totals->subjects->subnet, DATA_SM_STATE) && (masters || !unasked))
        add(totals, masters);
}

static void hosts_missing_rails(Totals *totals)
{
    double *count = sample(totals, 0);

    FOR_EACH(const Host, host, totals->subjects->problems->hosts->all)
        *count += host_lacks_rails(host);
}

static void worst_ber(Totals *totals)
{
    float raw = NAN, effective = NAN, symbol = NAN;

    FOR_EACH_NODE(totals->fabric, node) {
        FOR_EACH_PORT(node, port) {
            const Ber *ber = port->peer ? port_ber(port) : NULL;

            if (ber) {
                raw = fmaxf(raw, ber->raw);
                effective = fmaxf(effective, ber->effective);
                symbol = fmaxf(symbol, ber->symbol);
            }
        }
    }
    add_if_known(totals, "stage", "raw", raw);
    add_if_known(totals, "stage", "effective", effective);
    add_if_known(totals, "stage", "symbol", symbol);
}

static void highest_temperatures(Totals *totals)
{
    float chips[NODE_ROUTER + 1] = {NAN, NAN, NAN, NAN}, cables = NAN;

    FOR_EACH_NODE(totals->fabric, node) {
        if (!node_is_present(node))
            continue;
        if (node_temperatures(node))
            chips[node->type] = fmaxf(chips[node->type], node_temperatures(node)->chip);
        FOR_EACH_PORT(node, port) {
            const Cable *cable = port_cable(port);

            cables = cable ? fmaxf(cables, cable->temperature) : cables;
        }
    }
    for (NodeType type = NODE_ADAPTER; type <= NODE_ROUTER; type++)
        add_if_known(totals, "type", node_type_name(type), chips[type]);
    add_if_known(totals, "type", "cable", cables);
}

static void firmware_counts(Totals *totals)
{
    FOR_EACH_NODE(totals->fabric, node) {
        const Firmware *firmware = node_is_present(node) ? node_firmware(node) : NULL;

        if (firmware && *firmware->version && !node_is_sharp(node)) {
            with(totals, "type", node_type_name(node->type));
            add(with(with(totals, "psid", firmware->psid), "version", firmware->version), 1);
        }
    }
}

typedef struct {
    const char *name, *help;
    void (*make)(Totals *totals);
    bool needs_no_picture;
} Total;

static const Total metrics[] = {
    {"connected", "Whether the fabric can be reached.", connected, true},
    {"export_timestamp_seconds", "When this was made.", export_time, true},
    {"data_timestamp_seconds", "When the oldest of these data was read.", data_times},
    {"nodes", "Nodes in the fabric, without SHARP nodes.", nodes},
    {"unread_links", "Links that are up, but whose far end could not be read.", unread_links},
    {"unread_counters", "Ports with a link whose counters have not been read.", unread_counters},
    {"problems", "Problems that are not acknowledged.", problems},
    {"problems_acknowledged", "Problems that are acknowledged.", acknowledged},
    {"problems_complete", "Whether all links and counters could be checked.", problems_complete},
    {"sm_masters", "Subnet managers that say they are the master.", sm_masters},
    {"hosts_missing_rails", "Hosts with fewer rails than similar hosts, acknowledged or not.",
     hosts_missing_rails},
    {"worst_ber", "The highest bit error rate of any port.", worst_ber},
    {"highest_temperature_celsius", "The highest of any chip or cable that has been read.",
     highest_temperatures},
    {"firmware_nodes", "Nodes with this firmware.", firmware_counts},
};

typedef struct {
    FILE *out;
    const char *name;
} Printer;

static gboolean print_sample(void *key, void *value, void *data)
{
    const Printer *printer = data;
    const char *labels = key;
    double number = *(double *)value;
    char text[G_ASCII_DTOSTR_BUF_SIZE];

    /* What is not whole comes from a float. */
    g_ascii_formatd(text, sizeof text, number == floor(number) ? "%.0f" : "%.6g", number);
    fprintf(printer->out, "ibconsole_%s%s%s%s %s\n", printer->name, *labels ? "{" : "", labels,
            *labels ? "}" : "", text);
    return false;
}

static int compare_labels(const void *a, const void *b, void *unused)
{
    return strcmp(a, b);
}

void prometheus_write_totals(FILE *out, const Subjects *subnets, unsigned count)
{
    g_autoptr(GString) labels = g_string_new(NULL);

    for (const Total *metric = metrics; metric < metrics + G_N_ELEMENTS(metrics); metric++) {
        g_autoptr(GTree) samples = g_tree_new_full(compare_labels, NULL, g_free, g_free);

        for (const Subjects *each = subnets; each < subnets + count; each++)
            if (each->problems || metric->needs_no_picture)
                metric->make(
                    &(Totals){each, each->subnet->fabric, labels_begin(labels, each), samples});
        if (g_tree_nnodes(samples))
            fprintf(out, "# HELP ibconsole_%s %s\n# TYPE ibconsole_%s gauge\n", metric->name,
                    metric->help, metric->name);
        g_tree_foreach(samples, print_sample, &(Printer){out, metric->name});
    }
}
