/* The performance management agent in each node's firmware. */
#pragma once

#include "contrib/lab/hardware/network.h"

/* Whether the packet is addressed to where the node's agent redirects. */
bool pma_is_redirected_to(const LabNode *node, const Packet *packet);

/* `mad` is a copy of the request, and gets the reply's data. Returns the reply's status. */
int pma_handle(LabPort *entry, const Packet *request, uint8_t *mad);
