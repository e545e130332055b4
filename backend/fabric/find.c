#include "backend/fabric/find.h"

#include "backend/fabric/error.h"
#include "backend/fabric/guid.h"
#include "backend/fabric/hosts.h"
#include "backend/fabric/models.h"
#include "backend/fabric/names.h"
#include "backend/fabric/port.h"
#include "backend/fabric/reach.h"

#include <string.h>

#define NAMES_IN_ERROR 8

bool port_is_known(const Port *port)
{
    return node_is_switch(port->node) || port->facts.guid || port->facts.phys ||
           port_last_peer(port);
}

static Found *found_new(void)
{
    Found *found = g_new(Found, 1);

    *found = (Found){g_ptr_array_new(), g_ptr_array_new()};
    return found;
}

void found_free(Found *found)
{
    if (!found)
        return;
    g_ptr_array_unref(found->nodes);
    g_ptr_array_unref(found->ports);
    g_free(found);
}

static bool is_findable(const Node *node)
{
    return node && node->facts.presence != NODE_DISMISSED;
}

/* A switch's port 0 stands for the switch, any other port for itself. */
static bool take_end_port(Found *found, Port *port)
{
    g_ptr_array_add(found->nodes, port->node);
    if (!node_is_switch(port->node))
        g_ptr_array_add(found->ports, port);
    return true;
}

static bool is_same(const char *a, const char *b)
{
    return a && b && !g_ascii_strcasecmp(a, b);
}

static bool fail_shared(GPtrArray *nodes, const char *name, GError **error)
{
    g_autoptr(GString) list = g_string_new(NULL);

    for (unsigned i = 0; i < MIN(nodes->len, NAMES_IN_ERROR); i++) {
        const Node *node = nodes->pdata[i];

        g_string_append_printf(list, "\n  " GUID_FORMAT "  %s", node->guid, node_label(node).text);
        FOR_EACH_PORT(node, port) {
            if (port_last_peer(port)) {
                g_string_append_printf(list, " at %s", port_label(port_last_peer(port)).text);
                break;
            }
        }
    }
    if (nodes->len > NAMES_IN_ERROR)
        g_string_append_printf(list, "\n  and %u more", nodes->len - NAMES_IN_ERROR);
    return error_set(error, ERROR_INPUT, "%u nodes answer to '%s'; name one by its GUID:%s",
                     nodes->len, name, list->str);
}

/* The end ports that have the LID or port GUID, in nodes of one presence. */
static void collect_by_number(const Fabric *fabric, uint64_t number, Presence presence,
                              Found *found)
{
    FOR_EACH_NODE(fabric, node) {
        if (node->facts.presence != presence)
            continue;
        FOR_EACH_END_PORT(node, port)
            if (number <= MAX_UNICAST_LID ? facts_own_lid(&port->facts, number)
                                          : port->facts.guid == number)
                take_end_port(found, port);
    }
}

static bool find_by_number(const Fabric *fabric, const char *name, uint64_t number, Found *found,
                           GError **error)
{
    Node *node = number > MAX_UNICAST_LID ? fabric_node(fabric, number) : NULL;

    if (is_findable(node)) {
        g_ptr_array_add(found->nodes, node);
        return true;
    }
    collect_by_number(fabric, number, NODE_PRESENT, found);
    if (!found->nodes->len)
        collect_by_number(fabric, number, NODE_GONE, found);
    if (found->nodes->len > 1)
        return fail_shared(found->nodes, name, error);
    return found->nodes->len || error_set(error, ERROR_INPUT, "no node has the %s %s",
                                          number > MAX_UNICAST_LID ? "GUID" : "LID", name);
}

bool number_parse(const char *text, guint64 *number)
{
    if (strlen(text) == 19 && text[4] == ':')
        return guid_parse(text, number);
    return guid_from_text(text, number) ||
           g_ascii_string_to_unsigned(text, 10, 0, G_MAXUINT64, number, NULL);
}

static bool find_by_route(const Fabric *fabric, const char *route, Found *found, GError **error)
{
    g_auto(GStrv) hops = g_strsplit(route, ",", -1);
    Port *at = fabric->origin;

    if (!at)
        return error_set(error, ERROR_INPUT,
                         "a directed route has no start: the dump does not say where it was made");
    if (g_strcmp0(hops[0], "0") || g_strv_length(hops) > MAX_HOPS + 1)
        return error_set(error, ERROR_INPUT,
                         "a directed route is 0 and at most %d ports, as in dr:0,1,4", MAX_HOPS);
    for (char **hop = hops + 1; *hop; hop++) {
        Node *node = at->node;
        guint64 exit;

        if (!g_ascii_string_to_unsigned(*hop, 10, 1, node->port_count, &exit, NULL))
            return error_set(error, ERROR_INPUT, "dr:%s: %s has no port '%s'", route,
                             node_label(node).text, *hop);
        if (!node_is_switch(node) && (hop != hops + 1 || exit != at->number))
            return error_set(error, ERROR_INPUT, "dr:%s: packets cannot leave by %s", route,
                             port_label(&node->ports[exit]).text);
        at = node->ports[exit].peer;
        if (!at)
            return error_set(error, ERROR_INPUT, "dr:%s: nothing is reached through %s", route,
                             port_label(&node->ports[exit]).text);
    }
    return take_end_port(found, at);
}

