/* Adapters on the wrong rail. Where hosts are cabled by rail, each leaf takes the same adapter of
 * every host, so the exceptions show without a plan. A cable that is down still counts, or an
 * outage of the others would hide the exception. */
#include "backend/fabric/port.h"
#include "backend/fabric/problems/checks/checks.h"

#define FEWEST_ON_LEAF 3

/* One port of one adapter, such as mlx5_3, across similar hosts. */
typedef struct {
    unsigned like, port;
    const char *member;
    unsigned on_leaf; /* its links to the leaf in hand */
    bool has_leaves;
} Rail;

typedef struct {
    Rail *rail;
    const Rail *usual; /* on its leaf; NULL if that has none */
    const Port *port;  /* the adapter's */
} Link;

typedef struct {
    unsigned on_leaf, links, on_own_rail;
    Rail *leader; /* on the leaf in hand */
} Group;

static guint rail_hash(const void *key)
{
    const Rail *rail = key;

    return g_str_hash(rail->member) + rail->like * 257 + rail->port;
}

static gboolean rail_equal(const void *first, const void *second)
{
    const Rail *a = first, *b = second;

    return a->like == b->like && a->port == b->port && g_str_equal(a->member, b->member);
}

static Rail rail_key(const Host *host, const Port *port)
{
    return (Rail){host->like, port->number, port->node->member ?: ""};
}

static Rail *rail_of(GHashTable *rails, const Host *host, const Port *port)
{
    Rail key = rail_key(host, port), *rail = g_hash_table_lookup(rails, &key);

    if (!rail) {
        rail = g_new(Rail, 1);
        *rail = key;
        g_hash_table_add(rails, rail);
    }
    return rail;
}

static bool is_most(unsigned part, unsigned all)
{
    return part * 4 >= all * 3;
}

/* Whether similar hosts have several rails, or had them before links went down. */
static bool expects_several_rails(const Host *host)
{
    return host->usual_rails > 1 || host->usual_cables > MAX(host->usual_links, 1);
}

static void add_leaf(const Checker *checker, const Node *leaf, GHashTable *rails, Group *groups,
                     GArray *links)
{
    unsigned first = links->len;

    FOR_EACH_PORT(leaf, port) {
        const Node *far = port_cabled_node(port);
        const Host *host = far ? hosts_find(checker->hosts, far) : NULL;
        if (!host || !expects_several_rails(host))
            continue;

        const Port *end = port_cabled_peer(port);
        Link link = {rail_of(rails, host, end), NULL, end};
        Group *group = &groups[host->like];
        group->on_leaf++;
        link.rail->on_leaf++;
        if (!group->leader || link.rail->on_leaf > group->leader->on_leaf)
            group->leader = link.rail;
        g_array_append_val(links, link);
    }
    for (unsigned i = first; i < links->len; i++) {
        Link *link = &g_array_index(links, Link, i);
        Group *group = &groups[link->rail->like];
        Rail *leader = group->leader;

        if (leader->on_leaf >= FEWEST_ON_LEAF && is_most(leader->on_leaf, group->on_leaf)) {
            link->usual = leader;
            leader->has_leaves = true;
        }
        group->links++;
        group->on_own_rail += link->usual == link->rail;
    }
    for (unsigned i = first; i < links->len; i++) {
        Rail *rail = g_array_index(links, Link, i).rail;

        rail->on_leaf = groups[rail->like].on_leaf = 0;
        groups[rail->like].leader = NULL;
    }
}

/* Linux numbers adapters in the order that it finds them. With one more or one less, the names
 * shift and say nothing of the cables. */
static bool has_usual_adapters(GHashTable *rails, const Host *host)
{
    for (unsigned i = 0; i < host->adapter_count; i++) {
        FOR_EACH_PORT(host->adapters[i], port) {
            Rail key = rail_key(host, port);
            const Rail *rail = port->peer ? g_hash_table_lookup(rails, &key) : NULL;

            if (port->peer && !(rail && rail->has_leaves))
                return false;
        }
    }
    return host->links == host->usual_links || host->links == host->usual_cables;
}

static Label rail_label(const Rail *rail, const Node *adapter)
{
    Label label;

    if (adapter->port_count > 1)
        g_snprintf(label.text, sizeof label.text, "%s%sport %u", rail->member,
                   *rail->member ? " " : "", rail->port);
    else
        g_strlcpy(label.text, rail->member, sizeof label.text);
    return label;
}

static int compare_links(const void *first, const void *second)
{
    const Port *a = ((const Link *)first)->port, *b = ((const Link *)second)->port;

    return node_compare(a->node, b->node) ?: a->number - b->number;
}

/* A host's crossed links share the row of its first. */
static void report(Checker *checker, const Link *link, const Link *first, const Link *end)
{
    const Node *adapter = link->port->node;
    Problem *problem =
        problem_new(PROBLEM_CROSSED_RAILS, "wrong rail: similar hosts have %s on this leaf",
                    rail_label(link->usual, adapter).text);

    problem_advise(problem, "move its cable to a leaf of its own rail");
    for (const Link *other = first; other < end; other++)
        if (other->rail == link->usual && other->usual == link->rail)
            problem_advise(problem, "swap the cables of %s and %s at the host",
                           rail_label(link->rail, adapter).text,
                           rail_label(other->rail, adapter).text);
    findings_add_link(checker->findings, problem, link->port, link_subject(first->port));
}

static bool has_several_rails(const Hosts *hosts)
{
    FOR_EACH(const Host, host, hosts->all)
        if (expects_several_rails(host))
            return true;
    return false;
}

void check_crossed_rails(Checker *checker)
{
    const Hosts *hosts = checker->hosts;

    if (!has_several_rails(hosts))
        return;

    g_autoptr(GHashTable) rails = g_hash_table_new_full(rail_hash, rail_equal, g_free, NULL);
    g_autoptr(GArray) links = g_array_new(FALSE, FALSE, sizeof(Link));
    g_autoptr(GArray) crossed = g_array_new(FALSE, FALSE, sizeof(Link));
    g_autofree Group *groups = g_new0(Group, hosts->like_count + 1);

    FOR_EACH_NODE(checker->fabric, node)
        if (node_is_switch(node))
            add_leaf(checker, node, rails, groups, links);
    FOR_EACH_ELEMENT(const Link, link, links) {
        const Group *group = &groups[link->rail->like];

        if (link->port->peer && link->usual && link->usual != link->rail &&
            is_most(group->on_own_rail, group->links) &&
            has_usual_adapters(rails, hosts_find(hosts, link->port->node)))
            g_array_append_vals(crossed, link, 1);
    }
    g_array_sort(crossed, compare_links);

    const Link *all = (const Link *)(void *)crossed->data;
    for (unsigned first = 0, end = 0; first < crossed->len; first = end) {
        const Host *host = hosts_find(hosts, all[first].port->node);

        while (end < crossed->len && hosts_find(hosts, all[end].port->node) == host)
            end++;
        for (unsigned i = first; i < end; i++)
            report(checker, &all[i], &all[first], &all[end]);
    }
}
