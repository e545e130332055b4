/* Finding the nodes and ports that a user names. */
#pragma once

#include "backend/fabric/fabric.h"

typedef struct {
    GPtrArray *nodes; /* Node, by name */
    GPtrArray *ports; /* Port: those named; of a whole node, every port that is known */
    bool whole_nodes; /* some node was named without ports */
} Found;

/* `node` is a name, its short form, HOST/ADAPTER, a LID, a node or port GUID or dr:0,1,4; never a
 * substring. A host or chassis gives all its members, and the LID or GUID of an adapter's port
 * gives that port. Gone nodes are found too, unless a present one has taken their place.
 * `ports` is like "1-4,7,1/19/1", or NULL. Fails with ERROR_INPUT. */
Found *find(const Fabric *fabric, const char *node, const char *ports, GError **error);

/* Decimal, "0x" and hexadecimal, or a GUID in four groups with colons. */
bool number_parse(const char *text, guint64 *number);

/* From an array of PortId, in which a port 0 stands for its whole node. */
Found *found_from_ids(const Fabric *fabric, const GArray *ids);

/* Ports as a new array of PortId, for a request. */
GArray *port_ids(const GPtrArray *ports);
GArray *port_ids_copy(const GArray *ids);
void port_ids_sort(GArray *ids);

void found_free(Found *found);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Found, found_free)

/* Any external port of a switch; an adapter's or router's port once it has been reached. */
bool port_is_known(const Port *port);
