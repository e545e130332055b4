/* How the process uses its memory. */
#pragma once

#include "backend/fabric/fabric.h"

/* For a run that stays. What a past picture or a large reading took and has freed goes back to the
 * system: now, and every few seconds from now on. */
void heap_trim(void);
void heap_keep_trimming(void);

/* The rest is for a run that answers one question and ends. On a large fabric, a quarter of its
 * time would go to page faults, misses in the processor's page cache, and freeing. Under
 * AddressSanitizer these do nothing, so that leaks still show. */

/* Makes what is allocated next lie on huge pages, if the kernel has them. None is given back. */
void heap_use_huge_pages(void);

/* Makes fabric_free() leave the nodes to the end of the process. */
void heap_abandon_nodes(Fabric *fabric);
