#include "backend/store/remembered.h"

#include "backend/fabric/port.h"
#include "backend/store/other_runs.h"

uint32_t store_seen_at(Database *database)
{
    return database_number(database, "SELECT ended FROM looks ORDER BY rowid DESC LIMIT 1", "") /
           G_USEC_PER_SEC;
}

uint32_t store_fresh_since(Database *database)
{
    return database_property(database, "fresh_since");
}

static void take_rows(Remembered *remembered, Database *database, Rows *rows)
{
    NodeContents contents;

    while (database_next(database, rows)) {
        g_autofree StoredNode *record = stored_node_from_row(database, rows);

        if (!record)
            return;
        if (record->presence == NODE_DISMISSED) {
            g_hash_table_remove(remembered->nodes, record);
        } else if (stored_node_unpack(record, &contents, ALL_DATA)) {
            contents.records = (StoredRecords){0};
            g_hash_table_add(remembered->nodes, stored_node_pack(record, &contents, NEEDS(STATES)));
        } else {
            database_set_damaged(database, "a node's facts make no sense");
        }
    }
}

Remembered *remembered_read(Database *database, Remembered *earlier)
{
    int64_t kept_since = database_property(database, "kept_since");
    Remembered *remembered = earlier;

    if (earlier && kept_since && earlier->kept_since == kept_since) {
        take_rows(remembered, database,
                  database_query(database,
                                 "SELECT " NODE_COLUMNS " FROM nodes WHERE guid IN"
                                 " (SELECT guid FROM changes NOT INDEXED WHERE rowid > ?)",
                                 "i", earlier->last_change));
    } else {
        remembered_free(earlier);
        remembered = g_new(Remembered, 1);
        remembered->nodes = g_hash_table_new_full(guid_hash, g_int64_equal, g_free, NULL);
        remembered->foreign = g_hash_table_new(NULL, NULL);
        take_rows(remembered, database,
                  database_query(database, "SELECT " NODE_COLUMNS " FROM nodes", ""));
    }
    remembered->kept_since = kept_since;
    remembered->last_change = changes_last_row(database);
    remembered->seen_at = store_seen_at(database);
    remembered->name_map = database_property(database, "name_map");
    return remembered;
}

void remembered_free(Remembered *remembered)
{
    if (!remembered)
        return;
    g_hash_table_unref(remembered->nodes);
    g_hash_table_unref(remembered->foreign);
    g_free(remembered);
}

static Node *find_or_add_as_gone(const Remembered *remembered, Fabric *fabric, uint64_t guid)
{
    const StoredNode *record = g_hash_table_lookup(remembered->nodes, &guid);
    Node *node = fabric_node(fabric, guid);
    NodeContents contents;

    if (node || !record || g_hash_table_contains(remembered->foreign, record))
        return node;

    StoredNode gone = *record;
    gone.presence = NODE_GONE;
    stored_node_unpack(record, &contents, DATA_BIT(DATA_STATES));
    return stored_node_add_to(fabric, &gone, &contents);
}

static void set_former_peer(Fabric *fabric, Port *port, Port *peer, uint32_t last_seen)
{
    if (port_last_peer(port))
        return;
    port->former_peer = peer;
    port->facts.last_seen = last_seen;
    fabric_touch_port(fabric, port);
}

static bool has_port_without_peer(const Node *node)
{
    FOR_EACH_PORT(node, port)
        if (!port_last_peer(port))
            return true;
    return false;
}

/* A gone node is added behind those that there are, so its own links have their turn too. */
void remembered_restore(const Remembered *remembered, Fabric *fabric)
{
    NodeContents contents;

    FOR_EACH_NODE(fabric, node) {
        const StoredNode *record =
            has_port_without_peer(node) ? g_hash_table_lookup(remembered->nodes, node) : NULL;

        if (!record || node->facts.presence == NODE_DISMISSED)
            continue;
        stored_node_unpack(record, &contents, DATA_BIT(DATA_STATES));
        for (unsigned n = 1; n <= MIN(node->port_count, record->port_count); n++) {
            const StoredPort *stored = &contents.ports[n];
            Port *near = &node->ports[n];

            if (port_last_peer(near) || !stored->peer_port ||
                stored->facts.obstacle == OBSTACLE_DUPLICATE)
                continue;

            Node *far = find_or_add_as_gone(remembered, fabric, stored->peer);
            if (!far || stored->peer_port > far->port_count ||
                &far->ports[stored->peer_port] == near)
                continue;

            uint32_t last_seen = stored_node_last_seen(record, stored, remembered->seen_at);
            if (!near->facts.guid)
                near->facts.guid = stored->facts.guid;
            set_former_peer(fabric, near, &far->ports[stored->peer_port], last_seen);
        }
    }
}