/* "gpu07/mlx5_8"; or "core/L20", which takes in "core/L20/U2". */
static bool is_member_called(const Node *node, const char *name)
{
    size_t length = node->member ? strlen(node->system_name) : 0;

    if (!length || g_ascii_strncasecmp(name, node->system_name, length) || name[length] != '/')
        return false;
    name += length + 1;
    length = strlen(name);
    return is_same(node->member, name) ||
           (!g_ascii_strncasecmp(node->member, name, length) && node->member[length] == '/');
}

static bool is_called(const Node *node, const char *name)
{
    if (is_same(node->name, name) || is_same(node->description, name) ||
        is_same(node->system_name, name) || is_member_called(node, name))
        return true;
    return g_str_has_suffix(name, ")") && is_same(node_label(node).text, name);
}

static bool is_called_without_domain(const Node *node, const char *name)
{
    size_t length = strlen(name);

    return node->system_name && !g_ascii_strncasecmp(node->system_name, name, length) &&
           node->system_name[length] == '.' && !is_called(node, name);
}

static bool has_same_place(const Node *a, const Node *b)
{
    return a->type == b->type && !name_compare(a->name, b->name);
}

/* A replaced adapter leaves a gone node of the same name behind. `nodes` is sorted by name. */
static void drop_replaced(GPtrArray *nodes)
{
    int kept = 0;

    for (unsigned first = 0, end = 0; first < nodes->len; first = end) {
        const Node *leader = nodes->pdata[first];
        bool any_present = false;

        for (; end < nodes->len && has_same_place(leader, nodes->pdata[end]); end++)
            any_present |= node_is_present(nodes->pdata[end]);
        for (unsigned i = first; i < end; i++)
            if (!any_present || node_is_present(nodes->pdata[i]))
                nodes->pdata[kept++] = nodes->pdata[i];
    }
    g_ptr_array_set_size(nodes, kept);
}

/* Whether they are distinct members of one host or chassis. */
static bool are_related(const GPtrArray *nodes)
{
    for (unsigned i = 1; i < nodes->len; i++) {
        const Node *a = nodes->pdata[i - 1], *b = nodes->pdata[i];

        if (!is_same(a->system_name, b->system_name) || a->type != b->type || !a->member ||
            !b->member || is_same(a->member, b->member))
            return false;
    }
    return true;
}

/* A name without a device, such as "ubuntu", may be that of many machines. */
static bool are_one_host(const Fabric *fabric, const GPtrArray *nodes)
{
    g_autoptr(Hosts) hosts = hosts_new(fabric);
    const Host *host = hosts_find(hosts, nodes->pdata[0]);

    FOR_EACH(const Node, node, nodes)
        if (hosts_find(hosts, node) != host || (!node->member && !node_is_mapped_to_host(node)))
            return false;
    return host != NULL;
}

static void collect_by_name(const Fabric *fabric, const char *name,
                            bool (*test)(const Node *, const char *), GPtrArray *nodes)
{
    FOR_EACH_NODE(fabric, node)
        if (is_findable(node) && test(node, name))
            g_ptr_array_add(nodes, node);
}

static bool find_by_name(const Fabric *fabric, const char *name, Found *found, GError **error)
{
    GPtrArray *nodes = found->nodes;

    collect_by_name(fabric, name, is_called, nodes);
    unsigned exact = nodes->len;
    collect_by_name(fabric, name, is_called_without_domain, nodes);
    if (exact && nodes->len > exact && !are_one_host(fabric, nodes))
        g_ptr_array_set_size(nodes, (int)exact);
    if (!nodes->len)
        return error_set(error, ERROR_INPUT, "no node is called '%s'", name);
    nodes_sort(nodes);
    drop_replaced(nodes);
    return are_related(nodes) || are_one_host(fabric, nodes) || fail_shared(nodes, name, error);
}

static bool find_nodes(const Fabric *fabric, const char *name, Found *found, GError **error)
{
    guint64 number;

    if (!*name)
        return error_set(error, ERROR_INPUT, "the node's name is empty");
    if (!g_ascii_strncasecmp(name, "dr:", 3))
        return find_by_route(fabric, name + 3, found, error);
    if (number_parse(name, &number))
        return find_by_number(fabric, name, number, found, error);
    return find_by_name(fabric, name, found, error);
}

