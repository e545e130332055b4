#include "backend/requests/flaps.h"

#include "backend/fabric/port.h"
#include "backend/files/journal.h"
#include "backend/jobs/engine.h"

#include <string.h>

static void recall(Event *event, void *data)
{
    Fabric *fabric = data;
    Port *port = strcmp(event->kind, "link_flapping") ? NULL : event_port(event, fabric);
    const char *count = port ? g_strrstr(event->text, WORDS_BEFORE_FALLS) : NULL;
    uint32_t time = event->time / G_USEC_PER_SEC;

    if (count && port->facts.changed_at <= time) {
        uint64_t falls = g_ascii_strtoull(count + strlen(WORDS_BEFORE_FALLS), NULL, 10);

        port->facts.flaps = MIN(falls, UINT8_MAX);
        port->facts.changed_at = time;
        fabric_touch_port(fabric, port);
    }
    event_free(event);
}

/* Without a journal there is nothing to recall; whoever writes to it says why there is none. */
static void start(Engine *engine, Request *request)
{
    const char *folder = engine_state_dir(engine, NULL);

    if (folder)
        journal_read(folder, g_get_real_time() - FLAP_QUIET_SECONDS * G_TIME_SPAN_SECOND, 0, recall,
                     engine->fabric, NULL, NULL);
    engine_finish(engine, request);
}

Request *recall_flaps_request_new(void)
{
    Request *request = g_new0(Request, 1);

    request->start = start;
    return request;
}
