/* What a node says of itself: its subnet manager, firmware, serial number, sensors and fans. */
#include "backend/mad/decoders.h"

#include <infiniband/mad.h>
#include <math.h>

#define CAPABILITIES_OFFSET 0x80
#define HAS_REGISTERS_BIT 20
#define LAST_BOARD_SENSOR 62

void sm_info_decode(uint8_t *data, Port *port)
{
    port->facts.sm_state =
        data ? SM_NOT_ACTIVE + (mad_get_field(data, 0, IB_SMINFO_STATE_F) & 3) : SM_SILENT;
}

void switch_info_decode(uint8_t *data, Port *port)
{
    if (data)
        port->node->facts.port0 =
            mad_get_field(data, 0, IB_SW_ENHANCED_PORT0_F) ? PORT0_ENHANCED : PORT0_BASE;
}

bool firmware_decode(Answer *answer, Firmware *firmware)
{
    const uint8_t *data = answer->data;
    bool is_extended = bits_at(data, 0x44, 31, 0);
    uint32_t major = is_extended ? bits_at(data, 0x44, 31, 0) : bits_at(data, 0x20, 23, 16);
    uint32_t minor = is_extended ? bits_at(data, 0x48, 31, 0) : bits_at(data, 0x20, 15, 8);
    uint32_t patch = is_extended ? bits_at(data, 0x4c, 31, 0) : bits_at(data, 0x20, 7, 0);

    if (major && (major | minor | patch) <= UINT16_MAX)
        g_snprintf(firmware->version, sizeof firmware->version, "%u.%u.%04u", major, minor, patch);
    record_set_text(firmware->psid, data + 0x30, 16);
    /* All ones, as from a register that is not there, advertises nothing. */
    if (major == UINT32_MAX)
        return false;
    firmware->uptime = bits_at(data, 0x1c, 31, 0);
    firmware->has_registers =
        bits_at(data, CAPABILITIES_OFFSET, HAS_REGISTERS_BIT, HAS_REGISTERS_BIT);
    return true;
}

bool product_decode(Answer *answer, Product *product)
{
    record_set_text(product->serial, answer->data, 24);
    record_set_text(product->part, answer->data + 0x20, 20);
    return *product->serial || *product->part;
}

/* A sensor that is not fitted reads 0. */
static float sensor_degrees(const uint8_t *data, unsigned offset)
{
    float degrees = (float)(int16_t)bits_at(data, offset, 15, 0) / 8;

    return degrees > 0 && degrees < 200 ? degrees : NAN;
}

/* A sensor without a limit ranks behind all that have one. */
static float margin(float degrees, float limit)
{
    return (isnan(limit) ? 1000 : limit) - degrees;
}

/* The chip's sensor; then, of a switch, the map of sensors and each one on the board. */
bool temperatures_decode(Answer *answer, Temperatures *temperatures)
{
    const uint8_t *data = answer->data;

    if (!answer->step) {
        temperatures->chip = sensor_degrees(data, 0x04);
        temperatures->chip_limit = sensor_degrees(data, 0x0c);
        if (node_is_switch(answer->port->node))
            answer->next = (Get)REGISTER(MTCAP, 0, 0);
        return !isnan(temperatures->chip);
    }
    if (data && answer->get.id == MTCAP) {
        answer->note = long_at(data, 0x08) & ((UINT64_C(2) << LAST_BOARD_SENSOR) - 2);
    } else if (data && !isnan(sensor_degrees(data, 0x04))) {
        float degrees = sensor_degrees(data, 0x04), limit = sensor_degrees(data, 0x0c);

        if (!(margin(degrees, limit) >= margin(temperatures->board, temperatures->board_limit))) {
            temperatures->board = degrees;
            temperatures->board_limit = limit;
        }
    }
    if (answer->note)
        answer->next = (Get)REGISTER(MTMP, __builtin_ctzll(answer->note), 0);
    answer->note &= answer->note - 1;
    return true;
}

/* Which there are, which are out of range, then the speed of each. */
bool fans_decode(Answer *answer, Fans *fans)
{
    const uint8_t *data = answer->data;

    if (!answer->step) {
        answer->note = fans->present = bits_at(data, 0x04, 31, 16);
        answer->next = (Get)REGISTER(FORE, 0, 0);
        return fans->present && fans->present != UINT16_MAX;
    }
    if (data && answer->get.id == FORE) {
        fans->too_slow = bits_at(data, 0x00, 31, 16) & fans->present;
        fans->too_fast = bits_at(data, 0x04, 31, 16) & fans->present;
        fans->knows_faults = !(fans->too_slow & fans->too_fast);
        if (!fans->knows_faults)
            fans->too_slow = fans->too_fast = 0;
    } else if (data && bits_at(data, 0x04, 15, 0) != UINT16_MAX) {
        fans->slowest_rpm = fminf(fans->slowest_rpm, (float)bits_at(data, 0x04, 15, 0));
    }
    if (answer->note)
        answer->next = (Get)REGISTER(MFSM, (uint32_t)__builtin_ctzll(answer->note) << 24, 0);
    answer->note &= answer->note - 1;
    return true;
}
