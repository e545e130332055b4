/* A request as the 256 bytes that are sent, and the reply that comes back for it. */
#pragma once

#include "backend/mad/scheduler.h"

void packet_encode(const MadRequest *request, uint32_t transaction_id, uint8_t mad[IB_MAD_SIZE]);

/* The half of the ID that is ours: the kernel overwrites the other. */
uint32_t packet_transaction_id(const MadPacket *packet);

bool packet_is_response(const MadPacket *packet);

/* False if the packet is cut short or answers another question than `reply->request`. */
bool packet_decode(const MadPacket *packet, MadReply *reply);
