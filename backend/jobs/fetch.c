#include "backend/jobs/fetch.h"

#include "backend/fabric/error.h"
#include "backend/fabric/names.h"
#include "backend/fabric/plural.h"
#include "backend/fabric/port.h"
#include "backend/jobs/counters.h"
#include "backend/jobs/data_reader.h"
#include "backend/jobs/recipes.h"

#define FOCUS_MS 1000
#define SWEEP_INTERVAL G_TIME_SPAN_MINUTE
#define CHANGES_INTERVAL_SECONDS 2

typedef struct {
    Request request;
    DataSet data;
    GArray *ports;
    PortId detailed;

    Engine *engine;
    Round round;
    DataSet again;
    unsigned pending;
} Fetch;

static void end_part(Fetch *fetch)
{
    if (!--fetch->pending)
        engine_finish(fetch->engine, &fetch->request);
}

static void on_job_done(Request *job, void *data)
{
    Fetch *fetch = data;

    if (!fetch->request.error)
        fetch->request.error = g_steal_pointer(&job->error);
    end_part(fetch);
}

static void read_again(void *data)
{
    Fetch *fetch = data;

    fetch->round.data = fetch->again;
    fetch->round.rereads = true;
    fetch->again = 0;
    round_start(fetch->engine, &fetch->round, fetch->ports);
}

static void on_round_done(void *data)
{
    Fetch *fetch = data;
    const Round *round = &fetch->round;

    if (round->failed && !fetch->request.error)
        g_set_error(&fetch->request.error, IBCONSOLE_ERROR, ERROR_FABRIC,
                    "the physical layer of %u node%s could not be read, such as %s: %s%s",
                    round->failed, plural(round->failed, "s"), node_label(round->first_failed).text,
                    reading_status_text(round->failure),
                    round->failure == READING_SILENT
                        ? ". If the SM sets vendor keys, see --guid2vskey"
                        : "");
    if (fetch->again & round->data)
        engine_after(fetch->engine, DEFAULT_INTERVAL_MS, read_again, fetch);
    else
        end_part(fetch);
}

static void start_fetch(Engine *engine, Request *request)
{
    Fetch *fetch = (Fetch *)request;
    DataSet included = 0;

    fetch->engine = engine;
    fetch->pending = 1;
    fetch->round = (Round){.priority = PRIORITY_OPERATOR, .done = on_round_done, .owner = fetch};
    for (Data data = 0; data < DATA_COUNT; data++)
        included |= fetch->data & DATA_BIT(data) ? recipes[data].includes : 0;
    for (Data data = 0; data < DATA_COUNT; data++) {
        const Recipe *recipe = &recipes[data];

        if (!(fetch->data & ~included & DATA_BIT(data)))
            continue;
        fetch->again |= recipe->twice;
        fetch->round.data |= recipe->get.via ? DATA_BIT(data) : recipe->twice;
        if (recipe->job) {
            fetch->pending++;
            engine_start_within(engine,
                                recipe->job(fetch->ports ? g_array_ref(fetch->ports) : NULL),
                                on_job_done, fetch);
        }
    }
    round_start(engine, &fetch->round, fetch->ports);
}

static void fetch_clear(Request *request)
{
    Fetch *fetch = (Fetch *)request;

    round_clear(&fetch->round);
    g_clear_pointer(&fetch->ports, g_array_unref);
}

Request *fetch_request_new(DataSet data, GArray *ports)
{
    Fetch *fetch = g_new(Fetch, 1);

    *fetch = (Fetch){{start_fetch, fetch_clear}, data, ports};
    return &fetch->request;
}

/* What a console reads without being told each time. */
typedef struct {
    Engine *engine;
    Round rows, details, changes, sweep;
    DataSet focus_data;
    GArray *focus;
    PortId detailed;
    Timer *timer;
    uint32_t changes_since;
    uint64_t touches;
    int64_t next_sweep;
} Refresher;

static void *refresher_new(Engine *engine)
{
    Refresher *refresher = g_new0(Refresher, 1);

    refresher->engine = engine;
    refresher->changes_since = unix_now();
    refresher->rows.priority = refresher->details.priority = PRIORITY_FOLLOW_UP;
    refresher->changes.priority = refresher->sweep.priority = PRIORITY_BACKGROUND;
    refresher->details.data = RECORD_DATA;
    for (Data data = 0; data < DATA_COUNT; data++) {
        refresher->changes.data |= recipes[data].follows_changes ? DATA_BIT(data) : 0;
        refresher->sweep.data |= recipes[data].sweep_seconds ? DATA_BIT(data) : 0;
    }
    return refresher;
}

