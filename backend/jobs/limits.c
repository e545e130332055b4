#include "backend/jobs/limits.h"

#include "backend/fabric/counters.h"
#include "backend/fabric/port.h"
#include "backend/jobs/engine.h"
#include "backend/jobs/store_writer.h"
#include "backend/jobs/watch.h"
#include "backend/store/journal.h"

#define EVENTS_SEARCHED 10000

static bool has_slow_or_fallen_link(const Fabric *fabric)
{
    FOR_EACH_NODE(fabric, node)
        FOR_EACH_PORT(node, port)
            if (port_could_be_speed(port) || port_could_be_width(port) ||
                counter_burst(port, COUNTER_LINK_DOWNED))
                return true;
    return false;
}

static void recall(Event *event, void *limits)
{
    limits_note(limits, event);
    event_free(event);
}

static void start(Engine *engine, Request *request)
{
    /* While watching, the counters are only in the front end's fabric, so always look. */
    bool is_needed = watch_is_started(engine) || has_slow_or_fallen_link(engine->fabric);
    const char *folder = is_needed ? engine_state_dir(engine, NULL) : NULL;

    if (folder)
        journal_read(folder, 0, EVENTS_SEARCHED, recall, ((LimitsRequest *)request)->limits, NULL,
                     NULL);
    engine_finish(engine, request);
}

static void clear(Request *request)
{
    limits_free(((LimitsRequest *)request)->limits);
}

Request *recall_limits_request_new(void)
{
    LimitsRequest *request = g_new(LimitsRequest, 1);

    *request = (LimitsRequest){{start, clear}, limits_new()};
    return &request->request;
}
