#include "backend/fabric/hosts.h"

#include "backend/fabric/models.h"
#include "backend/fabric/names.h"
#include "backend/fabric/port.h"

#include <string.h>

/* More adapters than this under one name are many machines that share it. */
#define MAX_ADAPTERS 64
#define MAX_RAILS 64

static bool belongs_to_a_host(const Node *node)
{
    return node_is_host_adapter(node) && node->facts.presence != NODE_DISMISSED;
}

bool node_is_mapped_to_host(const Node *adapter)
{
    return adapter->name != adapter->description && !adapter->member;
}

/* A machine has no two adapters of one name, so a repeat means that several machines share a name
 * such as "ubuntu". */
static bool are_one_machine(const GPtrArray *adapters)
{
    if (adapters->len > MAX_ADAPTERS)
        return false;
    for (unsigned i = 0; i < adapters->len; i++) {
        for (unsigned j = 0; j < i; j++) {
            const Node *a = adapters->pdata[i], *b = adapters->pdata[j];
            if (node_is_present(a) && node_is_present(b) && !g_strcmp0(a->member, b->member) &&
                !(node_is_mapped_to_host(a) && node_is_mapped_to_host(b)))
                return false;
        }
    }
    return true;
}

static bool starts_rail(const Port *port)
{
    for (const Port *other = &port->node->ports[1]; other < port; other++)
        if (other->peer && ports_are_planes(other, port))
            return false;
    return port->peer != NULL;
}

