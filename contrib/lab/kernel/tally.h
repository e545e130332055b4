/* Counts what programs other than the subnet managers send. */
#pragma once

#include <glib.h>
#include <stdint.h>

/* The kernel's retries count too. */
void tally_mad(const uint8_t *mad);
void tally_in_flight(const uint8_t *mad, int change);

/* A line "CLASS METHOD ATTRIBUTE COUNT" for each kind of MAD, and lines "peak WHAT COUNT". */
void tally_print(GString *output);
void tally_reset(void);
