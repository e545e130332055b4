#include "contrib/lab/hardware/traps.h"

#include "contrib/lab/hardware/port_info.h"

#include <string.h>

/* Changes that come together make one trap. */
#define GATHERING_TIME MILLISECOND
#define REPEAT_TIME SECOND

typedef struct {
    /* The halves of its TID: the low one stands for the port and the kind of trap. */
    uint32_t source, occasion;
    LabPort *port;
    unsigned number;
    bool description_changed;
    Timer timer;
} Repeating;

static GHashTable *repeating; /* by source */

static NoticeType notice_type(unsigned number)
{
    if (number >= 256)
        return NOTICE_SECURITY;
    return number >= 144 ? NOTICE_INFO : number >= 128 ? NOTICE_URGENT : NOTICE_SM;
}

void traps_fill_notice(uint8_t *notice, const LabPort *port, unsigned number)
{
    uint8_t *details = notice + NOTICE_DETAILS_AT;
    memset(notice, 0, IB_SMP_DATA_SIZE);
    notice[0] = 0x80 | notice_type(number);
    wire_put(notice + 1, 3, number < 128 ? 4 /* a class manager */ : port->node->type);
    wire_put(notice + 4, 2, number);
    wire_put(notice + 6, 2, port->lid);

    if (number < 128) {
        wire_put(details + 6, 8, port_info_prefix(port));
        wire_put(details + 14, 8, port->guid);
    } else {
        wire_put(details + (number == 128 ? 0 : 2), 2, port->lid);
    }
    if (number == 144) {
        wire_put(details + 6, 4, port_info_capabilities(port));
        wire_put(details + 12, 2, port_info_capabilities2(port));
    }
    if (number == 145)
        wire_put(details + 6, 8, port->node->system_guid);
}

static bool may_send(const LabPort *port)
{
    return port->sm_lid && !port->node->traps_off && !port->node->off && !port->node->hung;
}

static void send_trap(LabPort *port, const uint8_t *notice, uint64_t tid)
{
    uint8_t mad[IB_MAD_SIZE] = {1, IB_SMI_CLASS, 1, IB_MAD_METHOD_TRAP};
    wire_put(mad + AT_TID, 8, tid);
    wire_put(mad + AT_ATTRIBUTE, 2, NOTICE);
    memcpy(mad + AT_DATA, notice, IB_SMP_DATA_SIZE);
    Packet packet = {.source_lid = port->lid, .lid = port->sm_lid, .size = sizeof mad, .mad = mad};
    network_send(port, &packet);
}

void traps_send(LabPort *port, const uint8_t *notice)
{
    static uint32_t tid;
    if (may_send(port))
        send_trap(port, notice, ++tid);
}

static void stop_repeating(void *data)
{
    Repeating *trap = data;
    timer_stop(&trap->timer);
    g_free(trap);
}

static void repeat(void *data)
{
    Repeating *trap = data;
    if (!may_send(trap->port)) {
        g_hash_table_remove(repeating, &trap->source);
        return;
    }
    uint8_t notice[IB_SMP_DATA_SIZE];
    traps_fill_notice(notice, trap->port, trap->number);
    if (trap->description_changed)
        notice[NOTICE_DETAILS_AT + 5] = notice[NOTICE_DETAILS_AT + 11] = 1;
    timer_start(&trap->timer, REPEAT_TIME, repeat, trap);
    send_trap(trap->port, notice, (uint64_t)trap->occasion << 32 | trap->source);
}

static void start_repeating(LabPort *port, unsigned number, bool description_changed)
{
    static uint32_t occasion;
    if (!may_send(port))
        return;
    if (!repeating)
        repeating = g_hash_table_new_full(g_int_hash, g_int_equal, NULL, stop_repeating);

    uint32_t source = port->node->plan->index << 10 | port->number << 2 | (number == 128) << 1 |
                      description_changed;
    Repeating *trap = g_new(Repeating, 1);
    occasion = occasion % (TID_OF_PROGRAM - 1) + 1;
    *trap = (Repeating){source, occasion, port, number, description_changed};
    g_hash_table_replace(repeating, &trap->source, trap);
    timer_start(&trap->timer, GATHERING_TIME, repeat, trap);
}

void traps_link_change(LabNode *node)
{
    start_repeating(node->ports, 128, false);
}

void traps_local_change(LabPort *port, bool description)
{
    start_repeating(port, 144, description);
}

void traps_repress(const uint8_t *mad)
{
    uint32_t source = wire_get(mad + AT_TID_LOW, 4);
    const Repeating *trap = repeating ? g_hash_table_lookup(repeating, &source) : NULL;
    if (trap && trap->occasion == wire_get(mad + AT_TID, 4))
        g_hash_table_remove(repeating, &source);
}

void traps_bad_m_key(LabPort *port, const Packet *request)
{
    const uint8_t *mad = request->mad;
    uint8_t notice[IB_SMP_DATA_SIZE], *details = notice + NOTICE_DETAILS_AT;
    traps_fill_notice(notice, port, 256);
    wire_put(details + 2, 2, request->source_lid);
    details[6] = mad[AT_METHOD];
    memcpy(details + 8, mad + AT_ATTRIBUTE, 2);
    memcpy(details + 10, mad + AT_MODIFIER, 4);
    memcpy(details + 14, mad + AT_M_KEY, 8);
    if (mad[AT_CLASS] == IB_SMI_DIRECT_CLASS) {
        unsigned room = NOTICE_DETAILS_SIZE - 24, hops = mad[AT_HOP_COUNT];
        memcpy(details + 4, mad + AT_DR_SLID, 2);
        details[23] = 0x80 | (hops >= room ? 0x40 | (room - 1) : hops);
        memcpy(details + 24, mad + AT_RETURN_PATH, room);
    }
    traps_send(port, notice);
}
