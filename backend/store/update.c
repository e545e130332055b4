#include "backend/store/update.h"

#include "backend/fabric/port.h"
#include "backend/fabric/problems/diagnosis.h"
#include "backend/fabric/reach.h"
#include "backend/store/changes.h"
#include "backend/store/name_index.h"

typedef struct {
    StoredNode *record;
    GPtrArray *keys;
    unsigned only_port; /* the rest of the record is not to be trusted; or 0 */
    bool only_records;  /* likewise */
} NodeUpdate;

/* The switch before it on the way from the local port, and its level. */
typedef struct {
    uint64_t guid, via;
    int64_t level;
} SwitchRoute;

struct StoreUpdate {
    GArray *nodes;     /* NodeUpdate */
    GArray *dismissed; /* GUIDs */
    GArray *routes;    /* SwitchRoute */
    GArray *troubled;  /* GUIDs; NULL if they are as they were */
    bool has_all_names, is_part;
    int64_t name_map;
    uint32_t fresh_since;
};

static void node_update_clear(void *data)
{
    NodeUpdate *node = data;

    g_free(node->record);
    g_ptr_array_unref(node->keys);
}

static StoreUpdate *update_new(const Fabric *fabric)
{
    StoreUpdate *update = g_new(StoreUpdate, 1);

    *update = (StoreUpdate){
        g_array_new(FALSE, FALSE, sizeof(NodeUpdate)), g_array_new(FALSE, FALSE, sizeof(uint64_t)),
        g_array_new(FALSE, FALSE, sizeof(SwitchRoute)), .fresh_since = fabric->status.fresh_since};
    g_array_set_clear_func(update->nodes, node_update_clear);
    return update;
}

void store_update_free(StoreUpdate *update)
{
    if (!update)
        return;
    g_array_unref(update->nodes);
    g_array_unref(update->dismissed);
    g_array_unref(update->routes);
    g_clear_pointer(&update->troubled, g_array_unref);
    g_free(update);
}

/* Not a node whose GUID another has taken over. */
static bool has_row(const Fabric *fabric, const Node *node)
{
    return node->facts.presence != NODE_DISMISSED || fabric_node(fabric, node->guid) == node;
}

/* Takes over the record. */
static void add_node(StoreUpdate *update, const Node *node, StoredNode *record)
{
    NodeUpdate entry = {record, g_ptr_array_new_with_free_func(g_free)};

    name_index_keys(node, entry.keys);
    name_index_former_peers(node, entry.keys);
    g_array_append_val(update->nodes, entry);
}

static void add_troubled(StoreUpdate *update, const Problems *problems)
{
    const Problem *finding;

    update->troubled = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    FOR_EACH(const Problem, row, problems->rows) {
        for (unsigned i = 0; (finding = problem_finding(row, i)); i++) {
            uint64_t ends[] = {finding->at.guid, finding->peer.guid};

            g_array_append_vals(update->troubled, ends, 1 + (ends[1] != 0));
        }
    }
}

/* What only the whole picture shows, for those who will load a part of it. Links that wait for an
 * SM are left out, since anybody who reads them sees that. */
static void add_overview(StoreUpdate *update, const Fabric *fabric)
{
    g_autoptr(Reach) reach = reach_new(fabric, fabric->origin, NULL);
    Problems *problems = problems_renew(NULL, fabric, &(Criteria){.live = true});

    FOR_EACH_NODE(fabric, node) {
        if (!node_is_switch(node) || !reach_has_node(reach, node))
            continue;

        const Port *entry = reach_entry(reach, node);
        SwitchRoute route = {node->guid, entry ? entry->node->guid : 0,
                             tiers_level(problems->tiers, node)};
        g_array_append_val(update->routes, route);
    }
    add_troubled(update, problems);
    problems_free(problems);
}

StoreUpdate *store_update_whole(const Fabric *fabric, const Remembered *remembered)
{
    StoreUpdate *update = update_new(fabric);

    update->name_map = name_map_checksum(fabric->name_map);
    update->has_all_names = update->name_map != remembered->name_map;
    FOR_EACH_NODE(fabric, node) {
        if (!has_row(fabric, node))
            continue;

        const StoredNode *stored = g_hash_table_lookup(remembered->nodes, node);
        g_autofree StoredNode *record = stored_node_new(node, STORED_DATA);
        if (update->has_all_names || !stored || !stored_node_covers(stored, record))
            add_node(update, node, g_steal_pointer(&record));
    }
    FOR_EACH_KEY(StoredNode, record, remembered->nodes)
        if (!fabric_node(fabric, record->guid))
            g_array_append_val(update->dismissed, record->guid);
    if (update->nodes->len || update->dismissed->len)
        add_overview(update, fabric);
    return update;
}

