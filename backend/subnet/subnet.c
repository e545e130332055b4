#include "backend/subnet/subnet.h"

#include "backend/fabric/error.h"
#include "backend/fabric/find.h"
#include "backend/files/dump/dump.h"
#include "backend/files/ibdiagnet/ibdiagnet.h"
#include "backend/jobs/counters.h"
#include "backend/jobs/survey_requests.h"
#include "backend/jobs/worker.h"
#include "backend/netdisc/netdisc.h"
#include "backend/store/fabric_name.h"
#include "backend/store/name_index.h"
#include "backend/store/past.h"
#include "backend/store/remembered.h"
#include "backend/store/state.h"
#include "backend/store/store.h"
#include "backend/store/subnet_folder.h"
#include "backend/subnet/health.h"
#include "backend/subnet/node_index.h"
#include "backend/subnet/recording.h"

#include <glib-unix.h>

#define LOG_CAPACITY 20000

/* An inline worker waits only on the MAD descriptor, so the main context is run this often. */
#define SLICE_MS 10

/* An older picture is no guide to where things are. */
#define OLDEST_PICTURE_SECONDS 3600

/* Another admin may rename the fabric. */
#define NAME_LIFE (2 * G_TIME_SPAN_SECOND)

typedef struct Source {
    const SubnetListener *listener;
    void *owner;
    DataSet known;
    int64_t moment;     /* of a saved fabric, if it says; else 0 */
    Snapshot *snapshot; /* without its fabric and events, which the subnet has taken */

    Worker *worker;
    Settings worker_settings; /* a copy, since the worker's must not change */
    unsigned worker_watch;
    int64_t next_slice;
    char *recalled_from; /* the state folder */
    bool is_watched, is_stopping;
} Source;

Subnet *subnet_new(const Settings *settings, const SubnetListener *listener, void *owner)
{
    Subnet *subnet = g_new(Subnet, 1);

    *subnet = (Subnet){settings, .events = event_log_new(LOG_CAPACITY), .source = g_new(Source, 1),
                       .health = health_new()};
    *subnet->source = (Source){listener, owner};
    return subnet;
}

void subnet_stop(Subnet *subnet)
{
    Source *source = subnet->source;

    source->is_stopping = true;
    while (!recording_finish(subnet))
        worker_dispatch(source->worker, SLICE_MS);
    g_clear_handle_id(&source->worker_watch, g_source_remove);
    if (source->worker)
        worker_stop(source->worker);
}

void subnet_free(Subnet *subnet)
{
    Source *source = subnet->source;

    subnet_stop(subnet);
    health_free(subnet->health);
    recording_free(subnet->recording);
    node_index_forget(subnet);
    g_clear_pointer(&subnet->past, past_free);
    if (source->worker)
        worker_free(source->worker);
    else
        fabric_free(subnet->fabric);
    event_log_free(subnet->events);
    g_clear_error(&subnet->shortfall);
    g_free(subnet->state_folder);
    g_free(source->worker_settings.adapter);
    g_free(source->recalled_from);
    snapshot_free(source->snapshot);
    g_free(source);
    g_free(subnet);
}

void subnet_say(Subnet *subnet, Severity severity, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    subnet->source->listener->say(subnet->source->owner, severity, text);
}

char *subnet_own_folder(const Subnet *subnet)
{
    if (!subnet_can_send(subnet) || !*subnet->fabric->status.folder)
        return g_strdup(subnet->state_folder);

    g_autofree char *root = state_root(subnet->settings->state_dir);
    return g_build_filename(root, subnet->fabric->status.folder, NULL);
}

const char *subnet_name(Subnet *subnet)
{
    int64_t now = g_get_monotonic_time();
    bool is_fresh = subnet->name_read_at && now - subnet->name_read_at < NAME_LIFE;
    g_autofree char *folder = is_fresh ? NULL : subnet_own_folder(subnet);

    if (folder) {
        subnet->label = fabric_name_read(folder) ?: subnet->label;
        subnet->name_read_at = now;
    }
    return subnet->label;
}

int64_t subnet_now(const Subnet *subnet)
{
    return subnet->source->moment ?: g_get_real_time();
}

