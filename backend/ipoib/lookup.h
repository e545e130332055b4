/* neighbour_find() on a thread of its own, for a caller that must not wait. */
#pragma once

#include "backend/ipoib/neighbour.h"

typedef struct Lookup Lookup;

Lookup *lookup_start(const char *name);
bool lookup_is_done(const Lookup *lookup);

/* Once it is done. The neighbour lasts as long as the lookup. */
const Neighbour *lookup_result(const Lookup *lookup, GError **error);

/* Never waits: a thread that still runs ends by itself. */
void lookup_free(Lookup *lookup);
