#include "backend/files/dump/port_list.h"

#include "backend/fabric/names.h"
#include "backend/files/dump/dialects.h"

#include <string.h>

/* A node's ports are known only after the last line, so nodes are drafted first. */
typedef struct {
    ListedEnd first, lowest; /* the port that was met first, and the one with the lowest number */
    unsigned port_count;
    Node *node;
} Draft;

typedef struct {
    Draft *draft;
    uint64_t guid;
    unsigned lid, number;
} Place;

typedef struct {
    Place near, far;
    LinkRate rate;
    uint8_t state, phys;
    unsigned line;
} Row;

struct PortList {
    TextFile *file;
    Fabric *fabric;
    GArray *rows;
    GPtrArray *drafts;
    GHashTable *by_end;  /* ListedEnd to Draft */
    GHashTable *by_guid; /* the GUID of its first port to Draft */
};

/* An adapter's ports have consecutive GUIDs, and a switch's all have the same. */
static uint64_t base_guid(const ListedEnd *end)
{
    return end->type == NODE_SWITCH ? end->guid : end->guid - end->number;
}

static guint hash_node_of_end(gconstpointer end)
{
    return guid_hash(&(uint64_t){base_guid(end)});
}

bool listed_ends_have_one_name(const ListedEnd *a, const ListedEnd *b)
{
    return a->name_length == b->name_length && !memcmp(a->name, b->name, a->name_length);
}

static gboolean ends_share_node(gconstpointer first, gconstpointer second)
{
    const ListedEnd *a = first, *b = second;
    if (a->type != b->type || base_guid(a) != base_guid(b))
        return false;
    return a->guid == b->guid || listed_ends_have_one_name(a, b);
}

/* The planes of an XDR port have one GUID under several numbers. */
static Draft *other_plane(const PortList *list, const ListedEnd *end)
{
    Draft *draft = g_hash_table_lookup(list->by_guid, &end->guid);
    return draft && draft->lowest.type == end->type &&
                   listed_ends_have_one_name(&draft->lowest, end)
               ? draft
               : NULL;
}

static bool place_end(PortList *list, const ListedEnd *end, Place *place, GError **error)
{
    if (!end->number || end->number > MAX_PORTS)
        return text_file_fail(list->file, end->line, error, "expected port numbers from 1 to %u",
                              MAX_PORTS);
    Draft *draft = g_hash_table_lookup(list->by_end, end);
    if (!draft)
        draft = other_plane(list, end);
    if (!draft) {
        draft = g_new0(Draft, 1);
        draft->lowest = *end;
        draft->first = *end;
        g_ptr_array_add(list->drafts, draft);
        g_hash_table_insert(list->by_end, &draft->first, draft);
        g_hash_table_insert(list->by_guid, &draft->first.guid, draft);
    }
    if (end->number < draft->lowest.number)
        draft->lowest = *end;
    draft->port_count = MAX(draft->port_count, end->number);
    *place = (Place){draft, end->guid, end->lid, end->number};
    return dump_check_node_count(list->file, list->drafts->len, error);
}

bool port_list_add(PortList *list, const ListedPort *port, GError **error)
{
    Row row = {
        .rate = port->rate, .state = port->state, .phys = port->phys, .line = port->near.line};
    if (!place_end(list, &port->near, &row.near, error) ||
        (port->far.type && !place_end(list, &port->far, &row.far, error)))
        return false;
    g_array_append_val(list->rows, row);
    return true;
}

static bool add_node(PortList *list, Draft *draft, GError **error)
{
    const ListedEnd *end = &draft->lowest;
    if (fabric_node(list->fabric, end->guid))
        return text_file_fail(list->file, end->line, error,
                              "two nodes have a port with the GUID " GUID_FORMAT, end->guid);
    draft->node = fabric_add_node(list->fabric, end->guid, end->type, draft->port_count);
    draft->node->facts.guid_of_port = end->type != NODE_SWITCH;
    node_set_description(list->fabric, draft->node, end->name, end->name_length);
    return true;
}

static Port *port_at(const Place *place)
{
    const Draft *draft = place->draft;
    Port *end_port = &draft->node->ports[node_is_switch(draft->node) ? 0 : place->number];
    end_port->facts.guid = place->guid;
    if (!end_port->facts.lid)
        port_record_lid(end_port, place->lid);
    return &draft->node->ports[place->number];
}

static void connect_ports(Fabric *fabric, Port *near, Port *far)
{
    if (!near->peer && !far->peer && near != far)
        fabric_link(fabric, near, far);
    else if (!near->peer)
        port_record_claim(near, far);
    else if (!far->peer)
        port_record_claim(far, near);
}

static void build(PortList *list, GError **shortfall)
{
    const Row *rows = (const Row *)list->rows->data;
    for (unsigned i = 0; i < list->rows->len; i++) {
        Port *near = port_at(&rows[i].near);
        if (rows[i].far.draft || rows[i].state > STATE_DOWN)
            port_record_link(near, rows[i].rate);
        near->facts.state = rows[i].state;
        near->facts.phys = rows[i].phys ?: near->facts.phys;
    }

    unsigned links = 0;
    for (unsigned i = 0; i < list->rows->len; i++) {
        if (!rows[i].far.draft)
            continue;
        Port *near = port_at(&rows[i].near), *far = port_at(&rows[i].far);
        if (!far->facts.phys && !*shortfall)
            text_file_fail(list->file, list->file->line, shortfall,
                           "the dump is truncated or an excerpt: it has no line for %s, which line "
                           "%u links to %s",
                           port_label(far).text, rows[i].line, port_label(near).text);
        if (!far->facts.phys)
            port_record_link(far, rows[i].rate);
        connect_ports(list->fabric, near, far);
        links += near->peer != NULL;
    }
    if (!links && !*shortfall)
        text_file_fail(list->file, list->file->line, shortfall,
                       "the dump is truncated or an excerpt: it has no links");
}

bool port_list_build(PortList *list, Fabric *fabric, GError **shortfall, GError **error)
{
    list->fabric = fabric;
    FOR_EACH(Draft, draft, list->drafts)
        if (!add_node(list, draft, error))
            return false;
    build(list, shortfall);
    return true;
}

PortList *port_list_new(TextFile *file)
{
    PortList *list = g_new(PortList, 1);
    *list = (PortList){file,
                       NULL,
                       g_array_new(false, false, sizeof(Row)),
                       g_ptr_array_new_with_free_func(g_free),
                       g_hash_table_new(hash_node_of_end, ends_share_node),
                       g_hash_table_new(guid_hash, g_int64_equal)};
    return list;
}

void port_list_free(PortList *list)
{
    g_array_unref(list->rows);
    g_ptr_array_unref(list->drafts);
    g_hash_table_unref(list->by_end);
    g_hash_table_unref(list->by_guid);
    g_free(list);
}
