/* Turns what a Get returned into the payload of a Set that changes only what is asked for. */
#pragma once

#include "backend/fabric/change/plan.h"

void port_info_edit(uint8_t *data, const Port *port, const PortEdit *edit);

/* For Mellanox's extended port info. */
void vendor_port_info_edit(uint8_t *data, const PortEdit *edit);

/* Whether an end port's PortInfo, read with `key`, shows that the port has another M_Key. */
bool port_info_has_other_key(uint8_t *data, uint64_t key);