StoreUpdate *store_update_since(const Fabric *fabric, uint64_t since)
{
    StoreUpdate *update = update_new(fabric);

    FOR_EACH_TOUCHED_NODE(fabric, since, node)
        if (has_row(fabric, node))
            add_node(update, node, stored_node_new(node, STORED_DATA));
    if (fabric->links_touched > since)
        add_overview(update, fabric);
    return update;
}

StoreUpdate *store_update_links(const Fabric *fabric, const GPtrArray *ports)
{
    StoreUpdate *update = update_new(fabric);

    update->is_part = true;
    FOR_EACH(const Port, port, ports) {
        const Port *near = node_is_switch(port->node) ? port : port_cabled_peer(port);
        const Port *far = near ? port_cabled_peer(near) : NULL;

        if (!far || !node_is_switch(near->node) || node_is_switch(far->node) ||
            near->facts.state == STATE_UNKNOWN)
            continue;
        add_node(update, far->node, stored_node_new(far->node, STORED_DATA));
        add_node(update, near->node, stored_node_new(near->node, STORED_DATA));
        g_array_index(update->nodes, NodeUpdate, update->nodes->len - 1).only_port = near->number;
    }
    return update;
}

StoreUpdate *store_update_records(const Fabric *fabric)
{
    StoreUpdate *update = update_new(fabric);

    update->is_part = true;
    FOR_EACH_NODE(fabric, node) {
        if (!node->records || !node_is_present(node))
            continue;
        add_node(update, node, stored_node_new(node, STORED_DATA));
        g_array_index(update->nodes, NodeUpdate, update->nodes->len - 1).only_records = true;
    }
    return update;
}

static void write_part(Database *database, const NodeUpdate *node, int64_t time)
{
    const StoredNode *record = node->record;
    g_autofree StoredNode *stored = stored_node_read(database, record->guid);
    NodeContents contents, fresh;

    if (!stored || stored->presence != NODE_PRESENT || stored->port_count != record->port_count ||
        !stored_node_unpack(stored, &contents, STORED_DATA))
        return;
    stored_node_unpack(record, &fresh, STORED_DATA);
    if (node->only_records)
        contents.records = fresh.records;
    else
        contents.ports[node->only_port] = fresh.ports[node->only_port];

    g_autofree StoredNode *merged = stored_node_pack(stored, &contents, STORED_DATA);
    changes_write_node(database, merged, time);
}

static void write_node(Database *database, const NodeUpdate *node, int64_t time, bool is_first)
{
    if (node->only_port || node->only_records)
        write_part(database, node, time);
    else if (is_first)
        stored_node_write(database, node->record);
    else
        changes_write_node(database, node->record, time);
    for (unsigned i = 0; i < node->keys->len; i++)
        database_run(database, "INSERT OR IGNORE INTO names VALUES (?, ?)", "ti",
                     node->keys->pdata[i], node->record->guid);
}

static void write_route(Database *database, const SwitchRoute *route, int64_t time)
{
    database_run(database,
                 "INSERT INTO switches VALUES (?1, ?2, ?3, ?4) ON CONFLICT (guid) DO UPDATE"
                 " SET via = ?3, level = ?4 WHERE via IS NOT ?3 OR level IS NOT ?4",
                 "iiii", route->guid, time, route->via, route->level);
}

static void write_troubled(Database *database, const GArray *guids)
{
    database_run(database, "DELETE FROM names WHERE name = ?", "t", NAME_OF_TROUBLED);
    FOR_EACH_ELEMENT(const uint64_t, guid, guids)
        database_run(database, "INSERT OR IGNORE INTO names VALUES (?, ?)", "ti", NAME_OF_TROUBLED,
                     *guid);
}

void store_update_write(Database *database, const StoreUpdate *update, Look *look)
{
    /* The first picture is no change, nor is it one from the little that an older release knew. */
    bool is_first = !store_fresh_since(database);

    if (update->has_all_names) {
        database_run(database, "DELETE FROM names", "");
        database_set_property(database, "name_map", update->name_map);
    }
    for (unsigned i = 0; i < update->nodes->len; i++)
        write_node(database, &g_array_index(update->nodes, NodeUpdate, i), look->ended, is_first);
    if (update->is_part)
        return;
    for (unsigned i = 0; i < update->dismissed->len; i++)
        changes_dismiss_node(database, g_array_index(update->dismissed, uint64_t, i), look->ended);
    for (unsigned i = 0; i < update->routes->len; i++)
        write_route(database, &g_array_index(update->routes, SwitchRoute, i), look->ended);
    if (update->troubled)
        write_troubled(database, update->troubled);
    database_set_property(database, "fresh_since", update->fresh_since);
    if (is_first && update->fresh_since)
        database_set_property(database, "kept_since", look->began);

    /* The latest look has the highest row. */
    database_run(database, "DELETE FROM looks WHERE rowid = ? AND began = ?", "ii", look->row,
                 look->began);
    database_run(database, "INSERT INTO looks VALUES (?, ?)", "ii", look->began, look->ended);
    look->row = database_number(database, "SELECT last_insert_rowid()", "");
}
