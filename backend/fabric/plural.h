#pragma once

#include <stdint.h>

/* For "%u port%s": the ending, unless there is just one. */
static inline const char *plural(uint64_t count, const char *ending)
{
    return count == 1 ? "" : ending;
}
