/* Counters and traffic, for any table whose rows are Ports. */
#include "backend/fabric/port.h"
#include "backend/fabric/traffic.h"
#include "backend/tables/health.h"
#include "backend/tables/ports.h"

#include <math.h>

/* From here on, people see packets and ticks as "1.2M". Errors are always shown in full. */
#define MOST_IN_FULL 100000

static void fill_total(Cell *cell, const void *row, Subnet *subnet, int counter)
{
    const PortCounters *counters = port_counters(row);
    uint64_t value;

    if (!counters)
        return;
    if (!counter_value(row, counter, &value)) {
        bool is_unsupported =
            node_is_present(((const Port *)row)->node) &&
            (counters->status == READING_GOOD || counters->status == READING_UNSUPPORTED);
        cell->shown = is_unsupported ? "n/a" : "?";
        cell->tone = TONE_DIM;
        return;
    }
    cell_number(cell, value);
    cell->baseline = counters_total(counters, counter) - value;
    cell->is_saturated = counters->saturated & COUNTER_BIT(counter);
    if (cell->value_only)
        return;

    const char *at_least = cell->is_saturated ? ">=" : "";
    if (counter_counts_bytes(counter) || (counter >= ERROR_COUNTERS && value >= MOST_IN_FULL))
        cell_show_as(cell, "%s%s%s", at_least, amount_of((double)value).text,
                     counter_counts_bytes(counter) ? "B" : "");
    else if (*at_least)
        cell_show_as(cell, ">=%" PRIu64, value);
    if (*at_least)
        cell->tone = TONE_WARNING;
    if (counter < ERROR_COUNTERS && counter_alarm(row, counter))
        cell->tone = TONE_ERROR;
}

static void fill_per_second(Cell *cell, double rate, bool is_bytes)
{
    if (isnan(rate))
        return;
    cell_real(cell, round(rate * 1000) / 1000);
    cell_show_as(cell, "%s%s/s", amount_of(rate).text, is_bytes ? "B" : "");
}

static void fill_rate(Cell *cell, const void *row, Subnet *subnet, int counter)
{
    fill_per_second(cell, counter_rate(row, counter), counter_counts_bytes(counter));
}

void cell_share(Cell *cell, double share)
{
    if (isnan(share))
        return;
    cell_real(cell, round(share * 10000) / 100);
    cell_show_as(cell, "%.0f%%", share * 100);
}

void fill_link_traffic(Cell *cell, const void *port, Subnet *subnet, int measure)
{
    double value = link_traffic(port, measure);

    if (measure == MEASURE_LOAD)
        cell_share(cell, value);
    else
        fill_per_second(cell, value, measure == MEASURE_THROUGHPUT);
    if (measure == MEASURE_ERRORS && value > 0) {
        cell->tone = TONE_WARNING;
        if (link_error_rate_is_partial(port))
            cell_show_as(cell, ">=%s/s", amount_of(value).text);
    }
}

static void prefetch_traffic(const void *row)
{
    const Port *ends[] = {row, ((const Port *)row)->peer};

    for (unsigned i = 0; i < 2 && ends[i]; i++) {
        const Node *node = i ? ends[0]->neighbour : ends[0]->node;
        if (!node->counters || ends[i] == node->ports)
            continue;

        const PortCounters *counters = &node->counters[ends[i] - node->ports - 1];
        __builtin_prefetch(ends[i]);
        __builtin_prefetch(&counters->status);
        __builtin_prefetch(&counters->errors);
    }
}

static void fill_saturated(Cell *cell, const void *row, Subnet *subnet, int which)
{
    const PortCounters *counters = port_counters(row);
    char *end = cell->buffer;

    if (!counters || counters->status != READING_GOOD || !counters->saturated)
        return;
    for (Counter counter = 0; counter < COUNTER_COUNT; counter++)
        if (counters->saturated & COUNTER_BIT(counter))
            end =
                g_stpcpy(g_stpcpy(end, end == cell->buffer ? "" : " "), counter_info[counter].name);
    cell_text(cell, cell->buffer);
    cell->tone = TONE_WARNING;
}

static void fill_note(Cell *cell, const void *row, Subnet *subnet, int which)
{
    const PortCounters *counters = port_counters(row);

    if (!counters)
        return;
    cell_text(cell, counters->status != READING_GOOD ? reading_status_text(counters->status)
                    : counters->reset_at             ? "reset by another tool or a restart"
                    : counters->saturated            ? "saturated"
                    : counters->baseline             ? "since the baseline"
                                                     : NULL);
    cell->tone = counters->status == READING_SILENT || counters->status == READING_REFUSED
                     ? TONE_WARNING
                     : TONE_DIM;
}

static void fill_read_at(Cell *cell, const void *row, Subnet *subnet, int which)
{
    const PortCounters *counters = port_counters(row);

    if (counters && counters->known)
        cell_number(cell, counters->time + subnet_to_unix(subnet));
}

