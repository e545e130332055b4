/* A cluster of about 200 hosts, with troubles to find. */
#pragma once

#include "contrib/lab/programs/lab.h"

#define DEMO_FLAPPING "flap leaf04 12 down=2000 up=6000"

/* With a night, the flapping starts only after it. True if there is to be a night, which needs
 * OpenSM. */
bool demo_set_up(LabOptions *options, bool with_night);
