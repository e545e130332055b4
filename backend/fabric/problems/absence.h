/* A finding can be absent because it is mended, or because its check can say nothing just now. */
#pragma once

#include "backend/fabric/problems/diagnosis.h"

/* Whether the absence of this kind at the port shows that it is mended. Port 0 stands for the whole
 * node. Counters and expected cabling are for the caller to consider. */
bool absence_shows_repair(const Problems *problems, const Fabric *fabric, ProblemKind kind,
                          const Port *port);