static void refresher_free(void *service)
{
    Refresher *refresher = service;

    round_clear(&refresher->rows);
    round_clear(&refresher->details);
    round_clear(&refresher->changes);
    round_clear(&refresher->sweep);
    g_clear_pointer(&refresher->focus, g_array_unref);
    g_free(refresher);
}

static const ServiceType refresher_type = {refresher_new, NULL, refresher_free};

static void add_link_ends(GArray *ids, const Port *port)
{
    PortId ends[] = {port_id(port), port ? port_id(port->peer) : 0};

    g_array_append_vals(ids, ends, !!ends[0] + !!ends[1]);
}

static void read_focus(void *data)
{
    Refresher *refresher = data;
    Engine *engine = refresher->engine;
    g_autoptr(GArray) link = g_array_new(FALSE, FALSE, sizeof(PortId));

    refresher->timer = refresher->focus_data || refresher->detailed
                           ? engine_after(engine, FOCUS_MS, read_focus, refresher)
                           : NULL;
    if (!engine->fabric->status.connected)
        return;
    add_link_ends(link, fabric_port(engine->fabric, refresher->detailed));
    if (!refresher->details.ports)
        round_start(engine, &refresher->details, link);
    if (!refresher->rows.ports) {
        refresher->rows.data = refresher->focus_data;
        round_start(engine, &refresher->rows, refresher->focus);
    }
}

static void start_focus(Engine *engine, Request *request)
{
    const Fetch *fetch = (Fetch *)request;
    Refresher *refresher = engine_service(engine, &refresher_type);

    g_clear_pointer(&refresher->focus, g_array_unref);
    refresher->focus = g_array_new(FALSE, FALSE, sizeof(PortId));
    for (unsigned i = 0; i < fetch->ports->len; i++)
        add_link_ends(refresher->focus,
                      fabric_port(engine->fabric, g_array_index(fetch->ports, PortId, i)));
    refresher->focus_data = fetch->data & RECORD_DATA;
    for (Data data = 0; data < DATA_COUNT; data++)
        refresher->focus_data |= fetch->data & DATA_BIT(data) ? recipes[data].twice : 0;
    refresher->detailed = fetch->detailed;
    round_cut_short(&refresher->rows);
    engine_cancel(engine, refresher->timer);
    read_focus(refresher);
    engine_finish(engine, request);
}

Request *focus_records_request_new(DataSet data, GArray *ports, PortId detailed)
{
    Fetch *fetch = g_new(Fetch, 1);

    *fetch = (Fetch){{start_focus, fetch_clear}, data, ports, detailed};
    return &fetch->request;
}

static void read_changed_links(Refresher *refresher)
{
    const Fabric *fabric = refresher->engine->fabric;
    uint32_t now = unix_now();

    if (refresher->changes.ports || refresher->touches == fabric->touches ||
        now - refresher->changes_since < CHANGES_INTERVAL_SECONDS)
        return;

    g_autoptr(GArray) changed = g_array_new(FALSE, FALSE, sizeof(PortId));
    FOR_EACH_TOUCHED_NODE(fabric, refresher->touches, node) {
        FOR_EACH_PORT(node, port) {
            PortId id = port_id(port);

            if (port->facts.changed_at >= refresher->changes_since)
                g_array_append_val(changed, id);
        }
    }
    refresher->touches = fabric->touches;
    refresher->changes_since = now;
    round_start(refresher->engine, &refresher->changes, changed);
}

unsigned fetch_in_background(Engine *engine, unsigned mads)
{
    Refresher *refresher = engine_service(engine, &refresher_type);
    unsigned spent = data_reader_allow(engine, mads);
    int64_t now = g_get_monotonic_time();

    if (!mads)
        return spent;
    round_resume(&refresher->changes);
    read_changed_links(refresher);
    if (!refresher->changes.ports)
        round_resume(&refresher->sweep);
    if (!refresher->sweep.ports && now >= refresher->next_sweep) {
        refresher->next_sweep = now + SWEEP_INTERVAL;
        round_start(engine, &refresher->sweep, NULL);
    }
    return spent;
}