int64_t subnet_to_unix(const Subnet *subnet)
{
    return subnet->source->moment ? 0 : g_get_real_time() - g_get_monotonic_time();
}

const Judging *subnet_judging(const Subnet *subnet)
{
    return subnet->source->snapshot ? &subnet->source->snapshot->judging : NULL;
}

bool subnet_knows(const Subnet *subnet, Data data)
{
    return subnet->source->known & DATA_BIT(data);
}

bool subnet_can_send(const Subnet *subnet)
{
    return subnet->source->worker != NULL;
}

void subnet_submit(Subnet *subnet, Request *request, RequestDone *done, void *data)
{
    if (subnet_can_send(subnet))
        worker_submit(subnet->source->worker, request, done, data);
    else
        request_free(request);
}

static void end_discovery(Subnet *subnet, bool went_well)
{
    subnet->discovered = went_well;
    if (went_well && subnet->stays_current) {
        health_start(subnet);
        recording_start(subnet);
    }
    subnet->source->listener->discovery_ended(subnet->source->owner);
}

static void on_discovery_done(Request *request, void *data)
{
    Subnet *subnet = data;

    if (subnet->source->is_stopping)
        return;
    if (request->error)
        subnet->shortfall = g_error_copy(request->error);
    end_discovery(subnet, !request->error);
}

static void on_event(Event *event, void *data)
{
    Subnet *subnet = data;
    bool is_news = event_log_add(subnet->events, event) && event->origin != ORIGIN_STORED;

    if (is_news)
        health_event(subnet, event);
    subnet->source->listener->event(subnet->source->owner, event, is_news);
}

static void dispatch(Subnet *subnet, int timeout_ms)
{
    const FabricStatus *status = &subnet->fabric->status;

    worker_dispatch(subnet->source->worker, timeout_ms);

    /* A watching worker keeps trying, and has its picture once the link comes up. */
    if (subnet->shortfall && status->discovered && status->connected) {
        g_clear_error(&subnet->shortfall);
        end_discovery(subnet, true);
    }
}

static gboolean on_worker_ready(int fd, GIOCondition condition, void *subnet)
{
    dispatch(subnet, 0);
    return G_SOURCE_CONTINUE;
}

void subnet_pump(Subnet *subnet)
{
    Source *source = subnet->source;

    if (!source->worker || source->worker_watch) {
        g_main_context_iteration(NULL, TRUE);
        return;
    }
    dispatch(subnet, SLICE_MS);
    if (g_get_monotonic_time() >= source->next_slice) {
        g_main_context_iteration(NULL, FALSE);
        source->next_slice = g_get_monotonic_time() + SLICE_MS * G_TIME_SPAN_MILLISECOND / 2;
    }
}

void subnet_take_turn(Subnet *subnet, int timeout_ms)
{
    if (subnet->source->worker)
        dispatch(subnet, timeout_ms);
}

static void on_watch_done(Request *request, void *subnet)
{
    if (request->error)
        subnet_say(subnet, SEVERITY_WARNING, "%s", request->error->message);
}

void subnet_watch(Subnet *subnet)
{
    if (subnet->source->is_watched || !subnet_can_send(subnet))
        return;
    subnet->source->is_watched = true;
    subnet_submit(subnet, watch_request_new(), on_watch_done, subnet);
}

bool subnet_is_watched(const Subnet *subnet)
{
    return subnet->source->is_watched;
}

void subnet_focus(Subnet *subnet, const GArray *ports)
{
    subnet_submit(subnet, focus_request_new(port_ids_copy(ports)), NULL, NULL);
    subnet_submit(subnet, focus_counters_request_new(port_ids_copy(ports)), NULL, NULL);
}

bool subnet_open_adapter(Subnet *subnet, const char *adapter, int port, GError **error)
{
    Source *source = subnet->source;

    g_free(source->worker_settings.adapter);
    source->worker_settings = *subnet->settings;
    source->worker_settings.adapter = g_strdup(adapter);
    source->worker_settings.adapter_port = port;
    source->worker =
        worker_new(&source->worker_settings, subnet->stays_current ? WORKER_THREAD : WORKER_INLINE,
                   on_event, subnet, error);
    if (!source->worker)
        return false;
    subnet->fabric = worker_fabric(source->worker);
    subnet->recording = recording_new(subnet);
    source->known = ALL_DATA;
    if (subnet->stays_current)
        source->worker_watch =
            g_unix_fd_add(worker_fd(source->worker), G_IO_IN, on_worker_ready, subnet);
    return true;
}

