#include "backend/jobs/change/shared_records.h"

#include "backend/fabric/names.h"
#include "backend/jobs/store_writer.h"
#include "backend/store/state.h"

#include <unistd.h>

#define LOCK_PAUSE_MS 50
#define LOCK_TIMEOUT (15 * G_TIME_SPAN_SECOND)

typedef struct {
    Engine *engine;
    char *path;
    PortRecords *records; /* NULL while there is `error`, or they must be read again */
    GError *error;
    struct stat stamp;    /* of the file that they came from */
    unsigned nodes_known; /* how many the fabric had when its disable records were last set */
    int lock;

    struct {
        PortRecords *records; /* NULL unless they are being saved */
        Finished *then;
        void *data;
        GError *error;
    } save;
} SharedRecords;

static void *shared_records_create(Engine *engine)
{
    SharedRecords *shared = g_new(SharedRecords, 1);

    *shared = (SharedRecords){engine, .lock = -1};
    return shared;
}

static void shared_records_destroy(void *service)
{
    SharedRecords *shared = service;

    if (shared->lock >= 0)
        close(shared->lock);
    port_records_free(shared->records);
    g_clear_error(&shared->error);
    g_free(shared->path);
    g_free(shared);
}

static SharedRecords *shared_records_of(Engine *engine)
{
    static const ServiceType type = {.create = shared_records_create,
                                     .destroy = shared_records_destroy};

    return engine_service(engine, &type);
}

RecordedPort port_to_record(const Port *port)
{
    if (!port)
        return (RecordedPort){0};

    const Node *node = port->node;
    RecordedPort recorded = {node->guid,       port->facts.guid, node->type, node->facts.device_id,
                             node->port_count, port->number};
    g_strlcpy(recorded.description, node->description ? node->description : "",
              sizeof recorded.description);
    return recorded;
}

Port *recorded_port(const Fabric *fabric, const RecordedPort *recorded)
{
    Node *node = recorded->node_guid ? fabric_node(fabric, recorded->node_guid) : NULL;

    return node && recorded->number <= node->port_count ? &node->ports[recorded->number] : NULL;
}

static Port *recall_port(Fabric *fabric, const RecordedPort *recorded)
{
    if (recorded->node_guid && !fabric_node(fabric, recorded->node_guid)) {
        Node *node =
            fabric_add_node(fabric, recorded->node_guid, recorded->type, recorded->port_count);

        node->facts.presence = NODE_GONE;
        node->facts.device_id = recorded->device_id;
        if (*recorded->description)
            node_set_description(fabric, node, recorded->description, sizeof recorded->description);
    }

    Port *port = recorded_port(fabric, recorded);
    if (port && !port->facts.guid && recorded->port_guid) {
        port->facts.guid = recorded->port_guid;
        fabric_touch_port(fabric, port);
    }
    return port;
}

static void recall_peer(Fabric *fabric, Port *port, Port *peer)
{
    if (port->peer || port->former_peer)
        return;
    port->former_peer = peer;
    fabric_touch_port(fabric, port);
}

/* What a disabled port led to is out of sight, but must still be found by its name. */
static void recall_link(Fabric *fabric, Port *port, const PortRecord *record)
{
    Port *peer = port->peer ? NULL : recall_port(fabric, &record->peer);

    if (peer) {
        recall_peer(fabric, port, peer);
        recall_peer(fabric, peer, port);
    }
}

static void set_disable_records(Fabric *fabric, void *disable_records)
{
    g_hash_table_unref(fabric->disable_records);
    fabric->disable_records = disable_records;
    fabric->revision++;
}

static void add_disable_records(GHashTable *disable_records, const Fabric *fabric,
                                const GArray *ports, bool returned)
{
    FOR_EACH_ELEMENT(PortRecord, record, ports) {
        const Port *port = recorded_port(fabric, &record->port);

        if (port) {
            DisableRecord *disabling = g_new(DisableRecord, 1);

            *disabling = record->disabling;
            disabling->has_returned = returned;
            g_hash_table_insert(disable_records, GUINT_TO_POINTER(port_id(port)), disabling);
        }
    }
}

static GHashTable *disable_records_of(const Fabric *fabric, const PortRecords *records)
{
    GHashTable *disable_records = g_hash_table_new_full(NULL, NULL, NULL, g_free);

    add_disable_records(disable_records, fabric, records->returned, true);
    add_disable_records(disable_records, fabric, records->disabled, false);
    return disable_records;
}

static void place_disable_records(SharedRecords *shared)
{
    Fabric *fabric = shared->engine->fabric;

    /* A node that is recalled as a peer may itself have disabled ports. */
    do {
        shared->nodes_known = fabric->nodes->len;
        FOR_EACH_ELEMENT(PortRecord, record, shared->records->disabled) {
            Port *port = recorded_port(fabric, &record->port);

            if (port)
                recall_link(fabric, port, record);
        }
    } while (shared->nodes_known != fabric->nodes->len);
    if (!shared->records->disabled->len && !shared->records->returned->len &&
        !g_hash_table_size(fabric->disable_records))
        return;
    set_disable_records(fabric, disable_records_of(fabric, shared->records));
    engine_publish(shared->engine, set_disable_records,
                   disable_records_of(fabric, shared->records));
}

