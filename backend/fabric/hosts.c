#include "backend/fabric/hosts.h"

#include "backend/fabric/names.h"
#include "backend/fabric/node_list.h"
#include "backend/fabric/port.h"

/* More adapters than this under one name are many machines that share it. */
#define MAX_ADAPTERS 64
#define MAX_RAILS 64

static bool belongs_to_a_host(const Node *node)
{
    return node_is_host_adapter(node) && node->facts.presence != NODE_DISMISSED;
}

/* A machine has no two adapters of one name, so a repeat gives away a name such as "ubuntu". */
static bool are_one_machine(Node **adapters, unsigned count)
{
    const Node *last = NULL;

    if (count > MAX_ADAPTERS)
        return false;
    for (unsigned i = 0; i < count; i++) {
        if (!node_is_present(adapters[i]))
            continue;
        if (last && !g_strcmp0(last->member, adapters[i]->member))
            return false;
        last = adapters[i];
    }
    return true;
}

static void add_host(Hosts *hosts, Node **adapters, unsigned count)
{
    Host *host = g_malloc0(sizeof(Host) + count * sizeof(Node *));

    host->adapters = (Node **)(host + 1);
    host->adapter_count = count;
    for (unsigned i = 0; i < count; i++) {
        host->adapters[i] = adapters[i];
        hosts->by_node[adapters[i]->index] = host;
        FOR_EACH_PORT(adapters[i], port)
            host->rails += port->peer != NULL;
    }
    g_ptr_array_add(hosts->all, host);
}

/* "gpu017" and "GPU3" both give "gpu#". */
static unsigned like_number(GHashTable *likes, GString *pattern, const char *name)
{
    g_string_truncate(pattern, 0);
    for (const char *c = name; *c; c++) {
        if (!g_ascii_isdigit(*c))
            g_string_append_c(pattern, g_ascii_tolower(*c));
        else if (!g_ascii_isdigit(c[1]))
            g_string_append_c(pattern, '#');
    }

    unsigned number = GPOINTER_TO_UINT(g_hash_table_lookup(likes, pattern->str));
    if (!number) {
        number = g_hash_table_size(likes) + 1;
        g_hash_table_insert(likes, g_strdup(pattern->str), GUINT_TO_POINTER(number));
    }
    return number;
}

static void group_adapters(Hosts *hosts, const Fabric *fabric)
{
    g_autoptr(GHashTable) likes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) family = g_ptr_array_new();
    g_autoptr(GString) pattern = g_string_new(NULL);

    FOR_EACH_NODE(fabric, node) {
        if (!belongs_to_a_host(node) || hosts->by_node[node->index])
            continue;
        g_ptr_array_set_size(family, 0);
        g_ptr_array_add(family, node);
        for (Node *other = node->sibling; other != node; other = other->sibling)
            if (belongs_to_a_host(other))
                g_ptr_array_add(family, other);
        nodes_sort(family);

        Node **adapters = (Node **)family->pdata;
        if (node->family && are_one_machine(adapters, family->len)) {
            add_host(hosts, adapters, family->len);
            hosts->by_node[node->index]->like = like_number(likes, pattern, node->family);
            continue;
        }
        for (unsigned i = 0; i < family->len; i++)
            add_host(hosts, &adapters[i], 1);
    }
    hosts->like_count = g_hash_table_size(likes);
}

static unsigned rails_of_most(const unsigned *hosts_by_rails)
{
    unsigned total = 0, reached = 0;

    for (unsigned rails = 1; rails <= MAX_RAILS; rails++)
        total += hosts_by_rails[rails];
    for (unsigned rails = MAX_RAILS; rails; rails--) {
        reached += hosts_by_rails[rails];
        if (reached >= 2 && reached * 2 >= total)
            return rails;
    }
    return 0;
}

/* Hosts with another model of adapter are built differently, whatever they are called. */
static void *build_of(const Host *host)
{
    return GUINT_TO_POINTER(host->like << 16 | host->adapters[0]->facts.device_id);
}

static void find_usual_rails(Hosts *hosts)
{
    g_autoptr(GHashTable) tallies = g_hash_table_new_full(NULL, NULL, NULL, g_free);

    for (unsigned i = 0; i < hosts->all->len; i++) {
        const Host *host = hosts->all->pdata[i];
        if (!host->like || !host->rails)
            continue;
        unsigned *tally = g_hash_table_lookup(tallies, build_of(host));
        if (!tally) {
            tally = g_new0(unsigned, MAX_RAILS + 1);
            g_hash_table_insert(tallies, build_of(host), tally);
        }
        tally[MIN(host->rails, MAX_RAILS)]++;
    }
    for (unsigned i = 0; i < hosts->all->len; i++) {
        Host *host = hosts->all->pdata[i];
        unsigned *tally = host->like ? g_hash_table_lookup(tallies, build_of(host)) : NULL;
        if (tally && !tally[0])
            tally[0] = rails_of_most(tally); /* the entry that no host counts in */
        host->usual_rails = tally ? tally[0] : 0;
    }
}

Hosts *hosts_new(const Fabric *fabric)
{
    Hosts *hosts = g_new0(Hosts, 1);

    hosts->all = g_ptr_array_new_with_free_func(g_free);
    hosts->size = fabric->nodes->len;
    hosts->by_node = g_new0(Host *, hosts->size);
    group_adapters(hosts, fabric);
    find_usual_rails(hosts);
    return hosts;
}

void hosts_free(Hosts *hosts)
{
    if (!hosts)
        return;
    g_ptr_array_unref(hosts->all);
    g_free(hosts->by_node);
    g_free(hosts);
}

Host *hosts_find(const Hosts *hosts, const Node *adapter)
{
    return adapter->index < hosts->size ? hosts->by_node[adapter->index] : NULL;
}

const char *host_name(const Host *host)
{
    return host->like ? host->adapters[0]->family : NULL;
}

int hosts_compare(const void *first, const void *second)
{
    return node_compare((*(Host *const *)first)->adapters[0],
                        (*(Host *const *)second)->adapters[0]);
}

GPtrArray *host_ports(const Host *host)
{
    GPtrArray *ports = g_ptr_array_new();

    for (unsigned i = 0; i < host->adapter_count; i++)
        FOR_EACH_PORT(host->adapters[i], port)
            if (port_last_peer(port))
                g_ptr_array_add(ports, port);
    return ports;
}
