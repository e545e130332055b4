#include "contrib/lab/hardware/port_info.h"

#include "contrib/lab/hardware/link.h"
#include "contrib/lab/hardware/network.h"

#include <string.h>

#define DEFAULT_PREFIX 0xfe80000000000000
#define MTU_4096 5
#define EIGHT_LANES 4

enum {
    HAS_TRAPS = 0x8,
    HAS_SL_MAPPING = 0x40,
    HAS_SYSTEM_GUID = 0x800,
    HAS_EXTENDED_SPEEDS = 0x4000,
    HAS_CAPABILITIES2 = 0x8000,
    HAS_CAPABILITY_NOTICE = 0x400000,
    HAS_CLIENT_REREGISTER = 0x2000000,
    HAS_OTHER_CHANGES_NOTICE = 0x4000000,
};
enum { HAS2_2X = 0x10, HAS2_HDR = 0x20, HAS2_NDR = 0x400, HAS2_XDR = 0x1800 };

/* How a field on the wire stands for speeds or widths. */
typedef struct {
    uint8_t rates[5]; /* by bit */
    unsigned all;     /* in a Set: enable all that are supported */
    unsigned none;    /* in a Set: enable none; 0 if that cannot be said */
} Mask;

static const Mask width_mask = {{WIDTH_1X, WIDTH_4X, WIDTH_8X, WIDTH_12X, WIDTH_2X}, 255};
static const Mask base_mask = {{SPEED_SDR, SPEED_DDR, SPEED_QDR}, 15};
static const Mask extended_mask = {{SPEED_FDR, SPEED_EDR, SPEED_HDR, SPEED_NDR}, 31, 30};
static const Mask extended2_mask = {{SPEED_XDR}, 7, 6}; /* by analogy: no source gives these */

static unsigned encode(const Mask *mask, unsigned set)
{
    unsigned value = 0;
    for (unsigned bit = 0; bit < sizeof mask->rates && mask->rates[bit]; bit++)
        if (set & RATE_BIT(mask->rates[bit]))
            value |= 1U << bit;
    return value;
}

static unsigned decode(const Mask *mask, unsigned value)
{
    unsigned set = 0;
    for (unsigned bit = 0; bit < sizeof mask->rates && mask->rates[bit]; bit++)
        if (value & 1U << bit)
            set |= RATE_BIT(mask->rates[bit]);
    return set;
}

/* The enabled set after a Set of one field. */
static unsigned enable(const Mask *mask, unsigned value, unsigned supported, unsigned enabled,
                       bool *valid)
{
    unsigned possible = encode(mask, supported), others = enabled & ~decode(mask, ~0U);
    if (!value)
        return enabled;
    if (value == mask->none)
        return others;
    if (value == mask->all || !(value & ~possible))
        return others | decode(mask, value & possible);
    *valid = false;
    return enabled;
}

void port_info_reset(LabPort *port)
{
    uint8_t *info = memset(port->info, 0, sizeof port->info);
    if (port == end_port(port))
        mad_set_field64(info, 0, IB_PORT_GID_PREFIX_F, DEFAULT_PREFIX);
    mad_set_field(info, 0, IB_PORT_LINK_DOWN_DEF_F, PHYS_POLLING);
    mad_set_field(info, 0, IB_PORT_NEIGHBOR_MTU_F, MTU_4096);
    mad_set_field(info, 0, IB_PORT_OPER_VLS_F, EIGHT_LANES);
    port->lease_ends = 0;
}

static const PortFacts *recorded(const LabPort *port)
{
    return &port->node->plan->ports[end_port(port)->number].facts;
}

uint16_t port_info_capabilities2(const LabPort *port)
{
    if (recorded(port)->capabilities)
        return recorded(port)->capabilities2;

    Speed best = port->node->best_speed;
    unsigned capabilities = (best >= SPEED_HDR ? HAS2_2X | HAS2_HDR : 0) |
                            (best >= SPEED_NDR ? HAS2_NDR : 0) | (best >= SPEED_XDR ? HAS2_XDR : 0);
    FOR_EACH_LAB_PORT(port->node, other)
        if (other->supported.widths & RATE_BIT(WIDTH_2X))
            return capabilities | HAS2_2X;
    return capabilities;
}

uint32_t port_info_capabilities(const LabPort *port)
{
    if (recorded(port)->capabilities)
        return (recorded(port)->capabilities & ~CAPABILITY_IS_SM) |
               (port->runs_sm ? CAPABILITY_IS_SM : 0);
    return HAS_TRAPS | HAS_SL_MAPPING | HAS_SYSTEM_GUID | HAS_CAPABILITY_NOTICE |
           HAS_OTHER_CHANGES_NOTICE | (is_switch(port->node) ? 0 : HAS_CLIENT_REREGISTER) |
           (port->runs_sm ? CAPABILITY_IS_SM : 0) |
           (port->node->best_speed >= SPEED_FDR ? HAS_EXTENDED_SPEEDS : 0) |
           (port_info_capabilities2(port) ? HAS_CAPABILITIES2 : 0);
}

