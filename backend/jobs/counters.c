/* Sweeps of port counters: once for a command, and over and over for the console. */
#include "backend/jobs/counters.h"

#include "backend/fabric/error.h"
#include "backend/fabric/names.h"
#include "backend/fabric/plural.h"
#include "backend/files/audit.h"
#include "backend/jobs/counter_reader.h"
#include "backend/jobs/fetch.h"
#include "backend/jobs/service_levels.h"
#include "backend/jobs/store_writer.h"

#define TICKS_A_SECOND 2
#define SWEEP_INTERVAL (5 * G_TIME_SPAN_SECOND)
/* There are no rates before the second sweep has ended, so the first two go faster. */
#define OPENING_SWEEPS 2
#define OPENING_FACTOR 20
/* The physical layer may have one part in this of the rate, once the opening sweeps are over. */
#define PHYSICAL_SHARE 4
#define MOST_IN_FOCUS 512

typedef struct Sweeper Sweeper;

typedef struct {
    Request request;
    GArray *ports;
    ReadMode mode;
    unsigned interval_ms, rate;
    Sweeper *sweeper;
    unsigned failed, failed_before; /* in this sweep, and in the first of two */
    Reading first_failure;
} CountersRequest;

typedef struct {
    Sweeper *sweeper;
    CountersRequest *job; /* NULL for the console's own */
    GArray *ports; /* PortId: those still to read from `next` on, once the nodes are through */
    unsigned next, pending;
    uint32_t next_node; /* in a sweep of everything, the node whose turn it is; else 0 */
    unsigned next_number;
    bool is_budgeted;
} Sweep;

struct Sweeper {
    Engine *engine;
    CounterReader *reader;
    GQueue sweeps[PRIORITY_COUNT];
    Timer *tick, *advancing;
    unsigned ticks, rate, rounds;
    int budget;
    int64_t next_round;
    GArray *focus;
};

static void sweep_free(void *data)
{
    g_array_unref(((Sweep *)data)->ports);
    g_free(data);
}

static Sweep *add_sweep(Sweeper *sweeper, Priority priority, GArray *ports)
{
    Sweep *sweep = g_new0(Sweep, 1);

    sweep->sweeper = sweeper;
    sweep->ports = ports ? g_array_ref(ports) : g_array_new(FALSE, FALSE, sizeof(PortId));
    sweep->next_node = !ports;
    if (!ports)
        service_levels_prefetch(sweeper->engine);
    g_queue_push_head(&sweeper->sweeps[priority], sweep);
    return sweep;
}

static bool advance(Sweeper *sweeper, Priority priority);

/* The latest goes first and starts at once, lest a question about one port wait for a reading of
 * the whole fabric. */
static void sweep_for_request(void *data)
{
    CountersRequest *job = data;

    job->failed_before = job->failed;
    job->failed = 0;
    add_sweep(job->sweeper, PRIORITY_OPERATOR, job->ports)->job = job;
    if (job->ports)
        advance(job->sweeper, PRIORITY_OPERATOR);
}

static void record_clearing(Engine *engine, const CountersRequest *job)
{
    const Port *first = fabric_port(engine->fabric, g_array_index(job->ports, PortId, 0));
    Event *event = event_new(
        job->failed ? SEVERITY_WARNING : SEVERITY_INFO, SOURCE_ACTION, EVENT_COUNTERS_CLEARED,
        "%s cleared the counters of %u of %u ports, starting at %s", operator_name(),
        job->ports->len - job->failed, job->ports->len, port_label(first).text);

    event_set_port(event, first);
    event->user = g_strdup(operator_name());
    audit_log(event, engine_fabric_name(engine));
    engine_emit(engine, event);
}

static const char *advice_on(ReadingStatus status)
{
    if (status == READING_PARTITIONED)
        return ". Make the local port a full member of the default partition";
    return status == READING_SILENT ? ". If the SM sets keys for counters, see --guid2pmkey" : "";
}

static void finish_request(CountersRequest *job)
{
    Engine *engine = job->sweeper->engine;
    bool clears = job->mode == CLEAR_AND_READ;

    if (job->interval_ms) {
        engine_after(engine, job->interval_ms, sweep_for_request, job);
        job->interval_ms = 0;
        return;
    }
    /* A port that answered only the second time has no rates. */
    job->failed = job->failed ?: job->failed_before;
    if (job->failed)
        error_set(&job->request.error, clears ? ERROR_REFUSED : ERROR_FABRIC,
                  "the counters of %u port%s %s, such as %s: %s%s", job->failed,
                  plural(job->failed, "s"), clears ? "may not be cleared" : "could not be read",
                  port_label(fabric_port(engine->fabric, job->first_failure.port)).text,
                  reading_status_text(job->first_failure.status),
                  advice_on(job->first_failure.status));
    if (clears) {
        record_clearing(engine, job);
        engine_allow_stop(engine);
    }
    engine_finish(engine, &job->request);
}

