/* Link speeds and widths. Both enums run from worst to best; a set holds bit 1 << value. */
#pragma once

#include <stdint.h>

typedef enum {
    SPEED_UNKNOWN,
    SPEED_SDR,
    SPEED_DDR,
    SPEED_QDR,
    SPEED_FDR10,
    SPEED_FDR,
    SPEED_EDR,
    SPEED_HDR,
    SPEED_NDR,
    SPEED_XDR,
} Speed;

typedef enum { WIDTH_UNKNOWN, WIDTH_1X, WIDTH_2X, WIDTH_4X, WIDTH_8X, WIDTH_12X } Width;

#define RATE_BIT(value) (1U << (value))

/* "FDR10", "4x"; NULL when unknown. */
const char *speed_name(Speed speed);
const char *width_name(Width width);

/* In any letter case; unknown when the text names none. */
Speed speed_from_name(const char *name);
Width width_from_name(const char *name);

/* The best speed or width in a set; unknown for the empty set. */
unsigned rate_best(unsigned set);

/* Data bits a second in one direction; 0 when either is unknown. */
double rate_bits_per_second(Width width, Speed speed);
