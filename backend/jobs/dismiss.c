#include "backend/jobs/dismiss.h"

#include "backend/fabric/port.h"
#include "backend/fabric/replaced.h"
#include "backend/jobs/engine.h"
#include "backend/jobs/store_writer.h"
#include "backend/store/changes.h"
#include "backend/store/store.h"

typedef struct {
    uint64_t guid;
    uint32_t read_at;
} GoneNode;

typedef struct {
    Request request;
    GArray *guids; /* to be dismissed */
    bool anyway;
    GArray *gone; /* GoneNode: to be looked up */
    Engine *engine;
    char *folder;
} DismissRequest;

/* If the node was replaced, its cables that are still down count as missing at the new one. */
static void pass_cables_on(Fabric *fabric, Node *gone)
{
    Node *successor = node_successor(gone);

    FOR_EACH_PORT(gone, port) {
        Port *far = port_cabled_peer(port);
        if (!successor || !far || port->number > successor->port_count ||
            !node_is_present(far->node))
            continue;

        Port *heir = &successor->ports[port->number];
        far->former_peer = heir;
        fabric_touch_port(fabric, far);
        if (!port_last_peer(heir)) {
            heir->former_peer = far;
            heir->facts.last_seen = far->facts.last_seen;
            fabric_touch_port(fabric, heir);
        }
    }
}

static void forget_in_picture(Fabric *fabric, const GArray *guids)
{
    for (unsigned i = 0; i < guids->len; i++) {
        Node *node = fabric_node(fabric, g_array_index(guids, uint64_t, i));

        if (node && node->facts.presence == NODE_GONE) {
            pass_cables_on(fabric, node);
            node->facts.presence = NODE_DISMISSED;
            fabric_touch_node(fabric, node);
        }
    }
    FOR_EACH_NODE(fabric, node) {
        FOR_EACH_PORT(node, port) {
            if (port->former_peer && port->former_peer->node->facts.presence == NODE_DISMISSED) {
                port->former_peer = NULL;
                fabric_touch_port(fabric, port);
            }
        }
    }
}

static void finish(void *data)
{
    DismissRequest *dismiss = data;

    if (dismiss->guids->len && (!dismiss->request.error || dismiss->anyway))
        forget_in_picture(dismiss->engine->fabric, dismiss->guids);
    fabric_free_replaced_readings(dismiss->engine->fabric);
    engine_finish(dismiss->engine, &dismiss->request);
}

static void write_store(void *data)
{
    DismissRequest *dismiss = data;
    g_autoptr(Database) database = store_open(dismiss->folder);
    int64_t now = g_get_real_time();

    database_begin(database, true);
    for (unsigned i = 0; i < dismiss->guids->len; i++)
        changes_dismiss_node(database, g_array_index(dismiss->guids, uint64_t, i), now);
    database_end(database, &dismiss->request.error);
}

/* 0 unless it is dismissed now. */
static int64_t dismissed_at(Database *database, uint64_t guid)
{
    return database_number(database,
                           "SELECT max(time) FROM changes JOIN nodes USING (guid)"
                           " WHERE guid = ? AND presence = ? AND port = ? AND fact = ?",
                           "iiii", guid, (int64_t)NODE_DISMISSED, (int64_t)WHOLE_NODE,
                           (int64_t)FACT_PRESENCE);
}

/* A node that has been back since is not dismissed, though the store may not know that yet. */
static void read_store(void *data)
{
    DismissRequest *dismiss = data;
    g_autoptr(Database) database = store_open(dismiss->folder);

    database_begin(database, false);
    for (unsigned i = 0; i < dismiss->gone->len; i++) {
        const GoneNode *node = &g_array_index(dismiss->gone, GoneNode, i);

        if (dismissed_at(database, node->guid) > node->read_at * G_TIME_SPAN_SECOND)
            g_array_append_val(dismiss->guids, node->guid);
    }
    database_end(database, &dismiss->request.error);
}

static void start(Engine *engine, Request *request)
{
    DismissRequest *dismiss = (DismissRequest *)request;

    dismiss->engine = engine;
    dismiss->folder = g_strdup(engine_state_dir(engine, &request->error));
    FOR_EACH_NODE(engine->fabric, node)
        if (dismiss->gone && node->facts.presence == NODE_GONE)
            g_array_append_vals(dismiss->gone, &(GoneNode){node->guid, node->facts.read_at}, 1);
    if (dismiss->folder && (dismiss->gone ?: dismiss->guids)->len)
        engine_run_beside(engine, dismiss->gone ? read_store : write_store, finish, dismiss);
    else
        finish(dismiss);
}

static void clear(Request *request)
{
    DismissRequest *dismiss = (DismissRequest *)request;

    g_array_unref(dismiss->guids);
    g_clear_pointer(&dismiss->gone, g_array_unref);
    g_free(dismiss->folder);
}

Request *dismiss_request_new(GArray *guids, bool anyway)
{
    DismissRequest *dismiss = g_new(DismissRequest, 1);

    *dismiss = (DismissRequest){{start, clear}, guids, anyway};
    return &dismiss->request;
}

Request *recall_dismissed_request_new(void)
{
    Request *request = dismiss_request_new(g_array_new(FALSE, FALSE, sizeof(uint64_t)), false);

    ((DismissRequest *)request)->gone = g_array_new(FALSE, FALSE, sizeof(GoneNode));
    return request;
}
