/* The nodes and links that a store has of a subnet, and what they add to a new picture: a host that
 * died earlier is not an empty port. */
#pragma once

#include "backend/store/stored_node.h"

typedef struct {
    GHashTable *nodes;   /* of StoredNode, with only STATES; no dismissed ones */
    GHashTable *foreign; /* those of them that belong to another subnet, and are not missed here */
    uint32_t seen_at;    /* when somebody last looked; 0 if nobody has */
    int64_t name_map;    /* the checksum that the names were filed with */
    int64_t kept_since, last_change; /* of the store, when it was read */
} Remembered;

/* Never NULL: see database_check(). Takes over an `earlier` reading of the same store, if there is
 * one, and then reads only the nodes that have changed since. */
Remembered *remembered_read(Database *database, Remembered *earlier);
void remembered_free(Remembered *remembered);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Remembered, remembered_free)

/* Gives ports without a peer their stored one as former peer, adding it as gone if need be. A node
 * whose place another has taken is not missed. */
void remembered_restore(const Remembered *remembered, Fabric *fabric);

/* When somebody last looked at the subnet, and since when all of it has been read. Both are Unix
 * seconds, or 0 for never. */
uint32_t store_seen_at(Database *database);
uint32_t store_fresh_since(Database *database);
