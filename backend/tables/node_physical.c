/* A node's firmware, serial number and sensors. */
#include "backend/tables/ports.h"
#include "backend/tables/record_cells.h"

#include <math.h>

enum { CHIP, BOARD };
enum { HOUR = 3600, DAY = 24 * HOUR };

static void fill_uptime(Cell *cell, const void *row, Subnet *subnet, int which)
{
    const Firmware *firmware = cell_record(cell, row, DATA_FIRMWARE);

    if (!firmware || !firmware->uptime)
        return;

    uint32_t read_at = firmware->record.read_at, now = subnet_now_in_seconds(subnet);
    uint64_t seconds = (uint64_t)firmware->uptime + (read_at && now > read_at ? now - read_at : 0);
    cell_number(cell, seconds);
    if (seconds < DAY)
        cell_show_as(cell, "%uh%02um", (unsigned)(seconds / HOUR), (unsigned)(seconds % HOUR / 60));
    else
        cell_show_as(cell, "%ud%02uh", (unsigned)(seconds / DAY), (unsigned)(seconds % DAY / HOUR));
}

static void fill_temperature(Cell *cell, const void *row, Subnet *subnet, int which)
{
    const Temperatures *sensors = cell_record(cell, row, DATA_TEMPERATURES);

    if (!sensors)
        return;

    float degrees = which == CHIP ? sensors->chip : sensors->board;
    cell_measurement(cell, degrees);
    if (cell->known)
        cell_show_as(cell, "%.0f C", cell->real);
    if (degrees >= (which == CHIP ? sensors->chip_limit : sensors->board_limit))
        cell->tone = TONE_ERROR;
}

static void fill_fans(Cell *cell, const void *row, Subnet *subnet, int which)
{
    const Fans *fans = cell_record(cell, row, DATA_FANS);

    if (!fans)
        return;

    int count = __builtin_popcount(fans->present);
    if (fans->too_slow || fans->too_fast) {
        cell_printf(cell, "%d of %d too %s", __builtin_popcount(fans->too_slow ?: fans->too_fast),
                    count, fans->too_slow ? "slow" : "fast");
        cell->tone = TONE_ERROR;
    } else {
        cell_printf(cell, "%d%s", count, fans->knows_faults ? " in range" : "");
    }
}

/* clang-format off */
const Column node_physical_columns[] = {
    {"firmware", "FIRMWARE", "The firmware's version", TEXT_FIELD(FIRMWARE, Firmware, version)},
    {"psid", "PSID", "Which board the firmware is for", TEXT_FIELD(FIRMWARE, Firmware, psid)},
    {"serial", "SERIAL", "The serial number", TEXT_FIELD(PRODUCT, Product, serial)},
    {"part", "PART", "The part number", TEXT_FIELD(PRODUCT, Product, part)},
    {"uptime", "UPTIME", "Seconds since the firmware started",
     COLUMN_NUMBER, fill_uptime, .needs = NEEDS(FIRMWARE)},
    {"temperature", "TEMP", "The chip's temperature in degrees Celsius",
     COLUMN_REAL, fill_temperature, CHIP, .largest_first = true, .needs = NEEDS(TEMPERATURES)},
    {"temperature_limit", "TEMP LIMIT", "The chip's own limit for that",
     REAL_FIELD(TEMPERATURES, Temperatures, chip_limit), .not_in_details = true},
    {"board_temperature", "BOARD", "That of the switch's other sensor that is nearest its limit",
     COLUMN_REAL, fill_temperature, BOARD, .largest_first = true, .needs = NEEDS(TEMPERATURES)},
    {"fans", "FANS", "A switch's fan rotors, and whether they turn as they should",
     COLUMN_TEXT, fill_fans, .needs = NEEDS(FANS)},
    {"fan_rpm", "RPM", "The speed of the slowest", REAL_FIELD(FANS, Fans, slowest_rpm)},
    {0},
};
/* clang-format on */
