/* The physical layer, for any table whose rows are Ports; and the table of cables. */
#include "backend/fabric/margins.h"
#include "backend/fabric/port.h"
#include "backend/subnet/subnet.h"
#include "backend/tables/ports.h"
#include "backend/tables/record_cells.h"

#include <math.h>

enum { RX, TX };

static void fill_ber(Cell *cell, const void *row, Subnet *subnet, int which)
{
    fill_real_field(cell, row, subnet, which);
    if (cell->known && cell->real > 0)
        cell_show_as(cell, "%.1e", cell->real);
}

static void fill_ber_margin(Cell *cell, const void *row, Subnet *subnet, int which)
{
    const BerLimits *limits = &subnet->settings->ber_limits;
    float ber = cell_record(cell, row, DATA_BER) ? port_judged_ber(row).overall : NAN;
    Grade grade = port_ber_grade(row, limits);

    if (ber > 0) {
        cell_real(cell, round(10 * log10(limits->warning / ber)) / 10 + 0.0);
        cell_show_as(cell, "%+.1f", cell->real);
    } else if (ber == 0) {
        cell->shown = "clean";
    }
    if (grade > GRADE_GOOD)
        cell->tone = grade == GRADE_ERROR ? TONE_ERROR : TONE_WARNING;
}

static void fill_light_margin(Cell *cell, const void *row, Subnet *subnet, int which)
{
    float margin = cell_record(cell, row, DATA_CABLE)
                       ? fminf(port_margin(row, GAUGE_RX_POWER).margin,
                               port_margin(row, GAUGE_TX_POWER).margin)
                       : NAN;

    if (isnan(margin))
        return;
    cell_real(cell, round(margin * 100.0) / 100 + 0.0);
    cell_show_as(cell, "%+.1f dB", cell->real);
    if (margin < 0)
        cell->tone = TONE_ERROR;
}

static void fill_resent_share(Cell *cell, const void *row, Subnet *subnet, int which)
{
    const Retransmissions *counts = cell_record(cell, row, DATA_RETRANSMISSIONS);

    if (!counts || !counts->sent)
        return;
    cell_measurement(cell, 100 * (float)counts->sent_again / (float)counts->sent);
    cell_show_as(cell, "%.2g%%", cell->real);
}

static void fill_down_reason(Cell *cell, const void *row, Subnet *subnet, int which)
{
    if (!port_is_up(row))
        cell_text(cell, down_reason_words(cell_record(cell, row, DATA_DOWN_REASON)));
}

static void fill_last_fall(Cell *cell, const void *row, Subnet *subnet, int which)
{
    const LastFall *fall = cell_record(cell, row, DATA_LAST_FALL);
    const char *here = fall ? fall_reason_text(fall->code) : NULL;
    const char *there = fall ? fall_reason_text(fall->peer_code) : NULL;

    if (here && there)
        cell_printf(cell, "%s; at the peer: %s", here, there);
    else if (there)
        cell_printf(cell, "at the peer: %s", there);
    else
        cell_text(cell, here);
}

static void fill_cable_temperature(Cell *cell, const void *row, Subnet *subnet, int which)
{
    const Cable *cable = cell_record(cell, row, DATA_CABLE);

    if (!cable || isnan(cable->temperature))
        return;
    cell_measurement(cell, cable->temperature);
    cell_show_as(cell, "%.0f C", cell->real);
    if (cable->temperature > cable->temperature_high || cable->temperature < cable->temperature_low)
        cell->tone = TONE_ERROR;
}

static void fill_length(Cell *cell, const void *row, Subnet *subnet, int which)
{
    fill_real_field(cell, row, subnet, which);
    if (cell->known)
        cell_show_as(cell, "%g m", cell->real);
}

static bool is_out_of_limits(const Cable *cable, int which, float level)
{
    return which == RX ? level < cable->rx_power_low || level > cable->rx_power_high
                       : level < cable->tx_power_low || level > cable->tx_power_high;
}

static void fill_power(Cell *cell, const void *row, Subnet *subnet, int which)
{
    const Cable *cable = cell_record(cell, row, DATA_CABLE);
    float weakest = NAN;

    for (unsigned lane = 0; cable && lane < PORT_LANES; lane++) {
        float level = (which == RX ? cable->rx_power : cable->tx_power)[lane];

        weakest = fminf(weakest, level);
        if (port_is_up(row) && is_out_of_limits(cable, which, level))
            cell->tone = TONE_ERROR;
    }
    if (isnan(weakest))
        return;
    cell_real(cell, round(weakest * 100.0) / 100 + 0.0);
    if (weakest <= NO_LIGHT_DBM)
        cell->shown = "no light";
    else
        cell_show_as(cell, "%.1f dBm", cell->real);
}

