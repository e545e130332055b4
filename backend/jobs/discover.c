/* The first picture of the fabric. */
#include "backend/fabric/error.h"
#include "backend/fabric/port.h"
#include "backend/jobs/chronicle.h"
#include "backend/jobs/explore.h"
#include "backend/jobs/memory.h"
#include "backend/jobs/watch.h"
#include "backend/netdisc/netdisc.h"
#include "backend/requests/survey.h"

#define NETDISC_POLL_MS 10

typedef struct {
    Request request;
    bool remember;
    Engine *engine;
    uint32_t began_at;
    Netdisc *netdisc;
} DiscoverRequest;

static void check_origin(const Engine *engine, GError **error)
{
    const Fabric *fabric = engine->fabric;
    const FabricStatus *status = &fabric->status;

    if (!fabric->origin)
        g_set_error(error, IBCONSOLE_ERROR, ERROR_FABRIC,
                    "the local port %s/%u does not answer management packets: %s; else see dmesg",
                    status->adapter, status->adapter_port,
                    engine_m_key(engine, NULL) ? "the M_Key that was given may be wrong"
                                               : "if the subnet has an M_Key, give it with -y");
    else if (fabric->origin->number && port_is_down(fabric->origin))
        g_set_error(error, IBCONSOLE_ERROR, ERROR_FABRIC, "port %s/%u is down: %s", status->adapter,
                    status->adapter_port,
                    fabric->origin->facts.phys == PHYS_DISABLED
                        ? "it is disabled; enable it, or choose another with -C and -P"
                        : "check its cable and the switch port, or choose another with -C and -P");
}

static void discovered(void *data)
{
    DiscoverRequest *discover = data;
    Engine *engine = discover->engine;
    FabricStatus *status = &engine->fabric->status;

    if (!discover->request.error)
        check_origin(engine, &discover->request.error);
    status->scanning = false;
    status->discovered = true;
    status->fresh_since = discover->began_at;
    if (!watch_picture_is_there(engine))
        chronicle_open(engine, false);
    if (discover->remember && engine->fabric->origin)
        memory_start(engine);
    engine_finish(engine, &discover->request);
}

static void poll_netdisc(void *data)
{
    DiscoverRequest *discover = data;

    if (discover->netdisc && !netdisc_is_done(discover->netdisc)) {
        engine_after(discover->engine, NETDISC_POLL_MS, poll_netdisc, discover);
        return;
    }
    if (discover->netdisc)
        netdisc_fill(discover->netdisc, discover->engine->fabric, &discover->request.error);
    g_clear_pointer(&discover->netdisc, netdisc_free);
    explorer_adopt_fabric(discover->engine);
    discovered(discover);
}

static void start(Engine *engine, Request *request)
{
    DiscoverRequest *discover = (DiscoverRequest *)request;
    const LocalPort *port = device_port(engine->device);

    discover->engine = engine;
    discover->began_at = unix_now();
    engine->fabric->status.scanning = true;
    if (engine->settings->discovery == DISCOVERY_IBNETDISC) {
        discover->netdisc = netdisc_discover(port->smp_adapter, port->smp_number, engine->settings,
                                             &request->error);
        engine_after(engine, 0, poll_netdisc, discover);
    } else {
        survey_add_origin(survey_new(engine, PRIORITY_BACKGROUND, 0, discovered, discover));
    }
}

static void clear(Request *request)
{
    g_clear_pointer(&((DiscoverRequest *)request)->netdisc, netdisc_free);
}

Request *discover_request_new(bool remember)
{
    DiscoverRequest *discover = g_new(DiscoverRequest, 1);

    *discover = (DiscoverRequest){{start, clear}, remember};
    return &discover->request;
}
