/* The lab's subnet managers: unmodified OpenSM, each on a machine of its own. */
#pragma once

#include "contrib/lab/programs/lab.h"

/* The program's path; NULL with an error that says how to get it. */
char *opensm_find(GError **error);

/* `options` are further lines for its configuration, or NULL. Unless it fails at once, `ready` is
 * called when the subnet is up or this manager stands by. */
bool opensm_start(LabPort *port, char **options, Outcome *ready, void *data, GError **error);

/* Kills the manager on that node, or with NULL all of them. Returns how many. */
unsigned opensm_stop(const LabNode *node);

/* Has the master sweep the whole subnet, and calls `done` when that is up. */
bool opensm_sweep(Outcome *done, void *data, GError **error);

/* Where a manager is started again. */
LabPort *opensm_home(void);
void opensm_set_home(LabPort *port);