static void add_host(Hosts *hosts, Node **adapters, unsigned count)
{
    Host *host = g_malloc0(sizeof(Host) + count * sizeof(Node *));

    host->adapters = (Node **)(host + 1);
    host->adapter_count = count;
    for (unsigned i = 0; i < count; i++) {
        host->adapters[i] = adapters[i];
        hosts->by_node[adapters[i]->index] = host;
        FOR_EACH_PORT(adapters[i], port) {
            host->links += port->peer != NULL;
            host->rails += starts_rail(port);
            host->cables += port_cabled_node(port) != NULL;
        }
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

/* A new string; NULL if the name has no domain, or is an IP address. */
static char *without_domain(const char *name)
{
    const char *dot = name ? strchr(name, '.') : NULL;

    return dot && name + strspn(name, G_CSET_DIGITS) != dot ? g_strndup(name, dot - name) : NULL;
}

static void find_domains(Hosts *hosts, const Fabric *fabric)
{
    hosts->domains = g_hash_table_new_full(name_hash, name_equal, g_free, NULL);
    FOR_EACH_NODE(fabric, node) {
        char *name = belongs_to_a_host(node) ? without_domain(node->system_name) : NULL;
        void *other;

        if (!name)
            continue;
        if (!g_hash_table_lookup_extended(hosts->domains, name, NULL, &other))
            other = node;
        bool is_same = other && name_equal(((Node *)other)->system_name, node->system_name);
        g_hash_table_insert(hosts->domains, name, is_same ? node : NULL);
    }
}

/* An adapter of "cn03" for one of "cn03.example.org", and the other way round; or NULL. */
static Node *namesake(const Hosts *hosts, const Fabric *fabric, const Node *adapter)
{
    if (!adapter->system_name || !g_hash_table_size(hosts->domains))
        return NULL;

    g_autofree char *name = without_domain(adapter->system_name);
    Node *with_domain = g_hash_table_lookup(hosts->domains, name ? name : adapter->system_name);
    return name && with_domain ? fabric_system(fabric, name) : with_domain;
}

static void add_system(const Hosts *hosts, GPtrArray *adapters, Node *first)
{
    for (Node *node = first; node; node = node->sibling == first ? NULL : node->sibling)
        if (belongs_to_a_host(node) && !hosts->by_node[node->index])
            g_ptr_array_add(adapters, node);
}

static void group_adapters(Hosts *hosts, const Fabric *fabric)
{
    g_autoptr(GHashTable) likes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) members = g_ptr_array_new();
    g_autoptr(GString) pattern = g_string_new(NULL);

    FOR_EACH_NODE(fabric, node) {
        if (!belongs_to_a_host(node) || hosts->by_node[node->index])
            continue;
        g_ptr_array_set_size(members, 0);
        add_system(hosts, members, node);
        int own = (int)members->len;
        add_system(hosts, members, namesake(hosts, fabric, node));
        bool is_machine = are_one_machine(members);
        if (!is_machine) {
            g_ptr_array_set_size(members, own);
            is_machine = are_one_machine(members);
        }
        nodes_sort(members);

        Node **adapters = (Node **)members->pdata;
        if (node->system_name && is_machine) {
            add_host(hosts, adapters, members->len);
            hosts->by_node[node->index]->like =
                like_number(likes, pattern, adapters[0]->system_name);
            continue;
        }
        for (unsigned i = 0; i < members->len; i++)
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

/* How many hosts of one build have each number of links, rails or cables. */
typedef struct {
    unsigned links[MAX_RAILS + 1], rails[MAX_RAILS + 1], cables[MAX_RAILS + 1];
    unsigned usual_links, usual_rails, usual_cables;
} Tally;

static void find_usual_rails(Hosts *hosts)
{
    g_autoptr(GHashTable) tallies = g_hash_table_new_full(NULL, NULL, NULL, g_free);

    FOR_EACH(const Host, host, hosts->all) {
        if (!host->like || !host->cables)
            continue;
        Tally *tally = g_hash_table_lookup(tallies, build_of(host));
        if (!tally) {
            tally = g_new0(Tally, 1);
            g_hash_table_insert(tallies, build_of(host), tally);
        }
        tally->links[MIN(host->links, MAX_RAILS)]++;
        tally->rails[MIN(host->rails, MAX_RAILS)]++;
        tally->cables[MIN(host->cables, MAX_RAILS)]++;
    }
    FOR_EACH_VALUE(Tally, tally, tallies) {
        tally->usual_links = rails_of_most(tally->links);
        tally->usual_rails = rails_of_most(tally->rails);
        tally->usual_cables = rails_of_most(tally->cables);
    }
    FOR_EACH(Host, host, hosts->all) {
        const Tally *tally = host->like ? g_hash_table_lookup(tallies, build_of(host)) : NULL;
        if (!tally)
            continue;
        host->usual_links = tally->usual_links;
        host->usual_rails = tally->usual_rails;
        host->usual_cables = tally->usual_cables;
    }
}

Hosts *hosts_new(const Fabric *fabric)
{
    Hosts *hosts = g_new0(Hosts, 1);

    hosts->all = g_ptr_array_new_with_free_func(g_free);
    hosts->size = fabric->nodes->len;
    hosts->by_node = g_new0(Host *, hosts->size);
    find_domains(hosts, fabric);
    group_adapters(hosts, fabric);
    find_usual_rails(hosts);
    return hosts;
}

void hosts_free(Hosts *hosts)
{
    if (!hosts)
        return;
    g_ptr_array_unref(hosts->all);
    g_hash_table_unref(hosts->domains);
    g_free(hosts->by_node);
    g_free(hosts);
}

Host *hosts_find(const Hosts *hosts, const Node *adapter)
{
    return adapter->index < hosts->size ? hosts->by_node[adapter->index] : NULL;
}

const char *host_name(const Host *host)
{
    return host->like ? host->adapters[0]->system_name : NULL;
}

char *hosts_short_name(const Hosts *hosts, const Node *adapter)
{
    g_autofree char *name = without_domain(adapter->system_name);

    return g_strdup(name && g_hash_table_lookup(hosts->domains, name) ? name
                                                                      : adapter->system_name);
}

int hosts_compare(const void *first, const void *second)
{
    return node_compare((*(Host *const *)first)->adapters[0],
                        (*(Host *const *)second)->adapters[0]);
}

char *hosts_factory_note(const Hosts *hosts)
{
    const Host *first = NULL;
    unsigned count = 0;

    FOR_EACH(const Host, host, hosts->all) {
        if (!host->links || !host_has_factory_name(host))
            continue;
        count++;
        if (!first || hosts_compare(&host, &first) < 0)
            first = host;
    }
    if (!count)
        return NULL;

    const Port *port = &first->adapters[0]->ports[1];
    while (!port->peer)
        port++;
    return g_strdup_printf(count == 1 ? "%u adapter has its factory name, so its host is not "
                                        "known: the one on %s"
                                      : "%u adapters have their factory names, so their hosts are "
                                        "not known, such as the one on %s",
                           count, port_label(port->peer).text);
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
