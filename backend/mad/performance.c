#include "backend/mad/performance.h"

#include <infiniband/mad.h>

#define CAPABILITY_EXTENDED 0x200
#define CAPABILITY_EXTENDED_NO_CAST 0x400
#define CAPABILITY_XMIT_WAIT 0x1000
#define CAPABILITY2_WIDE_ERRORS 0x2

static const struct {
    enum MAD_FIELDS basic, extended;
} fields[COUNTER_COUNT] = {
    {IB_PC_ERR_SYM_F, IB_PC_EXT_ERR_SYM_F},
    {IB_PC_LINK_RECOVERS_F, IB_PC_EXT_LINK_RECOVERS_F},
    {IB_PC_LINK_DOWNED_F, IB_PC_EXT_LINK_DOWNED_F},
    {IB_PC_ERR_RCV_F, IB_PC_EXT_ERR_RCV_F},
    {IB_PC_ERR_PHYSRCV_F, IB_PC_EXT_ERR_PHYSRCV_F},
    {IB_PC_ERR_SWITCH_REL_F, IB_PC_EXT_ERR_SWITCH_REL_F},
    {IB_PC_XMT_DISCARDS_F, IB_PC_EXT_XMT_DISCARDS_F},
    {IB_PC_ERR_XMTCONSTR_F, IB_PC_EXT_ERR_XMTCONSTR_F},
    {IB_PC_ERR_RCVCONSTR_F, IB_PC_EXT_ERR_RCVCONSTR_F},
    {IB_PC_ERR_LOCALINTEG_F, IB_PC_EXT_ERR_LOCALINTEG_F},
    {IB_PC_ERR_EXCESS_OVR_F, IB_PC_EXT_ERR_EXCESS_OVR_F},
    {IB_PC_VL15_DROPPED_F, IB_PC_EXT_VL15_DROPPED_F},
    {IB_PC_XMT_WAIT_F, IB_PC_EXT_XMT_WAIT_F},
    {IB_PC_XMT_BYTES_F, IB_PC_EXT_XMT_BYTES_F},
    {IB_PC_RCV_BYTES_F, IB_PC_EXT_RCV_BYTES_F},
    {IB_PC_XMT_PKTS_F, IB_PC_EXT_XMT_PKTS_F},
    {IB_PC_RCV_PKTS_F, IB_PC_EXT_RCV_PKTS_F},
};

CounterFeatures class_port_info_decode(uint8_t *data)
{
    unsigned mask = mad_get_field(data, 0, IB_CPI_CAPMASK_F);
    unsigned features = mask & CAPABILITY_XMIT_WAIT ? HAS_XMIT_WAIT : 0;

    if (!(mask & (CAPABILITY_EXTENDED | CAPABILITY_EXTENDED_NO_CAST)))
        return features;
    if (mask & CAPABILITY_EXTENDED)
        features |= HAS_CAST_COUNTERS;
    if (mad_get_field(data, 0, IB_CPI_CAPMASK2_F) & CAPABILITY2_WIDE_ERRORS)
        features |= HAS_WIDE_ERRORS;
    return features | HAS_WIDE_TRAFFIC;
}

bool redirection_decode(uint8_t *data, MadAddress *address)
{
    uint32_t qkey = mad_get_field(data, 0, IB_CPI_REDIRECT_QKEY_F);

    *address = (MadAddress){
        .lid = mad_get_field(data, 0, IB_CPI_REDIRECT_LID_F),
        .sl = mad_get_field(data, 0, IB_CPI_REDIRECT_SL_F),
        .pkey = mad_get_field(data, 0, IB_CPI_REDIRECT_PKEY_F),
        .qp = mad_get_field(data, 0, IB_CPI_REDIRECT_QP_F),
    };
    return address->lid && address->lid <= MAX_UNICAST_LID &&
           (!qkey || qkey == IB_DEFAULT_QP1_QKEY);
}

static bool is_traffic(Counter counter)
{
    return counter >= COUNTER_XMIT_BYTES;
}

static bool is_wide(Counter counter, CounterFeatures features)
{
    return features & (is_traffic(counter) ? HAS_WIDE_TRAFFIC : HAS_WIDE_ERRORS);
}

static void store(Reading *reading, Counter counter, CounterFeatures features, uint64_t value,
                  bool is_extended)
{
    if (counter != COUNTER_XMIT_WAIT || features & HAS_XMIT_WAIT)
        reading_set(reading, counter, value, is_extended);
}

/* ConnectX-7 leaves some 64-bit error counters at 0, so the larger of the two forms counts. */
void port_counters_decode(uint8_t *data, CounterFeatures features, Reading *reading)
{
    for (Counter counter = 0; counter < COUNTER_COUNT; counter++) {
        uint64_t value = mad_get_field(data, 0, fields[counter].basic);
        bool has_wide = reading->known & COUNTER_BIT(counter);

        if (is_traffic(counter) && is_wide(counter, features))
            continue;
        if (is_wide(counter, features) && (!has_wide || value != reading->values[counter]))
            reading->forms_differ |= COUNTER_BIT(counter);
        if (!has_wide || value > reading->values[counter])
            store(reading, counter, features, value, false);
    }
}

void extended_counters_decode(uint8_t *data, CounterFeatures features, Reading *reading)
{
    for (Counter counter = 0; counter < COUNTER_COUNT; counter++) {
        if (!is_wide(counter, features))
            continue;

        /* Real adapters have given 2^64 - 40 errors. The basic counter says how many at least. */
        uint64_t value = mad_get_field64(data, 0, fields[counter].extended);
        if (value > INT64_MAX && !is_traffic(counter))
            reading->saturated |= COUNTER_BIT(counter);
        else
            store(reading, counter, features, value, true);
    }
}

void counters_encode(uint8_t *data, unsigned port, bool extended, CounterFeatures features,
                     bool clear)
{
    unsigned xmit_wait = !!(features & HAS_XMIT_WAIT);

    mad_set_field(data, 0, IB_PC_PORT_SELECT_F, port);
    if (clear && !extended) {
        mad_set_field(data, 0, IB_PC_COUNTER_SELECT_F, 0xffff);
        mad_set_field(data, 0, IB_PC_COUNTER_SELECT2_F, xmit_wait);
    } else if (clear) {
        mad_set_field(data, 0, IB_PC_EXT_COUNTER_SELECT_F,
                      features & HAS_CAST_COUNTERS ? 0xff : 0x0f);
        if (features & HAS_WIDE_ERRORS)
            mad_set_field(data, 0, IB_PC_EXT_COUNTER_SELECT2_F, 0xfff | xmit_wait << 12);
    }
}
