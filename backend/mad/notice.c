#include "backend/mad/notice.h"

#include <infiniband/mad.h>
#include <string.h>

enum { NOTICE_ISSUER_GUID = 72, NOTICE_SIZE = 80 };

enum {
    INFORM_LID_BEGIN = 16,
    INFORM_GENERIC = 22,
    INFORM_SUBSCRIBE = 23,
    INFORM_TYPE = 24, /* and the trap number after it */
    INFORM_QP = 28,
    INFORM_RESPONSE_TIME = 31,
    INFORM_PRODUCER = 33,
    RECORD_INFORM_INFO = 24,
};

#define RESPONSE_TIME 18 /* 4.096 microseconds times 2 to this power: about a second */
#define COMPONENT_SUBSCRIBER_GID 1

static uint64_t big_endian(const uint8_t *bytes, unsigned size)
{
    uint64_t value = 0;

    while (size--)
        value = value << 8 | *bytes++;
    return value;
}

bool notice_decode_report(const MadPacket *packet, Notice *notice, uint64_t *id)
{
    uint8_t *mad = packet->mad, *data = mad + IB_SA_DATA_OFFS;

    if (packet->size < IB_SA_DATA_OFFS + NOTICE_SIZE ||
        mad_get_field(mad, 0, IB_MAD_MGMTCLASS_F) != IB_SA_CLASS ||
        mad_get_field(mad, 0, IB_MAD_METHOD_F) != IB_MAD_METHOD_REPORT ||
        mad_get_field(mad, 0, IB_MAD_ATTRID_F) != IB_SA_ATTR_NOTICE)
        return false;

    *id = mad_get_field64(mad, 0, IB_MAD_TRID_F);
    *notice = (Notice){
        .generic = mad_get_field(data, 0, IB_NOTICE_IS_GENERIC_F),
        .type = mad_get_field(data, 0, IB_NOTICE_TYPE_F),
        .number = mad_get_field(data, 0, IB_NOTICE_TRAP_NUMBER_F),
        .producer = mad_get_field(data, 0, IB_NOTICE_PRODUCER_F),
        .issuer_lid = mad_get_field(data, 0, IB_NOTICE_ISSUER_LID_F),
        .issuer_guid = big_endian(data + NOTICE_ISSUER_GUID, 8),
    };
    memcpy(notice->details, data + NOTICE_DETAILS, NOTICE_DETAILS_SIZE);
    return true;
}

uint64_t notice_number_at(const Notice *notice, unsigned offset, unsigned size)
{
    return big_endian(notice->details + offset, size);
}

/* The wildcards need neither the SA's key nor a shared partition, and still bring the security
 * traps. To cancel, every field must be as the SA has stored it, with the QP that we sent from. */
void inform_info_encode(uint8_t data[INFORM_INFO_SIZE], bool generic, bool subscribe)
{
    memset(data, 0, INFORM_INFO_SIZE);
    memset(data + INFORM_LID_BEGIN, 0xff, 2);
    data[INFORM_GENERIC] = generic;
    data[INFORM_SUBSCRIBE] = subscribe;
    memset(data + INFORM_TYPE, 0xff, 4);
    data[INFORM_QP + 2] = 1;
    data[INFORM_RESPONSE_TIME] = RESPONSE_TIME;
    memset(data + INFORM_PRODUCER, 0xff, 3);
}

uint64_t inform_record_query(uint8_t gid[16], const LocalPort *port)
{
    const uint64_t halves[] = {GUINT64_TO_BE(port->subnet_prefix), GUINT64_TO_BE(port->guid)};

    memcpy(gid, halves, sizeof halves);
    return COMPONENT_SUBSCRIBER_GID;
}

bool inform_record_is_ours(const uint8_t *record, size_t size)
{
    const uint8_t *info = record + RECORD_INFORM_INFO;

    return size >= RECORD_INFORM_INFO + INFORM_INFO_SIZE && info[INFORM_GENERIC] &&
           big_endian(info + INFORM_TYPE, 4) == UINT32_MAX;
}