void subnet_open_snapshot(Subnet *subnet, Snapshot *snapshot)
{
    snapshot_free(subnet->source->snapshot);
    g_clear_error(&subnet->shortfall);
    subnet->source->snapshot = snapshot;
    subnet->source->known = snapshot->known;
    subnet->source->moment = snapshot->moment;
    subnet->fabric = g_steal_pointer(&snapshot->fabric) ?: subnet->fabric;
    event_log_free(subnet->events);
    subnet->events = g_steal_pointer(&snapshot->events);
    if (snapshot->shortfall)
        subnet->shortfall = g_error_new_literal(IBCONSOLE_ERROR, ERROR_FABRIC, snapshot->shortfall);
}

static void open_ibdiagnet(Subnet *subnet, TextFile *file, GError **error)
{
    g_autoptr(Fabric) fabric = fabric_new(subnet->settings->name_map);
    g_autoptr(IbdiagnetRun) run = ibdiagnet_read(file, fabric, error);

    if (!run)
        return;
    subnet->fabric = g_steal_pointer(&fabric);
    subnet->source->known = run->known;
    subnet->source->moment = run->moment;
    subnet_say(subnet, SEVERITY_INFO, "%s", run->lacks);
    if (run->warning)
        subnet_say(subnet, SEVERITY_WARNING, "%s", run->warning);
}

bool subnet_open_file(Subnet *subnet, const char *path, GError **error)
{
    GHashTable *name_map = subnet->settings->name_map;
    g_autofree char *chosen = ibdiagnet_path(path, error);
    g_autoptr(TextFile) file =
        chosen ? text_file_read_or_database(chosen, DUMP_MAX_BYTES, error) : NULL;
    Snapshot *snapshot = file && file->database_size ? snapshot_read(file, name_map, error) : NULL;

    if (snapshot)
        subnet_open_snapshot(subnet, snapshot);
    else if (file && !file->database_size && ibdiagnet_wrote(file))
        open_ibdiagnet(subnet, file, error);
    else if (file && !file->database_size)
        subnet->fabric = dump_read_excerpt(file, name_map, &subnet->shortfall, error);
    return subnet->fabric != NULL;
}

bool subnet_open_cache(Subnet *subnet, const char *path, GError **error)
{
    subnet->fabric = netdisc_load_cache(path, subnet->settings->name_map, error);
    return subnet->fabric != NULL;
}

void subnet_discover(Subnet *subnet)
{
    if (!subnet_can_send(subnet))
        return end_discovery(subnet, true);
    subnet_submit(subnet, discover_request_new(true), on_discovery_done, subnet);
    if (subnet->stays_current) {
        subnet_watch(subnet);
        health_watch_counters(subnet);
    }
}

static bool is_a_guide(Database *database, const Fabric *fabric)
{
    return unix_now() - store_fresh_since(database) <= OLDEST_PICTURE_SECONDS &&
           database_property(database, "name_map") == name_map_checksum(fabric->name_map);
}

/* Whatever is wrong with the store, the discovery that follows will say. */
bool subnet_recall_part(Subnet *subnet, const Part *part)
{
    Fabric *fabric = subnet->fabric;
    g_autofree char *root = state_root(subnet->settings->state_dir);
    char *folder = subnet->source->recalled_from =
        subnet_folder_last_used(root, fabric->status.port_guid);

    if (!folder)
        return false;

    g_autoptr(Database) database = store_open(folder);
    database_begin(database, false);
    if (is_a_guide(database, fabric))
        store_load_part(database, fabric, fabric->status.port_guid, part);
    return database_end(database, NULL) && fabric->origin;
}

void subnet_check_part(Subnet *subnet, GArray *ports)
{
    node_index_forget(subnet);
    subnet->discovered = false;
    subnet_submit(subnet, discover_part_request_new(subnet->source->recalled_from, ports),
                  on_discovery_done, subnet);
}