/* A number or a cage label. Sets the error only for a label that the node lacks. */
static unsigned parse_port(const Fabric *fabric, const Node *node, const char *word, GError **error)
{
    guint64 number = 0;

    if (!is_cage_label(word))
        g_ascii_string_to_unsigned(word, 10, 1, MAX_PORTS, &number, NULL);
    else if (!(number = port_number_by_label(fabric, node, word)))
        error_set(error, ERROR_INPUT, "no port of %s is known to have the label '%s'",
                  node_label(node).text, word);
    return number;
}

static bool parse_ports(const Fabric *fabric, const Node *node, const char *text,
                        bool wanted[MAX_PORTS + 1], GError **error)
{
    g_auto(GStrv) ranges = g_strsplit(text, ",", -1);
    GError *unknown_label = NULL;
    bool valid = *ranges != NULL;

    for (char **range = ranges; valid && *range; range++) {
        g_auto(GStrv) ends = g_strsplit(*range, "-", 2);
        unsigned first =
            ends[0] ? parse_port(fabric, node, g_strstrip(ends[0]), &unknown_label) : 0;
        unsigned last = first && ends[1]
                            ? parse_port(fabric, node, g_strstrip(ends[1]), &unknown_label)
                            : first;

        valid = first && first <= last;
        for (; first <= last; first++)
            wanted[first] = true;
    }
    if (unknown_label) {
        g_propagate_error(error, unknown_label);
        return false;
    }
    if (!valid && g_str_equal(text, "self"))
        return error_set(error, ERROR_INPUT,
                         "'self' is not a list of ports; write --force=self, with the =");
    if (!valid && g_ascii_isalpha(*text))
        return error_set(error, ERROR_INPUT,
                         "'%s' is not a list of ports; a command takes one NODE, then its ports",
                         text);
    return valid ||
           error_set(error, ERROR_INPUT, "'%s' is not a list of ports from 1 to %d, such as 1-4,7",
                     text, MAX_PORTS);
}

static bool take_ports(const Fabric *fabric, Found *found, const char *text, GError **error)
{
    g_ptr_array_set_size(found->ports, 0);
    FOR_EACH(Node, node, found->nodes) {
        bool wanted[MAX_PORTS + 1] = {0};

        if (!parse_ports(fabric, node, text, wanted, error))
            return false;
        for (unsigned number = 1; number <= MAX_PORTS; number++) {
            if (wanted[number] && number > node->port_count)
                return error_set(error, ERROR_INPUT, "%s has no port %u; its last is %u",
                                 node_label(node).text, number, node->port_count);
            if (wanted[number])
                g_ptr_array_add(found->ports, &node->ports[number]);
        }
    }
    return true;
}

Found *find(const Fabric *fabric, const char *node, const char *ports, GError **error)
{
    g_autoptr(Found) found = found_new();
    g_autofree char *name = g_strstrip(g_strdup(node));

    if (!find_nodes(fabric, name, found, error) ||
        (ports && !take_ports(fabric, found, ports, error)))
        return NULL;
    found->whole_nodes = !found->ports->len;
    for (unsigned i = 0; found->whole_nodes && i < found->nodes->len; i++)
        FOR_EACH_PORT((Node *)found->nodes->pdata[i], port)
            if (port_is_known(port))
                g_ptr_array_add(found->ports, port);
    return g_steal_pointer(&found);
}

Found *found_from_ids(const Fabric *fabric, const GArray *ids)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    Found *found = found_new();

    for (unsigned i = 0; i < ids->len; i++) {
        Port *named = fabric_port(fabric, g_array_index(ids, PortId, i));

        if (!named)
            continue;
        if (g_hash_table_add(seen, named->node))
            g_ptr_array_add(found->nodes, named->node);
        found->whole_nodes |= !named->number;
        FOR_EACH_PORT(named->node, port)
            if ((named->number ? port == named : port_is_known(port)) &&
                g_hash_table_add(seen, port))
                g_ptr_array_add(found->ports, port);
    }
    nodes_sort(found->nodes);
    return found;
}

GArray *port_ids(const GPtrArray *ports)
{
    GArray *ids = g_array_sized_new(FALSE, FALSE, sizeof(PortId), ports->len);

    for (unsigned i = 0; i < ports->len; i++) {
        PortId id = port_id(ports->pdata[i]);

        g_array_append_val(ids, id);
    }
    return ids;
}

GArray *port_ids_copy(const GArray *ids)
{
    return g_array_append_vals(g_array_new(FALSE, FALSE, sizeof(PortId)), ids->data, ids->len);
}

static int by_id(const void *a, const void *b)
{
    return (*(const PortId *)a > *(const PortId *)b) - (*(const PortId *)a < *(const PortId *)b);
}

void port_ids_sort(GArray *ids)
{
    g_array_sort(ids, by_id);
}
