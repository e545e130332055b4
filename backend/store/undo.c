#include "backend/store/undo.h"

#include "backend/fabric/names.h"
#include "backend/fabric/port.h"
#include "backend/store/changes.h"
#include "backend/store/error_totals.h"
#include "backend/store/history.h"
#include "backend/store/loader.h"

/* For so long a change is recent to the screen, and to the check for stuck links. */
#define RECENT (10 * G_TIME_SPAN_MINUTE)

#define ERROR_COLUMNS "guid, port, counter, total"
#define LATER_CHANGES "rowid >= ? AND visit(time, guid, port, fact, old) ORDER BY rowid DESC"

struct Undo {
    Loader loader;
    DataSet data;
    GPtrArray *errors; /* by node index: NULL, or the totals of each port's error counters */

    /* While changes are undone. */
    int64_t goal, first_row;
    Node *node;

    /* Of the fabric as it stands. */
    int64_t time, last_change;
    bool has_errors, is_sound;
};

Undo *undo_new(Fabric *fabric, DataSet unwanted)
{
    Undo *undo = g_new0(Undo, 1);

    undo->loader.fabric = fabric;
    undo->data = STORED_DATA & ~unwanted;
    undo->errors = g_ptr_array_new_with_free_func(g_free);
    return undo;
}

void undo_free(Undo *undo)
{
    g_clear_pointer(&undo->loader.claims, g_ptr_array_unref);
    g_ptr_array_unref(undo->errors);
    g_free(undo);
}

static uint64_t *errors_of(Undo *undo, const Node *node, unsigned port)
{
    if (undo->errors->len <= node->index)
        g_ptr_array_set_size(undo->errors, (int)node->index + 1);
    if (!undo->errors->pdata[node->index])
        undo->errors->pdata[node->index] =
            g_new0(uint64_t, (node->port_count + 1) * ERROR_COUNTERS);
    return (uint64_t *)undo->errors->pdata[node->index] + (size_t)port * ERROR_COUNTERS;
}

static void read_errors(Undo *undo, Rows *rows)
{
    Database *database = undo->loader.database;

    while (database_next(database, rows)) {
        const Node *node = fabric_node(undo->loader.fabric, sqlite3_column_int64(rows, 0));
        unsigned port = sqlite3_column_int(rows, 1), counter = sqlite3_column_int(rows, 2);

        if (node && port <= node->port_count && counter < ERROR_COUNTERS)
            errors_of(undo, node, port)[counter] = sqlite3_column_int64(rows, 3);
    }
}

/* A switch has more ports once it is set up for split cables. That makes it another node. */
static Node *resize(Undo *undo, Node *node, unsigned port_count)
{
    Loader *loader = &undo->loader;
    Node *resized = fabric_add_node(loader->fabric, node->guid, node->type, port_count);

    g_ptr_array_add(loader->claims, g_new0(Claim, port_count + 1));
    resized->facts = node->facts;
    node->facts.presence = NODE_DISMISSED;
    node_set_description(loader->fabric, resized, node->description, SIZE_MAX);
    for (unsigned n = 0; n <= MIN(port_count, node->port_count); n++) {
        resized->ports[n].facts = node->ports[n].facts;
        *loader_claim(loader, &resized->ports[n]) = *loader_claim(loader, &node->ports[n]);
    }
    return resized;
}

static void undo_of_node(Undo *undo, Node *node, unsigned fact, sqlite3_value *old)
{
    uint64_t value = sqlite3_value_int64(old);

    if (fact == FACT_DESCRIPTION)
        node_set_description(undo->loader.fabric, node, (const char *)sqlite3_value_text(old),
                             SIZE_MAX);
    else if (fact == FACT_PRESENCE)
        node->facts.presence = MIN(value, NODE_DISMISSED);
    else if (fact == FACT_TYPE)
        node->type = CLAMP(value, NODE_ADAPTER, NODE_ROUTER);
    else if (fact == FACT_PORT_COUNT)
        resize(undo, node, MIN(value, MAX_PORTS));
    else if (!node_fact_set(&node->facts, fact, value))
        stored_records_undo(undo->loader.fabric, node, WHOLE_NODE, fact, old);
}

