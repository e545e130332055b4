/* Counts what programs other than the subnet managers send. */
#pragma once

#include <glib.h>
#include <stdint.h>

/* The kernel's retries count too. */
void tally_mad(const uint8_t *mad);
void tally_in_flight(const uint8_t *mad, int change);

/* A line "CLASS METHOD ATTRIBUTE COUNT" for each kind of MAD, lines "peak WHAT COUNT", and
 * "distinct responses COUNT", in which the answers to a Report and its repeats count once. */
void tally_print(GString *output);
void tally_reset(void);
