/* Between the performance management attributes and counter readings. */
#pragma once

#include "backend/fabric/counters.h"
#include "backend/mad/device.h"

#define COUNTERS_SIZE 192
#define STATUS_REDIRECT 0x0002

/* What a node's counter agent has beyond the basic counters. */
typedef enum {
    HAS_XMIT_WAIT = 1,
    HAS_WIDE_TRAFFIC = 2,
    HAS_CAST_COUNTERS = 4, /* unicast and multicast, which are reset but not shown */
    HAS_WIDE_ERRORS = 8,
} CounterFeatures;

CounterFeatures class_port_info_decode(uint8_t *data);

/* False for a redirection by GID or to another Q_Key, which we cannot follow. */
bool redirection_decode(uint8_t *data, MadAddress *address);

/* Add to the reading those counters for which this attribute is the best source. The extended
 * one goes first. */
void extended_counters_decode(uint8_t *data, CounterFeatures features, Reading *reading);
void port_counters_decode(uint8_t *data, CounterFeatures features, Reading *reading);

/* Either attribute for one port, in zeroed `data`; with `clear`, to reset all its counters. */
void counters_encode(uint8_t *data, unsigned port, bool extended, CounterFeatures features,
                     bool clear);
