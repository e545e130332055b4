/* Prometheus' text format: the metrics of single ports, links, nodes, hosts and problems. */
#include "backend/fabric/records.h"
#include "backend/tables/export/prometheus_subjects.h"
#include "backend/tables/health.h"
#include "backend/tables/ports.h"

static const Table *const tables[SUBJECT_KINDS] = {
    [OF_PORTS] = &ports_table,    [OF_LINKS] = &links_table, [OF_NODES] = &nodes_table,
    [OF_MANAGERS] = &nodes_table, [OF_HOSTS] = &hosts_table, [OF_PROBLEMS] = &problems_table,
};

/* A sample is a cell of a column, and is left out where that is unknown. A column of words gives
 * 1, and `labels` can carry the words. */
typedef struct {
    SubjectKind of;
    const char *name, *help;
    const char *column;
    const char *is;     /* if set, the sample says whether the cell has this choice */
    const char *labels; /* beyond those of its subject: see label_columns() */
    bool skips_zero, is_not_lean;
    bool either_end; /* if a link's cell is unknown, that of the end that was read will do */
} Metric;

#define RATE_HELP "What the link can carry in one direction."

static const Metric metrics[] = {
    {OF_MANAGERS, "sm_info", "A subnet manager and its state.", "sm", .labels = "state=sm"},
    {OF_HOSTS, "host_missing_rails", "How many rails the host lacks, if any.", "missing_rails"},
    {OF_PROBLEMS, "problem", "A problem that is not acknowledged.", "kind"},

    {OF_NODES, "node_firmware_info", "The node's firmware.", "firmware",
     .labels = "psid,version=firmware", .is_not_lean = true},
    {OF_NODES, "node_temperature_celsius", "The chip's temperature.", "temperature"},
    {OF_NODES, "node_temperature_limit_celsius", "The chip's own limit.", "temperature_limit"},

    {OF_LINKS, "link_up", "Whether the link is physically up.", "up"},
    {OF_LINKS, "link_rate_bytes_per_second", RATE_HELP, "capacity"},
    /* Not a "_total": Prometheus would take a reset of one end for a rise by the other's count. */
    {OF_LINKS, "link_errors", "Both ends' error counters that can make a problem, summed.",
     "link_errors"},
    {OF_LINKS, "link_xmit_bytes_total", "Bytes from node to peer.", "xmit_bytes"},
    {OF_LINKS, "link_rcv_bytes_total", "Bytes from peer to node.", "rcv_bytes"},
    {OF_LINKS, "link_effective_ber",
     "The worse end's bit error rate after correction, unless it is 0.", "effective_ber",
     .skips_zero = true, .either_end = true},

    {OF_PORTS, "port_up", "Whether the link is physically up.", "up"},
    {OF_PORTS, "port_active", "Whether the port is Active, and so can carry data.", "state",
     "Active"},
    {OF_PORTS, "port_disabled", "Whether the port is disabled.", "phys", "Disabled"},
    {OF_PORTS, "port_rate_bytes_per_second", RATE_HELP, "capacity"},
    {OF_PORTS, "port_degraded", "Whether both ends support a better width or speed.", "degraded"},
    {OF_PORTS, "port_answered", "Whether the port's counters could be read.", "answered"},
    {OF_PORTS, "port_saturated", "How many of the port's counters are stuck at their maximum.",
     "saturated_count"},
    {OF_PORTS, "port_raw_ber",
     "The bit error rate before error correction, since the counters were cleared.", "raw_ber"},
    {OF_PORTS, "port_effective_ber", "The bit error rate after error correction.", "effective_ber"},
    {OF_PORTS, "port_symbol_ber", "The bit error rate after correction and retransmission.",
     "symbol_ber"},
};

static const Column *column_of(const Metric *metric)
{
    return table_column(tables[metric->of], metric->column, NULL);
}

DataSet metrics_records(void)
{
    DataSet data = 0;

    for (size_t i = 0; i < G_N_ELEMENTS(metrics); i++)
        data |= column_of(&metrics[i])->needs;
    return data & RECORD_DATA & ~NEEDS(BER);
}

/* NULL for no sample. A saturated counter has none, or its rate would read as 0. */
static const char *sample_text(const Metric *metric, const Column *column, Cell *cell)
{
    if (!cell->known || cell->is_saturated ||
        (metric->skips_zero && !cell->number && cell->real == 0))
        return NULL;
    if (cell->text)
        return !metric->is || g_str_equal(cell->text, metric->is) ? "1" : "0";
    if (column->type == COLUMN_FLAG)
        return cell->number ? "1" : "0";
    /* Prometheus would take a baseline for a reset. */
    cell->number += cell->baseline;
    return cell_value_text(column, cell);
}

static void fill_from_either_end(const Metric *metric, const Port *port, Subnet *subnet, Cell *cell)
{
    const Column *column = table_column(&ports_table, metric->column, NULL);

    column_fill(column, port, subnet, cell);
    if (!cell->known && port->peer)
        column_fill(column, port->peer, subnet, cell);
}

/* The format wants all samples of a metric together, whichever subnet they are of. */
static void write_metric(FILE *out, const Subjects *subnets, unsigned count, const Metric *metric)
{
    const Column *column = column_of(metric);
    g_autoptr(GArray) labels = label_columns(tables[metric->of], metric->labels ?: "");
    g_autoptr(GString) scratch = g_string_new(NULL);
    g_autofree char *start = g_strconcat("ibconsole_", metric->name, "{", NULL);
    bool introduced = false;

    for (const Subjects *each = subnets; each < subnets + count; each++) {
        FOR_EACH_ELEMENT(const Subject, subject, each->of[metric->of]) {
            Cell cell;

            column_fill(column, subject->row, each->subnet, &cell);
            if (!cell.known && metric->either_end)
                fill_from_either_end(metric, subject->row, each->subnet, &cell);

            const char *sample = sample_text(metric, column, &cell);
            if (!sample)
                continue;
            if (!introduced)
                fprintf(out, "# HELP ibconsole_%s %s\n# TYPE ibconsole_%s %s\n", metric->name,
                        metric->help, metric->name,
                        g_str_has_suffix(metric->name, "_total") ? "counter" : "gauge");
            introduced = true;
            if (labels->len)
                labels_add_cells(g_string_assign(scratch, subject->labels), labels, subject->row,
                                 each->subnet);
            fputs_unlocked(start, out);
            fputs_unlocked(labels->len ? scratch->str : subject->labels, out);
            fputs_unlocked("} ", out);
            fputs_unlocked(sample, out);
            putc_unlocked('\n', out);
        }
    }
}

void export_prometheus(FILE *out, Subnet *const *subnets, unsigned count,
                       const MetricsChoice *choice)
{
    g_autofree Subjects *subjects = g_new(Subjects, count);

    for (unsigned i = 0; i < count; i++)
        subjects_init(&subjects[i], subnets[i], choice);
    prometheus_write_totals(out, subjects, count);
    for (size_t i = 0; i < G_N_ELEMENTS(metrics); i++)
        if (!(choice->is_lean && metrics[i].is_not_lean))
            write_metric(out, subjects, count, &metrics[i]);
    for (int counter = 0; counter < COUNTER_COUNT; counter++) {
        const CounterInfo *info = &counter_info[counter];
        g_autofree char *name = g_strconcat("port_", info->name, "_total", NULL);
        g_autofree char *help = g_strdup_printf("From the port's %s.", info->diags_name);

        write_metric(out, subjects, count, &(Metric){OF_PORTS, name, help, info->name});
    }
    for (unsigned i = 0; i < count; i++)
        subjects_clear(&subjects[i]);
}