static void fill_lanes(Cell *cell, const void *row, Subnet *subnet, int which)
{
    const Cable *cable = cell_record(cell, row, DATA_CABLE);
    char text[PORT_LANES * 16] = "";

    for (unsigned lane = 0; cable && lane < PORT_LANES; lane++) {
        float level = (which == RX ? cable->rx_power : cable->tx_power)[lane];
        size_t length = strlen(text);

        if (!isnan(level))
            g_snprintf(text + length, sizeof text - length, "%s%.2f", length ? " " : "", level);
    }
    if (*text)
        cell_printf(cell, "%s", text);
}

/* `which` is the offset of the lower limit, which the upper one follows. */
static void fill_limits(Cell *cell, const void *row, Subnet *subnet, int which)
{
    const char *cable = cell_record(cell, row, DATA_CABLE);
    float limits[2] = {NAN, NAN};

    if (cable)
        memcpy(limits, cable + which, sizeof limits);
    if (!isnan(limits[0]) && !isnan(limits[1]))
        cell_printf(cell, "%.4g to %.4g", roundf(limits[0] * 100) / 100,
                    roundf(limits[1] * 100) / 100);
}

#define BER(field) FIELD_COLUMN(COLUMN_REAL, fill_ber, BER, Ber, field), .largest_first = true
#define RECENT_BER(field)                                                    \
    COLUMN_REAL, fill_ber, FIELD_OF(BER, Ber, field), .largest_first = true, \
                                                      .needs = NEEDS(RECENT_BER) | NEEDS(BER)
#define LIMITS(low) COLUMN_TEXT, fill_limits, offsetof(Cable, low), .needs = NEEDS(CABLE)

/* clang-format off */
const Column port_physical_columns[] = {
    {"fec", "FEC", "The link's error correction",
     CHOICE_FIELD(FEC, Fec, mode), .choices = fec_name},
    {"raw_ber", "RAW BER", "The bit error rate before correction, since the counters were cleared",
     BER(raw)},
    {"effective_ber", "EFF BER", "The same after correction", BER(effective)},
    {"symbol_ber", "SYMBOL BER", "The same after correction and retransmission", BER(symbol)},
    {"ber_margin", "MARGIN", "Powers of ten by which the BER that is judged is under ber-warning",
     COLUMN_REAL, fill_ber_margin, .needs = NEEDS(BER)},
    {"recent_raw_ber", "RECENT RAW", "The raw BER between the last two readings",
     RECENT_BER(recent_raw)},
    {"recent_effective_ber", "RECENT EFF", "The effective BER between them",
     RECENT_BER(recent_effective)},
    {"recent_symbol_ber", "RECENT SYMBOL", "The symbol BER between them", RECENT_BER(recent_symbol)},
    {"retransmissions", "RETRANS", "Codewords that the physical layer had to send again",
     NUMBER_FIELD(RETRANSMISSIONS, Retransmissions, sent_again), .largest_first = true},
    {"retransmitted", "RETRANS %", "That as a percentage of all that it sent",
     COLUMN_REAL, fill_resent_share, .largest_first = true, .needs = NEEDS(RETRANSMISSIONS)},
    {"down_reason", "DOWN REASON", "Why a switch's port has no link, as its firmware sees it",
     COLUMN_TEXT, fill_down_reason, .needs = NEEDS(DOWN_REASON)},
    {"last_fall", "LAST FALL", "Why the link last went down",
     COLUMN_TEXT, fill_last_fall, .needs = NEEDS(LAST_FALL)},
    {"cable_type", "CABLE", "What is plugged in",
     CHOICE_FIELD(CABLE, Cable, type), .choices = cable_type_name},
    {"cable_vendor", "VENDOR", "Who made the cable or module", TEXT_FIELD(CABLE, Cable, vendor)},
    {"cable_part", "PART", "Its part number", TEXT_FIELD(CABLE, Cable, part)},
    {"cable_serial", "SERIAL", "Its serial number", TEXT_FIELD(CABLE, Cable, serial)},
    {"cable_length", "LENGTH", "Its length in metres; a transceiver has none",
     FIELD_COLUMN(COLUMN_REAL, fill_length, CABLE, Cable, length), .largest_first = true},
    {"cable_temperature", "TEMP", "The module's temperature in degrees Celsius",
     COLUMN_REAL, fill_cable_temperature, .largest_first = true, .needs = NEEDS(CABLE)},
    {"temperature_limits", "TEMP LIMITS", "Its own alarm limits for that", LIMITS(temperature_low)},
    {"rx_power", "RX", "The light that the port's weakest lane receives, in dBm; -40 is none",
     COLUMN_REAL, fill_power, RX, .needs = NEEDS(CABLE)},
    {"rx_lanes", "RX LANES", "That for each of the port's lanes",
     COLUMN_TEXT, fill_lanes, RX, .needs = NEEDS(CABLE)},
    {"rx_limits", "RX LIMITS", "The module's own alarm limits for that", LIMITS(rx_power_low)},
    {"tx_power", "TX", "The light that the port's weakest lane sends, in dBm",
     COLUMN_REAL, fill_power, TX, .needs = NEEDS(CABLE)},
    {"tx_lanes", "TX LANES", "That for each of the port's lanes",
     COLUMN_TEXT, fill_lanes, TX, .needs = NEEDS(CABLE)},
    {"tx_limits", "TX LIMITS", "The module's own alarm limits for that", LIMITS(tx_power_low)},
    {"light_margin", "LIGHT MARGIN", "How far the light is within those limits, in dB",
     COLUMN_REAL, fill_light_margin, .needs = NEEDS(CABLE)},
    {0},
};
/* clang-format on */