static void undo_of_port(Undo *undo, Port *port, unsigned fact, sqlite3_value *old)
{
    uint64_t value = sqlite3_value_int64(old);

    if (port_fact_set(&port->facts, fact, value))
        return;
    if (fact == FACT_PEER)
        loader_claim(&undo->loader, port)->peer = value;
    else if (fact == FACT_PEER_PORT)
        loader_claim(&undo->loader, port)->peer_port = value;
    else if (fact == FACT_LINKED)
        loader_claim(&undo->loader, port)->linked = value;
    else if (fact - FACT_FIRST_COUNTER >= ERROR_COUNTERS)
        stored_records_undo(undo->loader.fabric, port->node, port->number, fact, old);
    else if (undo->data & DATA_BIT(DATA_COUNTERS))
        errors_of(undo, port->node, port->number)[fact - FACT_FIRST_COUNTER] = value;
}

/* Changes come the latest first. */
static void undo_change(sqlite3_value **row, void *data)
{
    Undo *undo = data;
    int64_t at = sqlite3_value_int64(row[0]);
    uint64_t guid = sqlite3_value_int64(row[1]);
    int number = sqlite3_value_int(row[2]);
    unsigned fact = sqlite3_value_int(row[3]);
    Node *node = undo->node;

    /* They come in runs about one node, which its own changes may replace. */
    if (!node || node->guid != guid || node->facts.presence == NODE_DISMISSED)
        node = undo->node = fabric_node(undo->loader.fabric, guid);
    if (!node || number > MAX_PORTS)
        return;
    if (at <= undo->goal) {
        if (number > 0 && number <= node->port_count && !node->ports[number].facts.changed_at &&
            fact <= FACT_LINKED)
            node->ports[number].facts.changed_at = at / G_USEC_PER_SEC;
    } else if (number < 0) {
        undo_of_node(undo, node, fact, row[4]);
    } else {
        node = number > node->port_count ? resize(undo, node, number) : node;
        undo_of_port(undo, &node->ports[number], fact, row[4]);
    }
}

/* The store has such a node as it last was. */
static void put_out_of_reach(Undo *undo, Node *node, int64_t time)
{
    int64_t gone_at =
        node->facts.presence != NODE_GONE
            ? 0
            : database_number(
                  undo->loader.database,
                  "SELECT max(time) FROM changes WHERE guid = ? AND fact = ? AND time <= ?", "iii",
                  node->guid, (int64_t)FACT_PRESENCE, time);

    for (unsigned n = 0; n <= node->port_count; n++) {
        Port *port = &node->ports[n];
        Claim *claim = loader_claim(&undo->loader, port);

        if (claim->linked)
            port->facts.last_seen = gone_at / G_USEC_PER_SEC;
        claim->linked = false;
        port_facts_forget_state(&port->facts);
    }
}

static void apply_errors(Undo *undo, Node *node)
{
    const uint64_t *totals =
        node->index < undo->errors->len ? undo->errors->pdata[node->index] : NULL;

    FOR_EACH_PORT(node, port) {
        Reading reading = {port_id(port), READING_GOOD, .known = COUNTER_BIT(ERROR_COUNTERS) - 1};

        if (totals)
            memcpy(reading.values, totals + (size_t)port->number * ERROR_COUNTERS,
                   ERROR_COUNTERS * sizeof *totals);
        if (port_is_up(port) || loader_claim(&undo->loader, port)->peer_port)
            counters_apply(undo->loader.fabric, &reading);
    }
}

static void finish_node(Undo *undo, Node *node, int64_t time, bool with_errors)
{
    if (!node_is_present(node))
        put_out_of_reach(undo, node, time);
    else if (with_errors)
        apply_errors(undo, node);
    FOR_EACH_PORT(node, port)
        loader_claim(&undo->loader, port)->last_seen = port->facts.last_seen;
}

static void load_all(Undo *undo, Database *database)
{
    undo->loader = loader_new(database, undo->loader.fabric, undo->data);
    undo->loader.is_verbatim = true;
    loader_add_all(&undo->loader);
    read_errors(undo, database_query(database, "SELECT " ERROR_COLUMNS " FROM errors", ""));
    database_visit(database,
                   database_query(database, "SELECT 1 FROM changes WHERE " LATER_CHANGES, "i",
                                  undo->first_row),
                   undo_change, undo);
}

