/* The processes of a run. The one that the user started only waits. Its child, the keeper, is the
 * lab, and the parent of the command and of OpenSM. Whichever outlives the other cleans up. */
#pragma once

#include "contrib/lab/programs/lab.h"

/* Returns the exit status: the command's, or an ErrorCode if it could not be started. */
int session_run(const LabOptions *options, char **command);

/* Prints the error, and returns the exit status that it calls for. */
int session_complain(const GError *error);