/* Its name in the tables, its title, and what it counts. */
#define EACH_COUNTER(X)                                                                          \
    X(COUNTER_XMIT_BYTES, "xmit_bytes", "XMIT BYTES", "Bytes sent")                              \
    X(COUNTER_RCV_BYTES, "rcv_bytes", "RCV BYTES", "Bytes received")                             \
    X(COUNTER_XMIT_PACKETS, "xmit_packets", "XMIT PACKETS", "Packets sent")                      \
    X(COUNTER_RCV_PACKETS, "rcv_packets", "RCV PACKETS", "Packets received")                     \
    X(COUNTER_XMIT_WAIT, "xmit_wait", "XMIT WAIT", "Ticks spent waiting to send")                \
    X(COUNTER_SYMBOL_ERRORS, "symbol_errors", "SYMBOL", "Errors on the link's lanes")            \
    X(COUNTER_LINK_RECOVERIES, "link_recoveries", "RECOVER", "Times the link retrained")         \
    X(COUNTER_LINK_DOWNED, "link_downed", "DOWNED", "Times the link fell")                       \
    X(COUNTER_RCV_ERRORS, "rcv_errors", "RCV ERR", "Damaged packets received")                   \
    X(COUNTER_RCV_REMOTE_ERRORS, "rcv_remote_errors", "REMOTE", "Packets damaged upstream")      \
    X(COUNTER_RCV_RELAY_ERRORS, "rcv_relay_errors", "RELAY",                                     \
      "Packets that could not be passed on")                                                     \
    X(COUNTER_XMIT_DISCARDS, "xmit_discards", "DISCARD", "Packets dropped instead of sent")      \
    X(COUNTER_XMIT_CONSTRAINT_ERRORS, "xmit_constraint_errors", "XMIT CONSTRAINT",               \
      "Packets barred on the way out")                                                           \
    X(COUNTER_RCV_CONSTRAINT_ERRORS, "rcv_constraint_errors", "RCV CONSTRAINT",                  \
      "Packets barred on the way in")                                                            \
    X(COUNTER_INTEGRITY_ERRORS, "integrity_errors", "INTEGRITY", "Bursts of errors on the link") \
    X(COUNTER_BUFFER_OVERRUNS, "buffer_overruns", "OVERRUN", "Runs of receive buffer overruns")  \
    X(COUNTER_VL15_DROPPED, "vl15_dropped", "VL15", "Management packets dropped")

#define TOTAL(counter, name, title, help) \
    {name,                                \
     title,                               \
     help,                                \
     COLUMN_NUMBER,                       \
     fill_total,                          \
     counter,                             \
     .largest_first = true,               \
     .needs = NEEDS(COUNTERS)},
#define RATE(counter, name, title, help)                           \
    {name "_rate", title "/S", help ", a second",     COLUMN_REAL, \
     fill_rate,    counter,    .largest_first = true, .needs = NEEDS(RATES)},
#define TRAFFIC(measure)                                                                   \
    COLUMN_REAL, fill_link_traffic, measure, .largest_first = true, .needs = NEEDS(RATES), \
                                             .prefetch = prefetch_traffic

const Column port_counter_columns[] = {
    {"throughput", "THROUGHPUT", "Bytes a second on the link, in its busier direction",
     TRAFFIC(MEASURE_THROUGHPUT)},
    {"share", "SHARE", "That as a percentage of the link's capacity", TRAFFIC(MEASURE_LOAD)},
    {"congestion", "CONGESTION", "The higher xmit_wait_rate of the link's two ends",
     TRAFFIC(MEASURE_CONGESTION)},
    {"error_rate", "ERROR RATE", "Errors a second at both ends of the link",
     TRAFFIC(MEASURE_ERRORS)},
    EACH_COUNTER(TOTAL){"saturated", "SATURATED", "The counters that are stuck at their maximum",
                        COLUMN_TEXT, fill_saturated, .needs = NEEDS(COUNTERS)},
    {"counters_note", "NOTE", "Why there are no counters, or what they count from", COLUMN_TEXT,
     fill_note, .needs = NEEDS(COUNTERS)},
    {"counters_read", "READ", "When the counters were read", COLUMN_TIME, fill_read_at,
     .needs = NEEDS(COUNTERS)},
    {0},
};

static const Column rate_columns[] = {EACH_COUNTER(RATE){0}};

GArray *link_end_ids(const GPtrArray *ports)
{
    g_autoptr(GArray) taken = g_array_new(FALSE, TRUE, 1); /* a bit for each PortId */
    GArray *ids = g_array_new(FALSE, FALSE, sizeof(PortId));

    for (unsigned i = 0; i < ports->len; i++) {
        Port *port = ports->pdata[i], *ends[] = {port, port->peer};

        for (unsigned end = 0; end < 2; end++) {
            PortId id = port_id(ends[end]);
            if (id / 8 >= taken->len)
                g_array_set_size(taken, id / 8 + 1);

            uint8_t *byte = &g_array_index(taken, uint8_t, id / 8), bit = 1 << id % 8;
            if (id && node_is_present(port->node) && !(*byte & bit)) {
                *byte |= bit;
                g_array_append_val(ids, id);
            }
        }
    }
    return ids;
}

static GPtrArray *collect_link_ends(Subnet *subnet)
{
    return collect_ports_if(subnet, port_has_counted_link);
}

const Table counters_table = {
    .name = "counters",
    .help = "Each end of a link, and each switch port that has had one",
    .columns = {port_columns, port_counter_columns, rate_columns, port_summary_columns},
    .text_columns = "node,port,peer,xmit_bytes,rcv_bytes,xmit_wait,symbol_errors,link_recoveries,"
                    "link_downed,rcv_errors,xmit_discards,counters_note",
    .data_columns =
        "node,node_guid,port,peer,peer_port,xmit_bytes,rcv_bytes,xmit_packets,rcv_packets,"
        "xmit_wait,symbol_errors,link_recoveries,link_downed,rcv_errors,rcv_remote_errors,"
        "rcv_relay_errors,xmit_discards,xmit_constraint_errors,rcv_constraint_errors,"
        "integrity_errors,buffer_overruns,vl15_dropped,saturated,counters_note",
    .collect = collect_link_ends,
    .port = port_of_row,
};

const Table traffic_table = {
    .name = "traffic",
    .help = "Each link that is up, with its rates",
    .columns = {port_columns, port_counter_columns, rate_columns, port_summary_columns},
    .text_columns = "node,port,peer,peer_port,throughput,share,congestion,error_rate",
    .collect = collect_links,
    .port = port_of_row,
};
