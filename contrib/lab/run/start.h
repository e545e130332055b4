/* Bringing a lab up: its folder, then its fabric, its socket and its subnet manager. */
#pragma once

#include "contrib/lab/programs/lab.h"

/* Makes the lab's folder, and proves that the preloaded library works. */
bool start_folder(const LabOptions *options, GError **error);

/* Builds the fabric and starts the subnet manager. Unless it fails at once, `ready` is called when
 * the subnet is up. */
bool start_fabric(Outcome *ready, GError **error);