static double amount_in(const Column *column, const Cell *cell)
{
    return column->type == COLUMN_REAL ? cell->real : (double)cell->number;
}

/* An end that could not be read may be the worse one. */
static void fill_worse_end(Cell *cell, const void *row, Subnet *subnet, int index)
{
    const Column *column = &port_physical_columns[index];
    const Port *ends[] = {row, ((const Port *)row)->peer ?: row};
    Cell near, far;

    column_fill(column, ends[0], subnet, &near);
    column_fill(column, ends[1], subnet, &far);

    double excess = amount_in(column, &far) - amount_in(column, &near);
    bool far_is_worse =
        !near.known || (far.known && (column->largest_first ? excess > 0 : excess < 0));
    if (cell_is_unread(&near) || cell_is_unread(&far))
        far_is_worse = !cell_is_unread(&near);
    else if (!far.known)
        far_is_worse = false;
    if (cell->value_only)
        memcpy(cell, far_is_worse ? &far : &near, offsetof(Cell, buffer));
    else
        column->fill(cell, ends[far_is_worse], subnet, column->which);
}

const Column *link_physical_columns(void)
{
    static Column columns[G_N_ELEMENTS(port_physical_columns)];

    for (int i = 0; port_physical_columns[i].name && !columns[i].name; i++) {
        columns[i] = port_physical_columns[i];
        if (column_aligns_right(&columns[i])) {
            columns[i].fill = fill_worse_end;
            columns[i].which = i;
            columns[i].prefetch = link_prefetch_records;
        }
    }
    return columns;
}

static bool may_have_cable(const Port *port)
{
    return node_is_present(port->node) && !link_leads_to_sharp(port);
}

/* A port without a link has a cable only if its module says so. */
static bool has_cable(const Port *port)
{
    const Cable *cable = port_cable(port);

    return may_have_cable(port) &&
           (port_is_up(port) || port->peer || (cable && cable->type != CABLE_UNPLUGGED));
}

static GPtrArray *collect_cable_ends(Subnet *subnet)
{
    return collect_ports_if(subnet, has_cable);
}

static GPtrArray *collect_cages(Subnet *subnet)
{
    return collect_ports_if(subnet, may_have_cable);
}

const Table cables_table = {
    .name = "cables",
    .help = "Each end of each cable, with or without a link",
    .columns = {port_columns, port_physical_columns, port_disabled_columns, port_counter_columns,
                port_summary_columns},
    .text_columns = "node,port,peer,peer_port,cable_type,cable_length,cable_part,cable_serial,"
                    "cable_temperature,rx_power,raw_ber,symbol_ber,down_reason",
    .data_columns = "node,node_guid,port,label,peer,peer_guid,peer_port,cable_type,cable_vendor,"
                    "cable_part,cable_serial,cable_length,cable_temperature,rx_power,tx_power,fec,"
                    "raw_ber,effective_ber,symbol_ber,down_reason",
    .collect = collect_cable_ends,
    .port = port_of_row,
    .needs = NEEDS(CABLE),
    .candidates = collect_cages,
};
