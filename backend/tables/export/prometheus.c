/* Prometheus' text format: the metrics of single ports, links, nodes and problems. */
#include "backend/fabric/port.h"
#include "backend/fabric/records.h"
#include "backend/tables/export/prometheus_subjects.h"
#include "backend/tables/ports.h"

/* A sample is a cell of a column, and is left out where that is unknown. */
typedef struct {
    SubjectKind of;
    const char *name, *help;
    const char *column; /* one of those below, or of `ports` or `nodes` */
    const char *is;     /* if set, the sample says whether the cell has this choice */
} Metric;

#define RATE_HELP "What the link can carry in one direction."

static const Metric metrics[] = {
    {OF_PROBLEMS, "problem", "A problem that is not acknowledged.", "one"},

    {OF_NODES, "node_temperature_celsius", "The chip's temperature.", "temperature"},
    {OF_NODES, "node_temperature_limit_celsius", "The chip's own limit.", "temperature_limit"},

    {OF_LINKS, "link_up", "Whether the link is physically up.", "up"},
    {OF_LINKS, "link_rate_bytes_per_second", RATE_HELP, "bytes_per_second"},
    {OF_LINKS, "link_errors", "Both ends' error counters that can make a problem, summed.",
     "link_errors"},
    {OF_LINKS, "link_xmit_bytes_total", "Bytes from node to peer.", "xmit_total"},
    {OF_LINKS, "link_rcv_bytes_total", "Bytes from peer to node.", "rcv_total"},
    {OF_LINKS, "link_effective_ber",
     "The worse end's bit error rate after correction, unless it is 0.", "link_ber"},

    {OF_PORTS, "port_up", "Whether the link is physically up.", "up"},
    {OF_PORTS, "port_active", "Whether the port is Active, and so can carry data.", "state",
     "Active"},
    {OF_PORTS, "port_disabled", "Whether the port is disabled.", "phys", "Disabled"},
    {OF_PORTS, "port_rate_bytes_per_second", RATE_HELP, "bytes_per_second"},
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

static void fill_up(Cell *cell, const void *row, Subnet *subnet, int which)
{
    const Port *port = row;

    if (port->facts.state || port->facts.phys)
        cell_number(cell, port_is_up(port));
}

static void fill_rate(Cell *cell, const void *row, Subnet *subnet, int which)
{
    const PortFacts *facts = &((const Port *)row)->facts;
    double bits = rate_bits_per_second(facts->width, facts->speed);

    if (bits > 0 && !facts->speed_uncertain)
        cell_number(cell, (uint64_t)(bits / 8 + 0.5));
}

static void fill_degraded(Cell *cell, const void *row, Subnet *subnet, int which)
{
    const Port *port = row;

    if (port->peer && port->facts.speeds_supported && port->peer->facts.speeds_supported)
        cell_number(cell, port_could_be_speed(port) || port_could_be_width(port));
}

static void fill_answered(Cell *cell, const void *row, Subnet *subnet, int which)
{
    if (port_counters(row))
        cell_number(cell, port_counters(row)->status == READING_GOOD);
}

static void fill_saturated(Cell *cell, const void *row, Subnet *subnet, int which)
{
    const PortCounters *counters = port_counters(row);

    if (counters && counters->status == READING_GOOD)
        cell_number(cell, __builtin_popcount(counters->saturated));
}

/* As the hardware has it: Prometheus sees to resets, and a baseline would look like one. A
 * saturated counter is left out, or its rate would read as 0. */
static void fill_total(Cell *cell, const void *row, Subnet *subnet, int counter)
{
    const PortCounters *counters = port_counters(row);

    if (counters && counters->status == READING_GOOD &&
        counters->known & ~counters->saturated & COUNTER_BIT(counter))
        cell_number(cell, counters_total(counters, counter));
}

/* Unknown without one end's, or it would seem to leap when that end answers again. It is no
 * Prometheus counter, since that would take a reset of one end for a rise by the other's total. */
static void fill_link_errors(Cell *cell, const void *row, Subnet *subnet, int which)
{
    const PortCounters *ends[] = {port_counters(row), port_counters(port_last_peer(row))};
    uint64_t sum = 0;

    for (unsigned i = 0; i < 2; i++) {
        if (!ends[i] || reading_failed(ends[i]->status))
            return;
        for (Counter counter = 0; counter < ERROR_COUNTERS; counter++)
            if (counter_info[counter].per_hour && ends[i]->known & COUNTER_BIT(counter))
                sum += counters_total(ends[i], counter);
    }
    if (ends[0]->status == READING_GOOD || ends[1]->status == READING_GOOD)
        cell_number(cell, sum);
}

static void fill_link_ber(Cell *cell, const void *row, Subnet *subnet, int which)
{
    const Port *port = row, *ends[] = {port, port->peer};

    for (unsigned i = 0; port->peer && i < 2; i++) {
        const Ber *ber = port_ber(ends[i]);

        if (ber && ber->effective > (cell->known ? cell->real : 0))
            cell_real(cell, ber->effective);
    }
}

static void fill_limit(Cell *cell, const void *row, Subnet *subnet, int which)
{
    if (node_temperatures(row))
        cell_real(cell, node_temperatures(row)->chip_limit);
}

static void fill_one(Cell *cell, const void *row, Subnet *subnet, int which)
{
    cell_number(cell, 1);
}

/* What people read in other forms. */
static const Column own_columns[] = {
    {"up", .type = COLUMN_NUMBER, fill_up},
    {"bytes_per_second", .type = COLUMN_NUMBER, fill_rate},
    {"degraded", .type = COLUMN_NUMBER, fill_degraded},
    {"answered", .type = COLUMN_NUMBER, fill_answered},
    {"saturated_count", .type = COLUMN_NUMBER, fill_saturated},
    {"xmit_total", .type = COLUMN_NUMBER, fill_total, COUNTER_XMIT_BYTES},
    {"rcv_total", .type = COLUMN_NUMBER, fill_total, COUNTER_RCV_BYTES},
    {"link_errors", .type = COLUMN_NUMBER, fill_link_errors},
    {"link_ber", .type = COLUMN_REAL, fill_link_ber},
    {"temperature_limit", .type = COLUMN_REAL, fill_limit},
    {"one", .type = COLUMN_NUMBER, fill_one},
    {0},
};

static const Column *column_of(const Metric *metric)
{
    static const Table own = {"metrics", .columns = {own_columns}};

    return table_column(&own, metric->column, NULL)
               ?: table_column(metric->of == OF_NODES ? &nodes_table : &ports_table, metric->column,
                               NULL);
}

/* The format wants all samples of a metric together, whichever subnet they are of. */
static void write_metric(FILE *out, const Subjects *subnets, unsigned count, const Metric *metric,
                         const Column *column)
{
    g_autofree char *start = g_strconcat("ibconsole_", metric->name, "{", NULL);
    bool introduced = false;

    for (const Subjects *each = subnets; each < subnets + count; each++) {
        FOR_EACH_ELEMENT(const Subject, subject, each->of[metric->of]) {
            Cell cell;

            column_fill(column, subject->row, each->subnet, &cell);
            if (!cell.known)
                continue;
            if (!introduced)
                fprintf(out, "# HELP ibconsole_%s %s\n# TYPE ibconsole_%s %s\n", metric->name,
                        metric->help, metric->name,
                        g_str_has_suffix(metric->name, "_total") ? "counter" : "gauge");
            introduced = true;
            fputs_unlocked(start, out);
            fputs_unlocked(subject->labels, out);
            fputs_unlocked("} ", out);
            fputs_unlocked(!metric->is                          ? cell_value_text(column, &cell)
                           : g_str_equal(cell.text, metric->is) ? "1"
                                                                : "0",
                           out);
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
    prometheus_write_totals(out, subjects, count, choice->is_lean);
    for (size_t i = 0; i < G_N_ELEMENTS(metrics); i++)
        write_metric(out, subjects, count, &metrics[i], column_of(&metrics[i]));
    for (int counter = 0; counter < COUNTER_COUNT; counter++) {
        const CounterInfo *info = &counter_info[counter];
        g_autofree char *name = g_strconcat("port_", info->name, "_total", NULL);
        g_autofree char *help = g_strdup_printf("From the port's %s.", info->diags_name);

        write_metric(out, subjects, count, &(Metric){OF_PORTS, name, help},
                     &(Column){.type = COLUMN_NUMBER, fill_total, counter});
    }
    for (unsigned i = 0; i < count; i++)
        subjects_clear(&subjects[i]);
}
