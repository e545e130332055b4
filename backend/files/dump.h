/* Saved fabrics in ibnetdiscover's text formats. */
#pragma once

#include "backend/fabric/fabric.h"

/* Reads ibnetdiscover's plain, -f, -g and -p output and ibdiagnet's dialect; "-" is standard input.
 * `name_map` may be NULL. Errors are ERROR_INPUT and name the file and line.
 *
 * The fabric holds only what the dump records. A cabled port is PHYS_LINK_UP in STATE_UNKNOWN, any
 * other port wholly unknown, and no port has sets of supported speeds or widths. A -p dump has no
 * origin, vendors or devices, and its nodes go by a port's GUID. */
Fabric *dump_read(const char *path, GHashTable *name_map, GError **error);

/* The present nodes and their links, in ibnetdiscover's plain format. */
GString *dump_format(const Fabric *fabric);