/* Makes it what the store has now. */
static void load_again(Undo *undo, Node *node, const StoredNode *record)
{
    NodeContents contents;

    if (!stored_node_unpack(record, &contents, undo->data))
        return database_set_damaged(undo->loader.database, "a node's facts make no sense");
    node_free_counters(node);
    fabric_touch_node(undo->loader.fabric, node);
    if (node->port_count != record->port_count)
        node = resize(undo, node, record->port_count);
    records_unref(g_steal_pointer(&node->records));
    stored_records_add_to(node, contents.records);
    node->type = record->type;
    node->facts = contents.facts;
    node->facts.presence = record->presence;
    node_set_description(undo->loader.fabric, node, record->description, SIZE_MAX);
    for (unsigned n = 0; n <= node->port_count; n++) {
        const StoredPort *port = &contents.ports[n];

        node->ports[n].facts = port->facts;
        *loader_claim(&undo->loader, &node->ports[n]) =
            (Claim){port->peer, 0, port->peer_port, port->linked};
    }
}

static void reload_node(Undo *undo, uint64_t guid)
{
    Database *database = undo->loader.database;
    StoredNode *record = stored_node_read(database, guid);
    Node *node = fabric_node(undo->loader.fabric, guid);

    if (!node) {
        loader_add(&undo->loader, g_steal_pointer(&record));
    } else if (record) {
        load_again(undo, node, record);
    } else {
        node->facts.presence = NODE_DISMISSED;
        fabric_touch_node(undo->loader.fabric, node);
    }
    g_free(record);
    read_errors(
        undo,
        database_query(database, "SELECT " ERROR_COLUMNS " FROM errors WHERE guid = ?", "i", guid));
    undo->node = NULL;
    database_visit(database,
                   database_query(database,
                                  "SELECT 1 FROM changes WHERE guid = ? AND " LATER_CHANGES, "ii",
                                  guid, undo->first_row),
                   undo_change, undo);
}

/* Those that changed between the two times, or whose changes are recent at only one of them. */
static Rows *nodes_that_differ(const Undo *undo, Database *database, int64_t time)
{
    return database_query(database,
                          "SELECT guid FROM changes WHERE rowid >= ? AND rowid < ?"
                          " UNION SELECT guid FROM changes WHERE rowid >= ? AND rowid < ?",
                          "iiii", history_row_after(database, MIN(time, undo->last_change)),
                          history_row_after(database, MAX(time, undo->last_change)),
                          history_row_after(database, MIN(time, undo->time) - RECENT),
                          history_row_after(database, MAX(time, undo->time) - RECENT));
}

static void reload(Undo *undo, Database *database, int64_t time, bool with_errors)
{
    bool is_known = undo->is_sound && undo->has_errors == with_errors &&
                    undo->time >= database_property(database, "kept_since");
    Rows *rows = is_known ? nodes_that_differ(undo, database, time)
                          : database_query(database, "SELECT guid FROM nodes", "");

    undo->loader.database = database;
    while (database_next(database, rows))
        reload_node(undo, sqlite3_column_int64(rows, 0));
}

static void unlink_touched(Fabric *fabric, uint64_t since)
{
    g_autofree bool *is_touched = g_new0(bool, fabric->nodes->len);

    FOR_EACH_TOUCHED_NODE(fabric, since, node)
        is_touched[node->index] = true;
    FOR_EACH_NODE(fabric, node) {
        FOR_EACH_PORT(node, port) {
            if (!port->peer || is_touched[node->index] || is_touched[port->neighbour->index]) {
                port->peer = port->former_peer = NULL;
                port->neighbour = NULL;
            }
        }
    }
}

void undo_to(Undo *undo, Database *database, int64_t time, bool with_errors)
{
    Fabric *fabric = undo->loader.fabric;
    uint64_t touches = fabric->touches;

    undo->goal = time;
    undo->first_row = history_row_after(database, time - RECENT);
    with_errors &= (undo->data & DATA_BIT(DATA_COUNTERS)) != 0;
    if (undo->loader.claims) {
        reload(undo, database, time, with_errors);
        unlink_touched(fabric, touches);
    } else {
        load_all(undo, database);
    }
    FOR_EACH_TOUCHED_NODE(fabric, touches, node)
        finish_node(undo, node, time, with_errors);
    loader_link(&undo->loader);
    g_ptr_array_set_size(undo->errors, 0);
    undo->time = time;
    undo->last_change = history_step(database, time + 1, false);
    undo->has_errors = with_errors;
    undo->is_sound = database_check(database, NULL);
}
