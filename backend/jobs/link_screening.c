#include "backend/jobs/link_screening.h"

#include "backend/fabric/find.h"
#include "backend/fabric/port.h"
#include "backend/jobs/counter_reader.h"
#include "backend/jobs/explore/survey.h"
#include "backend/jobs/port_keys.h"
#include "backend/jobs/service_levels.h"
#include "backend/mad/performance.h"

/* Each MAD is sent once and gets this part of -t: a suspect is read again in full anyway. */
#define TIMEOUT_DIVISOR 5

typedef struct Job Job;

/* Each switch has NODE_WINDOW of these, which take its links in turn, with one MAD under way. */
typedef struct {
    Job *job;
    unsigned next, stop;    /* indexes into the links */
    const Port *near, *end; /* of its link; `end` is the one whose counters are next */
} Screener;

struct Job {
    ScreeningRequest public;
    Engine *engine;
    unsigned busy;
    Screener *screeners;
};

static void take_next_link(void *data);

static void suspect(Screener *screener)
{
    PortId id = port_id(screener->near);

    g_array_append_val(screener->job->public.suspects, id);
    engine_after(screener->job->engine, 0, take_next_link, screener);
}

static void send_get(Screener *screener, MadRequest *request, MadHandler *handler)
{
    Engine *engine = screener->job->engine;

    request->method = IB_MAD_METHOD_GET;
    request->timeout_ms = MAX(engine->settings->timeout_ms / TIMEOUT_DIVISOR, 1);
    scheduler_submit(engine->scheduler, request, handler, screener);
}

static bool shows_no_errors(const MadReply *reply)
{
    Reading reading = {0};

    if (reply->outcome != MAD_ANSWERED)
        return false;
    port_counters_decode(reply->data, 0, &reading);
    for (Counter counter = 0; counter < ERROR_COUNTERS; counter++)
        if (counter_info[counter].per_hour && reading.values[counter])
            return false;
    return true;
}

static void read_counters(void *data);

static void on_counters(const MadReply *reply, void *data)
{
    Screener *screener = data;

    if (!shows_no_errors(reply)) {
        suspect(screener);
    } else if (screener->end == screener->near) {
        screener->end = screener->near->peer;
        read_counters(screener);
    } else {
        take_next_link(screener);
    }
}

/* Every agent has the basic counters, so there is no need to ask what else it has. */
static void read_counters(void *data)
{
    Screener *screener = data;
    Engine *engine = screener->job->engine;
    const Port *port = screener->end;
    unsigned lid = port ? port_lid(port) : 0;
    int sl = lid ? service_level(engine, lid) : NO_PATH;
    uint8_t payload[COUNTERS_SIZE] = {0};

    if (sl == NO_PATH)
        return suspect(screener);
    if (sl < 0)
        return service_level_ask(engine, lid, port_end_port(port)->facts.guid, read_counters, data);

    MadRequest request = {
        .class = MAD_PERFORMANCE,
        .attribute = IB_GSI_PORT_COUNTERS,
        .key = port_key(engine, KEY_PERFORMANCE, port),
        .address = {.lid = lid, .sl = sl},
        .payload = payload,
        .payload_size = sizeof payload,
    };
    counters_encode(payload, port->number, false, 0, false);
    send_get(screener, &request, on_counters);
}

static void on_far_port_info(const MadReply *reply, void *data)
{
    Screener *screener = data;
    const Port *far = screener->near->peer;

    if (far && reply->outcome == MAD_ANSWERED &&
        mad_get_field(reply->data, 0, IB_PORT_LID_F) == port_lid(far) &&
        mad_get_field(reply->data, 0, IB_PORT_LOCAL_PORT_F) == far->number)
        read_counters(screener);
    else
        suspect(screener);
}

/* The far end is only remembered. One PortInfo through the link gives the LID of whoever is there
 * now, and the port that the link enters by, which is all that it takes to read its counters. */
static void check_far_end(Screener *screener)
{
    Engine *engine = screener->job->engine;
    MadRequest request = {.class = MAD_DIRECTED, .attribute = IB_ATTR_PORT_INFO};

    if (explorer_route_through(engine, screener->near, &request.route) &&
        m_key_behind(engine, screener->near, &request.key))
        send_get(screener, &request, on_far_port_info);
    else
        suspect(screener);
}

static void take_next_link(void *data)
{
    Screener *screener = data;
    Job *job = screener->job;
    const Fabric *fabric = job->engine->fabric;

    if (screener->next >= screener->stop) {
        if (!--job->busy)
            engine_finish(job->engine, &job->public.request);
        return;
    }
    screener->near = fabric_port(fabric, g_array_index(job->public.links, PortId, screener->next));
    screener->next += NODE_WINDOW;
    screener->end = screener->near;
    if (fabric->status.is_part)
        check_far_end(screener);
    else
        read_counters(screener);
}

/* Rails may share a switch. Sorting also brings each switch's links together. */
static void drop_repeats(GArray *links)
{
    PortId *ids = (PortId *)links->data;
    unsigned kept = 0;

    port_ids_sort(links);
    for (unsigned i = 0; i < links->len; i++)
        if (!kept || ids[i] != ids[kept - 1])
            ids[kept++] = ids[i];
    g_array_set_size(links, kept);
}

static const Node *switch_of(const Job *job, unsigned link)
{
    return fabric_port(job->engine->fabric, g_array_index(job->public.links, PortId, link))->node;
}

static void start(Engine *engine, Request *request)
{
    Job *job = (Job *)request;

    job->engine = engine;
    drop_repeats(job->public.links);
    job->screeners = g_new(Screener, job->public.links->len);
    for (unsigned first = 0, stop = 0; first < job->public.links->len; first = stop) {
        while (stop < job->public.links->len && switch_of(job, stop) == switch_of(job, first))
            stop++;
        for (unsigned i = first; i < MIN(stop, first + NODE_WINDOW); i++) {
            job->screeners[job->busy] = (Screener){job, i, stop};
            engine_after(engine, 0, take_next_link, &job->screeners[job->busy++]);
        }
    }
    if (!job->busy)
        engine_finish(engine, request);
}

static void clear(Request *request)
{
    g_free(((Job *)request)->screeners);
    g_array_unref(((ScreeningRequest *)request)->links);
    g_array_unref(((ScreeningRequest *)request)->suspects);
}

Request *screening_request_new(GArray *links)
{
    Job *job = g_new0(Job, 1);

    job->public =
        (ScreeningRequest){{start, clear}, links, g_array_new(FALSE, FALSE, sizeof(PortId))};
    return &job->public.request;
}