static bool find_path(SharedRecords *shared, GError **error)
{
    const char *folder = shared->path ? NULL : engine_state_dir(shared->engine, error);

    if (folder)
        shared->path = g_build_filename(folder, "ports.json", NULL);
    return shared->path;
}

static void forget(SharedRecords *shared)
{
    g_clear_pointer(&shared->records, port_records_free);
    g_clear_error(&shared->error);
    shared->nodes_known = 0;
}

PortRecords *shared_records_read(Engine *engine, GError **error)
{
    SharedRecords *shared = shared_records_of(engine);

    if (!find_path(shared, error))
        return NULL;
    if (shared->lock < 0 && state_has_changed(shared->path, &shared->stamp))
        forget(shared);
    if (!shared->records && !shared->error)
        shared->records = port_records_read(shared->path, &shared->error);
    if (shared->error)
        g_propagate_error(error, g_error_copy(shared->error));
    else if (shared->nodes_known != engine->fabric->nodes->len)
        place_disable_records(shared);
    return shared->records;
}

bool shared_records_is_stored(Engine *engine)
{
    return shared_records_of(engine)->stamp.st_ino;
}

static void write_file(void *data)
{
    SharedRecords *shared = data;

    port_records_write(shared->path, shared->save.records, &shared->save.error);
}

static void file_written(void *data)
{
    SharedRecords *shared = data;
    g_autoptr(PortRecords) records = g_steal_pointer(&shared->save.records);

    forget(shared);
    if (!shared->save.error) {
        shared->records = g_steal_pointer(&records);
        state_has_changed(shared->path, &shared->stamp);
        place_disable_records(shared);
    }
    shared->save.then(g_steal_pointer(&shared->save.error), shared->save.data);
}

void shared_records_save(Engine *engine, Finished *then, void *data)
{
    SharedRecords *shared = shared_records_of(engine);

    shared->save.records = g_steal_pointer(&shared->records);
    shared->save.then = then;
    shared->save.data = data;
    engine_run_beside(engine, write_file, file_written, shared);
}

bool shared_records_is_saving(Engine *engine)
{
    return shared_records_of(engine)->save.records;
}

typedef struct {
    SharedRecords *shared;
    LockWait wait;
    int64_t deadline; /* monotonic */
    Finished *then;
    void *data;
} Waiter;

static bool take_lock(SharedRecords *shared, GError **error)
{
    if (shared->lock >= 0 || !find_path(shared, error))
        return false;
    shared->lock = state_try_lock(shared->path, error);
    if (shared->lock < 0)
        return false;
    /* Two writes within one clock tick can leave the same stamp. */
    state_has_changed(shared->path, &shared->stamp);
    forget(shared);
    if (!shared_records_read(shared->engine, error))
        shared_records_unlock(shared->engine);
    return shared->lock >= 0;
}

static bool may_wait(const Waiter *waiter)
{
    if (waiter->wait == LOCK_UNLESS_STOPPING && waiter->shared->engine->stopping)
        return false;
    /* What we are still saving may be a `keep`, which a revert must not overtake. */
    return waiter->wait != LOCK_IF_FREE &&
           (g_get_monotonic_time() < waiter->deadline || waiter->shared->save.records);
}

static void try_lock(void *data)
{
    Waiter *waiter = data;
    GError *error = NULL;

    if (!take_lock(waiter->shared, &error) && !error) {
        if (may_wait(waiter)) {
            engine_after(waiter->shared->engine, LOCK_PAUSE_MS, try_lock, waiter);
            return;
        }
        error = g_error_new(G_FILE_ERROR, G_FILE_ERROR_AGAIN,
                            "another change is under way on this subnet; try again");
    }
    waiter->then(error, waiter->data);
    engine_allow_stop(waiter->shared->engine);
    g_free(waiter);
}

void shared_records_lock(Engine *engine, LockWait wait, Finished *then, void *data)
{
    Waiter *waiter = g_new(Waiter, 1);

    *waiter = (Waiter){shared_records_of(engine), wait, g_get_monotonic_time() + LOCK_TIMEOUT, then,
                       data};
    engine_delay_stop(engine);
    try_lock(waiter);
}

void shared_records_unlock(Engine *engine)
{
    SharedRecords *shared = shared_records_of(engine);

    close(shared->lock);
    shared->lock = -1;
}

bool shared_records_is_busy(const GError *error)
{
    return g_error_matches(error, G_FILE_ERROR, G_FILE_ERROR_AGAIN);
}

void shared_records_recall_drained(Engine *engine)
{
    const PortRecords *records = shared_records_read(engine, NULL);

    if (!records)
        return;
    FOR_EACH_ELEMENT(PortRecord, record, records->disabled)
        if (record->disabling.drained)
            recall_port(engine->fabric, &record->port);
    shared_records_read(engine, NULL);
}

void shared_records_add_reverts(Engine *engine, const ChangeRecord *change, GArray *steps)
{
    FOR_EACH_ELEMENT(PortRecord, record, change->ports) {
        Port *port = recall_port(engine->fabric, &record->port);
        PlanStep step = {.port = port_id(port),
                         .edit = record->undo,
                         .disabling = record->disabling,
                         .reverts = change->time};

        if (port) {
            recall_link(engine->fabric, port, record);
            g_array_append_val(steps, step);
        }
    }
}