uint64_t port_info_prefix(const LabPort *port)
{
    return mad_get_field64((void *)port->info, 0, IB_PORT_GID_PREFIX_F);
}

/* A Down port's fields mean nothing, but they look as if they did. */
static Speed reported_speed(const LabPort *port)
{
    return port->state == STATE_DOWN ? 1 + port->number % port->node->best_speed : port->speed;
}

static Width reported_width(const LabPort *port)
{
    return port->state != STATE_DOWN ? port->width : port->number % 2 ? WIDTH_4X : WIDTH_1X;
}

static void get_rates(const LabPort *port, uint8_t *data)
{
    unsigned speed = RATE_BIT(reported_speed(port)), width = RATE_BIT(reported_width(port));
    unsigned supported = port->supported.speeds, enabled = port->enabled.speeds;
    mad_set_field(data, 0, IB_PORT_LINK_WIDTH_SUPPORTED_F,
                  encode(&width_mask, port->supported.widths));
    mad_set_field(data, 0, IB_PORT_LINK_WIDTH_ENABLED_F, encode(&width_mask, port->enabled.widths));
    mad_set_field(data, 0, IB_PORT_LINK_WIDTH_ACTIVE_F, encode(&width_mask, width));

    /* Whatever is faster also reads as the speed below its own field. */
    mad_set_field(data, 0, IB_PORT_LINK_SPEED_SUPPORTED_F, encode(&base_mask, supported));
    mad_set_field(data, 0, IB_PORT_LINK_SPEED_ENABLED_F, encode(&base_mask, enabled));
    mad_set_field(data, 0, IB_PORT_LINK_SPEED_ACTIVE_F,
                  encode(&base_mask, MIN(speed, RATE_BIT(SPEED_QDR))));

    unsigned extended = encode(&extended_mask, supported);
    mad_set_field(data, 0, IB_PORT_LINK_SPEED_EXT_SUPPORTED_F, extended);
    mad_set_field(data, 0, IB_PORT_LINK_SPEED_EXT_ENABLED_F,
                  encode(&extended_mask, enabled)
                      ?: extended ? extended_mask.none
                                  : 0);
    mad_set_field(data, 0, IB_PORT_LINK_SPEED_EXT_ACTIVE_F,
                  encode(&extended_mask, MIN(speed, RATE_BIT(SPEED_NDR))));

    data[AT_EXTENDED2] = encode(&extended2_mask, speed) << 5 |
                         encode(&extended2_mask, supported) << 3 | encode(&extended2_mask, enabled);
}

void port_info_get(const LabPort *port, const LabPort *entry, uint8_t *data)
{
    memcpy(data, port->info, sizeof port->info);
    mad_set_field(data, 0, IB_PORT_LOCAL_PORT_F, entry->number);
    mad_set_field(data, 0, IB_PORT_STATE_F, port->state);
    mad_set_field(data, 0, IB_PORT_PHYS_STATE_F, port->phys);
    mad_set_field(data, 0, IB_PORT_VL_CAP_F, EIGHT_LANES);
    mad_set_field(data, 0, IB_PORT_VL_ARBITRATION_HIGH_CAP_F, 8);
    mad_set_field(data, 0, IB_PORT_VL_ARBITRATION_LOW_CAP_F, 8);
    mad_set_field(data, 0, IB_PORT_MTU_CAP_F, MTU_4096);
    get_rates(port, data);
    if (port != end_port(port))
        return;

    mad_set_field(data, 0, IB_PORT_LID_F, port->lid);
    mad_set_field(data, 0, IB_PORT_LMC_F, port->lmc);
    mad_set_field(data, 0, IB_PORT_SMLID_F, port->sm_lid);
    mad_set_field(data, 0, IB_PORT_CAPMASK_F, port_info_capabilities(port));
    mad_set_field(data, 0, IB_PORT_CAPMASK2_F, port_info_capabilities2(port));
    mad_set_field(data, 0, IB_PORT_GUID_CAP_F, 1);
    mad_set_field(data, 0, IB_PORT_RESP_TIME_VAL_F, 16);
}

static void store(LabPort *port, uint8_t *data, enum MAD_FIELDS field)
{
    mad_set_field(port->info, 0, field, mad_get_field(data, 0, field));
}

/* For a field in which 0 leaves the value as it is. */
static bool store_up_to(LabPort *port, uint8_t *data, enum MAD_FIELDS field, unsigned max)
{
    unsigned value = mad_get_field(data, 0, field);
    if (value && value <= max)
        store(port, data, field);
    return value <= max;
}

static bool set_lid(uint16_t *lid, unsigned value)
{
    bool valid = value && value <= MAX_UNICAST_LID;
    if (valid)
        *lid = value;
    return valid;
}

