/* What links are ranked by. Every figure is NAN while it is unknown. */
#pragma once

#include "backend/fabric/counters.h"

typedef enum {
    MEASURE_THROUGHPUT, /* bytes a second in the busier direction */
    MEASURE_LOAD,       /* the same as a share of the link's capacity, from 0 to 1 */
    MEASURE_CONGESTION, /* XmitWait ticks a second; how long a tick is depends on the hardware */
    MEASURE_ERRORS,     /* errors a second, of the kinds that can make a problem */
} Measure;

/* The higher figure of the link's two ends; for errors, their sum. */
double link_traffic(const Port *port, Measure measure);

/* Whether some errors go uncounted, so that their rate is a lower bound. */
bool link_error_rate_is_partial(const Port *port);

/* Those errors as a total at both ends; false if neither has counters. */
bool link_error_total(const Port *port, uint64_t *total);

/* The share of the link's capacity that leaves by this port. */
double port_xmit_load(const Port *port);

/* "1.2G", "340k", "0.5": at most five characters, by value. */
typedef struct {
    char text[16];
} Amount;
Amount amount_of(double value);