static void end_if_done(Sweep *sweep)
{
    Sweeper *sweeper = sweep->sweeper;
    CountersRequest *job = sweep->job;

    if (sweep->pending || sweep->next_node || sweep->next < sweep->ports->len)
        return;
    for (Priority priority = 0; priority < PRIORITY_COUNT; priority++)
        g_queue_remove(&sweeper->sweeps[priority], sweep);
    sweep_free(sweep);
    counter_reader_flush(sweeper->reader);
    if (job)
        finish_request(job);
}

static void advance_operator(void *data)
{
    Sweeper *sweeper = data;

    sweeper->advancing = NULL;
    advance(sweeper, PRIORITY_OPERATOR);
}

/* That a node has no counters is an answer too, unless they were to be cleared. */
static void on_read(const Reading *reading, void *data)
{
    Sweep *sweep = data;
    CountersRequest *job = sweep->job;

    if (job && reading->status != READING_GOOD &&
        (reading->status != READING_UNSUPPORTED || job->mode == CLEAR_AND_READ) && !job->failed++)
        job->first_failure = *reading;
    /* The scheduler asks for more only when it has room, which a reading of all cables denies it.
     */
    if (job && job->ports && !sweep->sweeper->advancing)
        sweep->sweeper->advancing =
            engine_after(sweep->sweeper->engine, 0, advance_operator, sweep->sweeper);
    sweep->pending--;
    end_if_done(sweep);
}

/* Whether discovery has read the node far enough for its counters to be next. */
static bool is_settled(const Node *node)
{
    unsigned known = 0;

    FOR_EACH_PORT(node, port)
        known += port->facts.state != STATE_UNKNOWN;
    return known >= (node_is_switch(node) ? node->port_count : 1U);
}

/* While discovery runs, a port that has no link or state as yet is put off until it has ended. */
static const Port *next_of_nodes(Sweep *sweep, const Fabric *fabric, bool discovering)
{
    for (const Node *node; (node = fabric_node_at(fabric, sweep->next_node)); sweep->next_node++) {
        if (discovering && !sweep->next_number && !is_settled(node))
            return NULL;
        while (sweep->next_number < node->port_count) {
            const Port *port = &node->ports[++sweep->next_number];
            PortId id = port_id(port);

            if (port_has_counted_link(port) && (port->facts.state || !discovering))
                return port;
            if (discovering)
                g_array_append_val(sweep->ports, id);
        }
        sweep->next_number = 0;
    }
    sweep->next_node = discovering ? sweep->next_node : 0;
    return NULL;
}

static const Port *next_port(Sweep *sweep)
{
    const Fabric *fabric = sweep->sweeper->engine->fabric;
    bool discovering = fabric->status.scanning && !fabric->status.discovered;
    bool takes_any = sweep->job && sweep->job->ports;
    const Port *port = sweep->next_node ? next_of_nodes(sweep, fabric, discovering) : NULL;

    while (!port && !sweep->next_node && sweep->next < sweep->ports->len) {
        port = fabric_port(fabric, g_array_index(sweep->ports, PortId, sweep->next++));
        if (port && !(takes_any ? port->number : port_has_counted_link(port)))
            port = NULL;
    }
    return port;
}

/* Starts reads until the reader has enough to fill the window. */
static bool advance(Sweeper *sweeper, Priority priority)
{
    bool has_started = false;

    for (GList *link = sweeper->sweeps[priority].head, *after; link; link = after) {
        Sweep *sweep = link->data;
        ReadMode mode = sweep->job ? sweep->job->mode : READ_ALL;
        const Port *port;

        after = link->next;
        sweep->pending++;
        while (!counter_reader_is_full(sweeper->reader) &&
               (!sweep->is_budgeted || sweeper->budget > 0) && (port = next_port(sweep))) {
            sweep->pending++;
            unsigned cost =
                counter_reader_start(sweeper->reader, port, mode, priority, on_read, sweep);
            sweeper->budget -= sweep->is_budgeted ? (int)cost : 0;
            has_started = true;
        }
        sweep->pending--;
        end_if_done(sweep);
    }
    return has_started;
}

static bool feed(void *data)
{
    bool has_started = false;

    for (Priority priority = 0; priority < PRIORITY_COUNT; priority++)
        has_started |= advance(data, priority);
    return has_started;
}

static void *sweeper_new(Engine *engine)
{
    Sweeper *sweeper = g_new0(Sweeper, 1);

    sweeper->engine = engine;
    sweeper->reader = counter_reader(engine);
    scheduler_add_source(engine->scheduler, LANE_GENERAL, PRIORITY_FOLLOW_UP, feed, sweeper);
    return sweeper;
}

static void sweeper_free(void *service)
{
    Sweeper *sweeper = service;

    for (Priority priority = 0; priority < PRIORITY_COUNT; priority++)
        g_list_free_full(sweeper->sweeps[priority].head, sweep_free);
    g_clear_pointer(&sweeper->focus, g_array_unref);
    g_free(sweeper);
}

static const ServiceType sweeper_type = {sweeper_new, NULL, sweeper_free};

