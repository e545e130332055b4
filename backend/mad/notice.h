/* Notices, and the subscription that brings them. libibmad has no fields for most of this. */
#pragma once

#include "backend/mad/device.h"

#define NOTICE_DETAILS 10 /* their offset */
#define NOTICE_DETAILS_SIZE 54
#define INFORM_INFO_SIZE 36
#define ATTRIBUTE_INFORM_INFO_RECORD 0xf3

typedef struct {
    bool generic;
    uint8_t type;      /* fatal, urgent, security, SM, info */
    uint16_t number;   /* the trap's; of a vendor's notice, the device's */
    uint32_t producer; /* the node type, or the vendor */
    uint16_t issuer_lid;
    uint64_t issuer_guid; /* its port's; 0 if the SM left it out */
    uint8_t details[NOTICE_DETAILS_SIZE];
} Notice;

/* False unless the packet is a Report of a notice. Repeats of a Report have one `id`. */
bool notice_decode_report(const MadPacket *packet, Notice *notice, uint64_t *id);

/* The big-endian number at this offset in the details. */
uint64_t notice_number_at(const Notice *notice, unsigned offset, unsigned size);

/* For all generic notices, or all vendors'. */
void inform_info_encode(uint8_t data[INFORM_INFO_SIZE], bool generic, bool subscribe);

/* Asks for the records of this port's subscriptions; returns the component mask. */
uint64_t inform_record_query(uint8_t gid[16], const LocalPort *port);
bool inform_record_is_ours(const uint8_t *record, size_t size);
