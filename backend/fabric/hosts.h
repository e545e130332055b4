/* Adapters grouped by the machine that they are in. */
#pragma once

#include "backend/fabric/names.h"

typedef struct Host Host;

/* An adapter whose name has no host name in it is a host of its own. */
struct Host {
    Node **adapters; /* by name; gone ones included */
    unsigned adapter_count;
    unsigned links;
    unsigned rails;  /* the same, but the planes of an XDR port are one */
    unsigned cables; /* its links, and those that are down or out of sight */

    /* Hosts are alike when their names differ in digits only. `like` numbers each such group from
     * 1, and is 0 for a host without a name. */
    unsigned like;
    unsigned usual_links, usual_rails; /* what similar hosts have; 0 if they are too few to tell */
    unsigned usual_cables;
};

typedef struct {
    GPtrArray *all; /* Host, in no order */
    unsigned like_count;
    Host **by_node;
    unsigned size;
    /* A name without its domain to an adapter that has one; to NULL if there are several domains.
     */
    GHashTable *domains;
} Hosts;

/* A snapshot, like Tiers. */
Hosts *hosts_new(const Fabric *fabric);
void hosts_free(Hosts *hosts);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Hosts, hosts_free)

/* NULL for a node that is no host's adapter. */
Host *hosts_find(const Hosts *hosts, const Node *adapter);

/* NULL for a host without a name of its own: then use its adapter's label. */
const char *host_name(const Host *host);

/* A new string: the adapter's host without its domain, unless only that tells it from another. */
char *hosts_short_name(const Hosts *hosts, const Node *adapter);

/* A name map may call each adapter by its host's name alone. */
bool node_is_mapped_to_host(const Node *adapter);

/* By name, for sorting an array of them. */
int hosts_compare(const void *first, const void *second);

/* A new array of its ports that have a link or have had one, by adapter and number. */
GPtrArray *host_ports(const Host *host);

/* Such an adapter may be any machine's, so it is counted apart from hosts. */
static inline bool host_has_factory_name(const Host *host)
{
    return host->adapters[0]->name && name_is_factory(host->adapters[0]->name);
}

/* A new string that says how many adapters with a link have one; NULL if none has. */
char *hosts_factory_note(const Hosts *hosts);

static inline bool host_lacks_links(const Host *host)
{
    return host->links && host->links < host->usual_links;
}

static inline bool host_lacks_rails(const Host *host)
{
    return host->rails && host->rails < host->usual_rails;
}
