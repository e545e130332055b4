/* Reads afresh a few links of a picture that came from the store, and says whether it holds. */
#pragma once

#include "backend/jobs/engine.h"

/* `ports` is an array of PortId, in which a port 0 stands for its switch without the links. The
 * nodes at both ends must give their GUIDs and names, and the links must be just as remembered.
 * An adapter's port 0 means that the adapter must still be gone. */
void part_check(Engine *engine, const GArray *ports, void (*done)(bool matches, void *data),
                void *data);