static void on_tick(void *data)
{
    Sweeper *sweeper = data;
    Engine *engine = sweeper->engine;
    int64_t now = g_get_monotonic_time();

    sweeper->tick = engine_after(engine, 1000 / TICKS_A_SECOND, on_tick, sweeper);
    if (!engine->fabric->status.discovered || !engine->fabric->status.connected)
        return;
    if (sweeper->ticks++ % TICKS_A_SECOND == 0 && sweeper->focus && sweeper->focus->len &&
        !sweeper->sweeps[PRIORITY_FOLLOW_UP].length)
        add_sweep(sweeper, PRIORITY_FOLLOW_UP, sweeper->focus);
    if (sweeper->rate && !sweeper->sweeps[PRIORITY_BACKGROUND].length &&
        now >= sweeper->next_round) {
        sweeper->rounds++;
        sweeper->next_round =
            now + (sweeper->rounds < OPENING_SWEEPS ? G_TIME_SPAN_SECOND : SWEEP_INTERVAL);
        add_sweep(sweeper, PRIORITY_BACKGROUND, NULL)->is_budgeted = true;
    }

    unsigned rate = sweeper->rate * (sweeper->rounds <= OPENING_SWEEPS ? OPENING_FACTOR : 1);
    sweeper->budget = MIN(sweeper->budget, 0) + (int)((rate + TICKS_A_SECOND - 1) / TICKS_A_SECOND);

    unsigned ticks = TICKS_A_SECOND * PHYSICAL_SHARE;
    bool is_opening =
        sweeper->rounds < OPENING_SWEEPS ||
        (sweeper->rounds == OPENING_SWEEPS && sweeper->sweeps[PRIORITY_BACKGROUND].length);
    sweeper->budget -=
        (int)fetch_in_background(engine, is_opening ? 0 : (sweeper->rate + ticks - 1) / ticks);
}

static Sweeper *ticking_sweeper(Engine *engine)
{
    Sweeper *sweeper = engine_service(engine, &sweeper_type);

    if (!sweeper->tick)
        sweeper->tick = engine_after(engine, 0, on_tick, sweeper);
    return sweeper;
}

static void start_sweep(Engine *engine, Request *request)
{
    CountersRequest *job = (CountersRequest *)request;

    if (job->mode == CLEAR_AND_READ && engine->settings->read_only) {
        error_set(&request->error, ERROR_REFUSED, "this ibconsole is read-only");
        engine_finish(engine, request);
        return;
    }
    if (job->mode == CLEAR_AND_READ)
        engine_delay_stop(engine);
    job->sweeper = engine_service(engine, &sweeper_type);
    sweep_for_request(job);
}

static void start_watch(Engine *engine, Request *request)
{
    ticking_sweeper(engine)->rate = ((CountersRequest *)request)->rate;
    engine_finish(engine, request);
}

static void start_focus(Engine *engine, Request *request)
{
    const GArray *ports = ((CountersRequest *)request)->ports;
    g_autoptr(GHashTable) named = g_hash_table_new(NULL, NULL);
    Sweeper *sweeper = ticking_sweeper(engine);

    g_clear_pointer(&sweeper->focus, g_array_unref);
    sweeper->focus = g_array_new(FALSE, FALSE, sizeof(PortId));
    for (unsigned i = 0; i < ports->len && sweeper->focus->len < MOST_IN_FOCUS; i++) {
        Port *port = fabric_port(engine->fabric, g_array_index(ports, PortId, i));
        PortId ends[] = {port_id(port), port ? port_id(port->peer) : 0};

        for (unsigned end = 0; end < 2; end++)
            if (ends[end] && g_hash_table_add(named, GUINT_TO_POINTER(ends[end])))
                g_array_append_val(sweeper->focus, ends[end]);
    }
    engine_finish(engine, request);
}

static void request_clear(Request *request)
{
    CountersRequest *job = (CountersRequest *)request;

    g_clear_pointer(&job->ports, g_array_unref);
}

static Request *counters_request(void (*start)(Engine *engine, Request *request),
                                 CountersRequest job)
{
    CountersRequest *copy = g_new(CountersRequest, 1);

    *copy = job;
    copy->request = (Request){start, request_clear};
    return &copy->request;
}

Request *counters_request_new(GArray *ports, bool errors_only, unsigned interval_ms)
{
    return counters_request(start_sweep,
                            (CountersRequest){.ports = ports,
                                              .mode = errors_only ? READ_ERRORS : READ_ALL,
                                              .interval_ms = interval_ms});
}

Request *clear_counters_request_new(GArray *ports)
{
    return counters_request(start_sweep, (CountersRequest){.ports = ports, .mode = CLEAR_AND_READ});
}

Request *watch_counters_request_new(unsigned rate)
{
    return counters_request(start_watch, (CountersRequest){.rate = rate});
}

Request *focus_counters_request_new(GArray *ports)
{
    return counters_request(start_focus, (CountersRequest){.ports = ports});
}
