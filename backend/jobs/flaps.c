#include "backend/jobs/flaps.h"

#include "backend/fabric/port.h"
#include "backend/jobs/engine.h"
#include "backend/jobs/store_writer.h"
#include "backend/store/journal.h"

/* While a link flaps, its falls and returns are logged as that. Those that nobody watched are not,
 * and have no incident. */
static bool ends_flapping(const Event *event)
{
    return event->kind == EVENT_LINK_VERIFIED ||
           (event->incident &&
            (event->kind == EVENT_LINK_DOWN || event->kind == EVENT_LINK_UP ||
             event->kind == EVENT_LINK_BOUNCED || event->kind == EVENT_PORT_DISABLED));
}

void flaps_note_event(Fabric *fabric, const Event *event)
{
    Port *ends[] = {event_port(event, fabric), event_peer(event, fabric)};
    Port *port = event->falls ? ends[0] : NULL;
    uint32_t time = event->time / G_USEC_PER_SEC;

    if (port && port->facts.changed_at <= time) {
        port->facts.flaps = event->falls;
        port->facts.changed_at = time;
        fabric_touch_port(fabric, port);
    }
    for (unsigned i = 0; i < 2 && !port && ends_flapping(event); i++) {
        if (ends[i] && ends[i]->facts.flaps && ends[i]->facts.changed_at <= time) {
            ends[i]->facts.flaps = 0;
            fabric_touch_port(fabric, ends[i]);
        }
    }
}

static void recall(Event *event, void *fabric)
{
    flaps_note_event(fabric, event);
    event_free(event);
}

/* Without a journal there is nothing to recall. The event writer reports why there is none. */
static void start(Engine *engine, Request *request)
{
    const char *folder = engine_state_dir(engine, NULL);

    if (folder)
        journal_read(folder, g_get_real_time() - FLAP_QUIET_SECONDS * G_TIME_SPAN_SECOND, 0, recall,
                     engine->fabric, NULL, &request->error);
    engine_finish(engine, request);
}

Request *recall_flaps_request_new(void)
{
    Request *request = g_new0(Request, 1);

    request->start = start;
    return request;
}
