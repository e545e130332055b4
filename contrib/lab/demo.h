/* A cluster of about 200 hosts, with troubles to find. */
#pragma once

#include "contrib/lab/programs/lab.h"

void demo_set_up(LabOptions *options);
