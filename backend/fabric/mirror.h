/* Carries what was touched in one fabric over to a copy of it on another thread. */
#pragma once

#include "backend/fabric/fabric.h"

typedef struct Changes Changes;

/* From now on the fabric remembers what is touched. */
void changes_track(Fabric *fabric);

/* All that was touched since the last call, and the status. It shares nothing with the fabric. */
Changes *changes_collect(Fabric *fabric);

/* Frees them too. */
void changes_apply(Fabric *copy, Changes *changes);
