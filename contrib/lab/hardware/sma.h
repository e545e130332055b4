/* The subnet management agent in each node's firmware. */
#pragma once

#include "contrib/lab/hardware/network.h"

/* `mad` is a copy of the request, and gets the reply's data. Returns the reply's status. */
int sma_handle(LabPort *entry, const Packet *request, uint8_t *mad);
