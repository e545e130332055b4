/* The traps that nodes send to their subnet manager. */
#pragma once

#include "contrib/lab/hardware/network.h"

#define NOTICE_DETAILS_AT 10
#define NOTICE_DETAILS_SIZE 54

typedef enum { NOTICE_FATAL, NOTICE_URGENT, NOTICE_SECURITY, NOTICE_SM, NOTICE_INFO } NoticeType;

/* Writes the first 64 bytes of a generic notice, with those details that the port and the trap's
 * number imply. */
void traps_fill_notice(uint8_t *notice, const LabPort *port, unsigned number);

/* Sends it once. */
void traps_send(LabPort *port, const uint8_t *notice);

/* These are sent again until the subnet manager represses them. */
void traps_link_change(LabNode *node);
void traps_local_change(LabPort *port, bool description);
void traps_repress(const uint8_t *mad);

void traps_bad_m_key(LabPort *port, const Packet *request);
