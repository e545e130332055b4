/* The first picture of the fabric. */
#include "backend/fabric/error.h"
#include "backend/fabric/port.h"
#include "backend/jobs/change/record_monitor.h"
#include "backend/jobs/event_writer.h"
#include "backend/jobs/explore/survey.h"
#include "backend/jobs/part_check.h"
#include "backend/jobs/port_keys.h"
#include "backend/jobs/store_writer.h"
#include "backend/jobs/survey_requests.h"
#include "backend/jobs/watch.h"
#include "backend/netdisc/netdisc.h"

typedef struct {
    Request request;
    bool remember;
    Engine *engine;
    int64_t began_at;
    Netdisc *netdisc;
    char *folder;
    GArray *ports;
} DiscoverRequest;

static const char *advice_on_own_key(const Engine *engine)
{
    if (m_key_is_missing(engine, NULL))
        return "guid2mkey has no M_Key for it, and may be another subnet's";
    return port_key(engine, KEY_MANAGEMENT, NULL)
               ? "the M_Key that was given may be wrong"
               : "if the subnet has an M_Key, give it with -y or --guid2mkey";
}

static void check_origin(Engine *engine, GError **error)
{
    const Fabric *fabric = engine->fabric;
    const FabricStatus *status = &fabric->status;

    if (!engine_refresh_local_port(engine))
        error_set(error, ERROR_FABRIC, "the local adapter %s has vanished: see dmesg",
                  status->adapter);
    else if (!fabric->origin)
        error_set(error, ERROR_FABRIC,
                  "the local port %s/%u does not answer management packets: %s; or it is a "
                  "virtual function, which may not send them; else see dmesg",
                  status->adapter, status->adapter_port, advice_on_own_key(engine));
    else if (fabric->origin->facts.state == STATE_UNKNOWN)
        error_set(error, ERROR_FABRIC,
                  "the local port %s/%u does not give its PortInfo: choose another with -C and "
                  "-P, or see dmesg",
                  status->adapter, status->adapter_port);
    else if (fabric->origin->number && port_is_down(fabric->origin))
        error_set(error, ERROR_FABRIC, "port %s/%u is down: %s", status->adapter,
                  status->adapter_port,
                  fabric->origin->facts.phys == PHYS_DISABLED
                      ? "it is disabled; enable it, or choose another with -C and -P"
                      : "check its cable and the switch port, or choose another with -C and -P");
}

static void finish(void *data)
{
    DiscoverRequest *discover = data;
    Engine *engine = discover->engine;
    FabricStatus *status = &engine->fabric->status;

    status->scanning = false;
    status->discovered = true;
    if (!watch_picture_is_there(engine))
        event_writer_open(engine, false);
    engine_finish(engine, &discover->request);
}

static void discovered(void *data)
{
    DiscoverRequest *discover = data;
    Engine *engine = discover->engine;

    if (!discover->request.error)
        check_origin(engine, &discover->request.error);
    engine->fabric->status.fresh_since = discover->began_at / G_USEC_PER_SEC;
    if (discover->remember)
        store_writer_start(engine, discover->began_at, finish, discover);
    else
        finish(discover);
}

/* libibnetdisc leaves out what it could not read, and does not say why. */
static void survey_gaps(Survey *survey, const Fabric *fabric)
{
    FOR_EACH_NODE(fabric, node) {
        if (node_is_switch(node) && node->ports[0].facts.state == STATE_UNKNOWN) {
            survey_add_node(survey, node);
            continue;
        }
        FOR_EACH_PORT(node, port)
            if (port->facts.obstacle || (port->facts.state == STATE_UNKNOWN &&
                                         (node_is_switch(node) || port == fabric->origin)))
                survey_add_port(survey, port);
    }
}

static void advance_netdisc(void *data)
{
    DiscoverRequest *discover = data;
    Engine *engine = discover->engine;
    int delay_ms = netdisc_advance(discover->netdisc, engine->fabric, &discover->request.error);

    if (delay_ms != NETDISC_DONE) {
        engine_after(engine, delay_ms, advance_netdisc, discover);
        return;
    }
    g_clear_pointer(&discover->netdisc, netdisc_free);
    explorer_adopt_fabric(engine);
    survey_gaps(survey_new(engine, PRIORITY_BACKGROUND, SURVEY_PEERS, discovered, discover),
                engine->fabric);
}

static void start_netdisc(DiscoverRequest *discover)
{
    Engine *engine = discover->engine;
    const LocalPort *port = device_port(engine->device);

    /* No routes, so that no survey meddles with a fabric that is half filled in. */
    explorer_adopt_fabric(engine);
    discover->netdisc = netdisc_discover(port->smp_adapter, port->smp_number,
                                         port_key(engine, KEY_MANAGEMENT, NULL), engine->settings,
                                         &discover->request.error);
    engine_after(engine, 0, discover->netdisc ? advance_netdisc : discovered, discover);
}

static void start(Engine *engine, Request *request)
{
    DiscoverRequest *discover = (DiscoverRequest *)request;

    discover->engine = engine;
    discover->began_at = g_get_real_time();
    engine->fabric->status.scanning = true;
    if (discover->remember)
        store_writer_read_ahead(engine);
    /* libibnetdisc would send one key to all ports. */
    if (engine->settings->discovery == DISCOVERY_IBNETDISC && !m_keys_are_per_port(engine))
        start_netdisc(discover);
    else
        survey_add_origin(survey_new(engine, PRIORITY_BACKGROUND, 0, discovered, discover));
}

static void part_checked(bool matches, void *data)
{
    DiscoverRequest *discover = data;
    Engine *engine = discover->engine;

    if (matches && !records_have_news(engine->fabric, discover->folder)) {
        store_writer_use_folder(engine, discover->folder);
        finish(discover);
        return;
    }
    fabric_empty(engine->fabric);
    engine->fabric->status.is_part = false;
    explorer_adopt_fabric(engine);
    start(engine, &discover->request);
}

static void start_part(Engine *engine, Request *request)
{
    DiscoverRequest *discover = (DiscoverRequest *)request;

    discover->engine = engine;
    if (discover->ports)
        part_check(engine, discover->ports, part_checked, discover);
    else
        part_checked(false, discover);
}

static void clear(Request *request)
{
    DiscoverRequest *discover = (DiscoverRequest *)request;

    g_clear_pointer(&discover->netdisc, netdisc_free);
    g_clear_pointer(&discover->ports, g_array_unref);
    g_free(discover->folder);
}

Request *discover_part_request_new(const char *folder, GArray *ports)
{
    DiscoverRequest *discover = g_new(DiscoverRequest, 1);

    *discover =
        (DiscoverRequest){{start_part, clear}, true, .folder = g_strdup(folder), .ports = ports};
    return &discover->request;
}

Request *discover_request_new(bool remember)
{
    DiscoverRequest *discover = g_new(DiscoverRequest, 1);

    *discover = (DiscoverRequest){{start, clear}, remember};
    return &discover->request;
}