static bool set_addresses(LabPort *port, uint8_t *data)
{
    static const enum MAD_FIELDS stored[] = {
        IB_PORT_MKEY_LEASE_F,
        IB_PORT_MKEY_PROT_BITS_F,
        IB_PORT_SMSL_F,
        IB_PORT_SUBN_TIMEOUT_F,
    };
    for (unsigned i = 0; i < G_N_ELEMENTS(stored); i++)
        store(port, data, stored[i]);
    memcpy(port->info, data, 16); /* M_Key and the prefix */
    if (!mad_get_field(data, 0, IB_PORT_MKEY_VIOL_F))
        store(port, data, IB_PORT_MKEY_VIOL_F);

    bool valid = set_lid(&port->lid, mad_get_field(data, 0, IB_PORT_LID_F));
    if (valid)
        port->lmc = mad_get_field(data, 0, IB_PORT_LMC_F);
    return set_lid(&port->sm_lid, mad_get_field(data, 0, IB_PORT_SMLID_F)) && valid;
}

static bool set_link_settings(LabPort *port, uint8_t *data)
{
    static const enum MAD_FIELDS stored[] = {
        IB_PORT_VL_HIGH_LIMIT_F, IB_PORT_VL_STALL_COUNT_F, IB_PORT_HOQ_LIFE_F,
        IB_PORT_PART_EN_INB_F,   IB_PORT_PART_EN_OUTB_F,   IB_PORT_LOCAL_PHYS_ERR_F,
        IB_PORT_OVERRUN_ERR_F,
    };
    for (unsigned i = 0; i < G_N_ELEMENTS(stored); i++)
        store(port, data, stored[i]);
    bool valid = mad_get_field(data, 0, IB_PORT_NEIGHBOR_MTU_F) != 0;
    valid &= store_up_to(port, data, IB_PORT_NEIGHBOR_MTU_F, MTU_4096);
    valid &= store_up_to(port, data, IB_PORT_OPER_VLS_F, EIGHT_LANES);
    valid &= store_up_to(port, data, IB_PORT_LINK_DOWN_DEF_F, PHYS_POLLING);
    return valid;
}

static bool set_rates(LabPort *port, uint8_t *data, bool extended_speeds)
{
    bool valid = true;
    Rates supported = port->supported, *enabled = &port->enabled;
    enabled->widths = enable(&width_mask, mad_get_field(data, 0, IB_PORT_LINK_WIDTH_ENABLED_F),
                             supported.widths, enabled->widths, &valid);
    enabled->speeds = enable(&base_mask, mad_get_field(data, 0, IB_PORT_LINK_SPEED_ENABLED_F),
                             supported.speeds, enabled->speeds, &valid);
    if (extended_speeds) {
        enabled->speeds =
            enable(&extended_mask, mad_get_field(data, 0, IB_PORT_LINK_SPEED_EXT_ENABLED_F),
                   supported.speeds, enabled->speeds, &valid);
        enabled->speeds = enable(&extended2_mask, data[AT_EXTENDED2] & 7, supported.speeds,
                                 enabled->speeds, &valid);
    }
    return valid;
}

static bool set_state(LabPort *port, PortState state, PhysState phys)
{
    bool takes_down = phys || state == STATE_DOWN;
    if (phys > PHYS_DISABLED || state == STATE_INIT || state > STATE_ACTIVE)
        return false;
    if (takes_down && (state > STATE_DOWN || !port->number))
        return false;

    if (phys == PHYS_DISABLED)
        link_disable(port);
    else if (phys)
        link_enable(port);
    else if (state == STATE_DOWN)
        link_retrain(port);
    else if (state)
        return link_advance(port, state);
    return true;
}

bool port_info_set(LabPort *port, uint8_t *data, bool extended_speeds)
{
    bool valid = port != end_port(port) || set_addresses(port, data);
    valid &= set_link_settings(port, data);
    valid &= set_rates(port, data, extended_speeds);
    valid &= set_state(port, mad_get_field(data, 0, IB_PORT_STATE_F),
                       mad_get_field(data, 0, IB_PORT_PHYS_STATE_F));
    network_port_changed(port);
    return valid;
}

enum { AT_CHANGE_ENABLE = 3, AT_FDR10_SUPPORTED = 7, AT_FDR10_ENABLED = 11, AT_FDR10_ACTIVE = 15 };

void vendor_port_info_get(const LabPort *port, uint8_t *data)
{
    memset(data, 0, IB_SMP_DATA_SIZE);
    data[AT_FDR10_SUPPORTED] = port->supported.speeds >> SPEED_FDR10 & 1;
    data[AT_FDR10_ENABLED] = port->enabled.speeds >> SPEED_FDR10 & 1;
    data[AT_FDR10_ACTIVE] = reported_speed(port) == SPEED_FDR10;
}

bool vendor_port_info_set(LabPort *port, const uint8_t *data)
{
    unsigned wanted = data[AT_FDR10_ENABLED] & 1 ? RATE_BIT(SPEED_FDR10) : 0;
    if (!(data[AT_CHANGE_ENABLE] & 1))
        return true;
    if (wanted & ~port->supported.speeds)
        return false;
    port->enabled.speeds = (port->enabled.speeds & ~RATE_BIT(SPEED_FDR10)) | wanted;
    return true;
}
