/* Carries what was touched in one fabric over to a copy of it on another thread. */
#pragma once

#include "backend/fabric/fabric.h"

typedef struct MirrorUpdate MirrorUpdate;

/* From now on the fabric remembers what is touched. */
void mirror_track(Fabric *fabric);

/* All that was touched since the last call, and the status. It shares nothing with the fabric. */
MirrorUpdate *mirror_collect(Fabric *fabric);

/* Frees them too. */
void mirror_apply(Fabric *copy, MirrorUpdate *changes);
