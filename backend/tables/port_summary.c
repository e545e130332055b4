/* A port in a few numbers, as metrics and scripts want it. Details say the same in other columns.
 */
#include "backend/fabric/counters.h"
#include "backend/fabric/port.h"
#include "backend/tables/ports.h"

#include <inttypes.h>

static void fill_up(Cell *cell, const void *row, Subnet *subnet, int which)
{
    const Port *port = row;

    if (port->facts.state || port->facts.phys)
        cell_number(cell, port_is_up(port));
}

static void fill_degraded(Cell *cell, const void *row, Subnet *subnet, int which)
{
    const Port *port = row;

    if (port->peer && port->facts.speeds_supported && port->peer->facts.speeds_supported)
        cell_number(cell, port_could_be_speed(port) || port_could_be_width(port));
}

static void fill_capacity(Cell *cell, const void *row, Subnet *subnet, int which)
{
    const PortFacts *facts = &((const Port *)row)->facts;
    double bits = rate_bits_per_second(facts->width, facts->speed);

    if (bits > 0 && !facts->speed_uncertain)
        cell_number(cell, (uint64_t)(bits / 8 + 0.5));
}

static void fill_saturated_count(Cell *cell, const void *row, Subnet *subnet, int which)
{
    const PortCounters *counters = port_counters(row);

    if (counters && counters->status == READING_GOOD)
        cell_number(cell, __builtin_popcount(counters->saturated));
}

static void fill_answered(Cell *cell, const void *row, Subnet *subnet, int which)
{
    if (port_counters(row))
        cell_number(cell, port_counters(row)->status == READING_GOOD);
}

/* Unknown while one end is unread, or the sum would leap when that end answers again. */
static void fill_link_errors(Cell *cell, const void *row, Subnet *subnet, int which)
{
    const PortCounters *ends[] = {port_counters(row), port_counters(port_last_peer(row))};
    uint64_t sum = 0;
    bool is_saturated = false;

    for (unsigned i = 0; i < 2; i++) {
        if (!ends[i] || reading_failed(ends[i]->status))
            return;
        for (Counter counter = 0; counter < ERROR_COUNTERS; counter++) {
            if (!counter_info[counter].per_hour || !(ends[i]->known & COUNTER_BIT(counter)))
                continue;
            sum += counters_total(ends[i], counter);
            is_saturated |= ends[i]->saturated & COUNTER_BIT(counter);
        }
    }
    if (ends[0]->status != READING_GOOD && ends[1]->status != READING_GOOD)
        return;
    cell_number(cell, sum);
    cell->is_saturated = is_saturated;
    if (is_saturated && !cell->value_only)
        cell_show_as(cell, ">=%" PRIu64, sum);
}

const Column port_summary_columns[] = {
    {"up", "UP", "Whether the link is physically up", COLUMN_FLAG, fill_up, .not_in_details = true},
    {"capacity", "CAPACITY", "Bytes a second that the link carries each way", COLUMN_NUMBER,
     fill_capacity, .not_in_details = true},
    {"degraded", "DEGRADED", "Whether both ends support a better width or speed", COLUMN_FLAG,
     fill_degraded, .not_in_details = true},
    {"answered", "ANSWERED", "Whether the counters could be read", COLUMN_FLAG, fill_answered,
     .needs = NEEDS(COUNTERS), .not_in_details = true},
    {"saturated_count", "SATURATED COUNT", "How many counters are stuck at their maximum",
     COLUMN_NUMBER, fill_saturated_count, .needs = NEEDS(COUNTERS), .not_in_details = true},
    {"link_errors", "LINK ERRORS",
     "Both ends' error counters that can make a problem, summed without the baseline",
     COLUMN_NUMBER, fill_link_errors, .largest_first = true, .needs = NEEDS(COUNTERS),
     .not_in_details = true},
    {0},
};
