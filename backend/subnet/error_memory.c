#include "backend/subnet/error_memory.h"

#include "backend/fabric/earlier_errors.h"
#include "backend/fabric/error.h"
#include "backend/jobs/store_request.h"
#include "backend/store/error_totals.h"
#include "backend/store/history.h"
#include "backend/subnet/health.h"

#include <string.h>

/* A port's totals are saved once in this many seconds, though a few times sooner after a calm. */
#define SAVE_SECONDS 60
#define PROMPT_SAVES 10
#define SWEEP_NOTE_GAP (10 * G_TIME_SPAN_SECOND)

struct ErrorMemory {
    Subnet *subnet;
    bool has_asked, is_ready, is_saving;
    ErrorTotals *stored; /* until each port has been compared with it */
    uint64_t recalled_readings, saved_readings;
    bool has_noted_sweep, store_lacks_totals, has_waiting_ports;
    int64_t next_sweep_note; /* monotonic */
};

typedef struct {
    StoreRequest request;
    GArray *guids;
    ErrorTotals *totals;
} RecallRequest;

typedef struct {
    StoreRequest request;
    GPtrArray *ports; /* PortErrors */
    GArray *missed;   /* PortKey: ports whose stored reading stays older than `read_at` */
    int64_t read_at;  /* of all other ports; or 0 */
    bool is_complete; /* it does not build on what an earlier one has stored */
    bool is_judged;   /* the run also looks for problems */
} SaveRequest;

ErrorMemory *error_memory_new(Subnet *subnet)
{
    ErrorMemory *memory = g_new0(ErrorMemory, 1);

    memory->subnet = subnet;
    return memory;
}

void error_memory_free(ErrorMemory *memory)
{
    error_totals_free(memory->stored);
    g_free(memory);
}

static void read_totals(StoreRequest *request, Database *database, int64_t now, GPtrArray *events)
{
    RecallRequest *recall = (RecallRequest *)request;

    recall->totals = error_totals_read(database, recall->guids);
}

static void recall_clear(Request *request)
{
    g_clear_pointer(&((RecallRequest *)request)->guids, g_array_unref);
    error_totals_free(((RecallRequest *)request)->totals);
}

Request *error_memory_ask(ErrorMemory *memory)
{
    const Fabric *fabric = memory->subnet->fabric;

    if (memory->has_asked)
        return NULL;
    memory->has_asked = true;

    RecallRequest *recall = g_new(RecallRequest, 1);
    *recall = (RecallRequest){{{store_request_start, recall_clear}, false, read_totals}};
    if (fabric->status.is_part) {
        recall->guids = g_array_new(FALSE, FALSE, sizeof(uint64_t));
        FOR_EACH_NODE(fabric, node)
            if (node->counters)
                g_array_append_val(recall->guids, node->guid);
    }
    return &recall->request.request;
}

void error_memory_take(ErrorMemory *memory, Request *request)
{
    if (!request->error)
        memory->stored = g_steal_pointer(&((RecallRequest *)request)->totals);
    memory->store_lacks_totals = request->error != NULL;
    memory->is_ready = true;
}

static int64_t monotonic_to_unix(void)
{
    return g_get_real_time() - g_get_monotonic_time();
}

static void shift_bursts(ErrorBurst *bursts, const ErrorBurst *from, int64_t shift)
{
    for (Counter counter = 0; counter < ERROR_COUNTERS; counter++) {
        bursts[counter] = from[counter];
        bursts[counter].start += from[counter].count ? shift : 0;
        bursts[counter].last_rise += from[counter].count ? shift : 0;
    }
}

static PortCounters *good_counters(const Port *port)
{
    PortCounters *counters = (PortCounters *)port_counters(port);

    return counters && counters->status == READING_GOOD ? counters : NULL;
}

static EarlierErrors earlier_from(const PortErrors *stored)
{
    int64_t to_unix = monotonic_to_unix();
    EarlierErrors earlier = {stored->read_at - to_unix};

    memcpy(earlier.totals, stored->totals, sizeof earlier.totals);
    if (stored->bursts)
        shift_bursts(earlier.bursts, stored->bursts, -to_unix);
    return earlier;
}

static bool has_fallen(const ErrorMemory *memory, const Port *port)
{
    PortErrors stored =
        good_counters(port) ? error_totals_of(memory->stored, port) : (PortErrors){0};
    EarlierErrors earlier = earlier_from(&stored);

    return stored.read_at && earlier_errors_show_fall(port, &earlier);
}

static void recall_port(ErrorMemory *memory, Port *port, PortCounters *counters)
{
    PortErrors stored = memory->stored ? error_totals_of(memory->stored, port) : (PortErrors){0};

    counters->is_recalled = true;
    counters->is_first = !stored.read_at;
    if (memory->stored && !stored.bursts && counters_have_errors(counters, stored.totals))
        return;
    counters->is_unsaved = true;
    if (stored.read_at && !counters->was_cleared) {
        EarlierErrors earlier = earlier_from(&stored);

        earlier_errors_apply(memory->subnet->fabric, port, &earlier,
                             has_fallen(memory, port) || has_fallen(memory, port->peer));
    }
}

void error_memory_recall(ErrorMemory *memory)
{
    const Subnet *subnet = memory->subnet;
    bool has_unread_ports = false;

    if (!memory->is_ready || memory->recalled_readings == subnet->fabric->first_readings)
        return;
    memory->recalled_readings = subnet->fabric->first_readings;
    FOR_EACH_NODE(subnet->fabric, node) {
        if (!node->counters && (has_unread_ports || !subnet->stays_current))
            continue;
        FOR_EACH_PORT(node, port) {
            PortCounters *counters = good_counters(port);

            if (!counters)
                has_unread_ports |= !port_counters(port) && port_has_counted_link(port);
            /* What happened to a link shows only with both ends, and a sweep will get there. */
            else if (!counters->is_recalled &&
                     (!subnet->stays_current || !port->peer || port_counters(port->peer)))
                recall_port(memory, port, counters);
        }
    }
    if (subnet->stays_current && !has_unread_ports)
        g_clear_pointer(&memory->stored, error_totals_free);
}

static void write_totals(StoreRequest *request, Database *database, int64_t now, GPtrArray *events)
{
    SaveRequest *save = (SaveRequest *)request;

    /* In a store that has been begun anew, the totals that are missing would pass for zero. */
    if (!save->is_complete && !error_totals_read_at(database)) {
        error_set(&request->request.error, ERROR_INPUT, "no totals");
        return;
    }
    for (unsigned i = 0; i < save->ports->len; i++)
        error_totals_write(database, save->ports->pdata[i], now);
    if (!save->read_at)
        return;
    error_totals_set_read_at(database, save->read_at, save->missed);
    history_note_errors_read(database, now, save->is_judged);
}

static void save_clear(Request *request)
{
    g_ptr_array_unref(((SaveRequest *)request)->ports);
    g_array_unref(((SaveRequest *)request)->missed);
}

static void on_saved(Request *request, void *data)
{
    ErrorMemory *memory = data;

    memory->is_saving = false;
    memory->store_lacks_totals = request->error != NULL;
    memory->has_noted_sweep =
        !request->error && (memory->has_noted_sweep || ((SaveRequest *)request)->read_at);
}

static bool has_errors(const PortCounters *counters)
{
    static const uint64_t none[ERROR_COUNTERS];

    return counters->errors || !counters_have_errors(counters, none);
}

static bool is_rising(const PortCounters *counters)
{
    for (Counter counter = 0; counters->errors && counter < ERROR_COUNTERS; counter++)
        if (counters->errors->rates[counter] > 0)
            return true;
    return false;
}

/* The prompt saves are kept for when it has stopped rising, so that its final totals get the right
 * time. */
static bool takes_turn(PortCounters *counters)
{
    uint32_t now = g_get_monotonic_time() / G_USEC_PER_SEC;

    if (counters->next_save > now + (is_rising(counters) ? 0 : PROMPT_SAVES * SAVE_SECONDS))
        return false;
    counters->next_save = MAX(counters->next_save, now) + SAVE_SECONDS;
    return true;
}

static void add_port(SaveRequest *save, PortKey key, PortCounters *counters, int64_t to_unix)
{
    PortErrors *errors = g_new(PortErrors, 1);

    *errors = (PortErrors){key, counters->time + to_unix, .is_first = counters->is_first};
    counters_get_totals(counters, errors->totals, ERROR_COUNTERS);
    if (counters->errors) {
        errors->bursts = g_new(ErrorBurst, ERROR_COUNTERS);
        shift_bursts(errors->bursts, counters->errors->bursts, to_unix);
    }
    g_ptr_array_add(save->ports, errors);
    counters->is_unsaved = false;
}

/* When the earliest of the latest readings was, or 0 unless all links have had their turn. */
static int64_t sweep_time(const Fabric *fabric)
{
    int64_t time = INT64_MAX;

    FOR_EACH_NODE(fabric, node)
        FOR_EACH_PORT(node, port) {
            if (!port_has_counted_link(port))
                continue;
            if (!port_counters(port))
                return 0;
            if (good_counters(port))
                time = MIN(time, port_counters(port)->time);
        }
    return time == INT64_MAX || fabric->status.is_part ? 0 : time + monotonic_to_unix();
}

static void add_ports(ErrorMemory *memory, SaveRequest *save, bool is_last)
{
    /* A run that has not read all ports says which it has. A watcher is yet to read the rest. */
    bool lists_all = !memory->subnet->stays_current && !save->read_at;
    int64_t to_unix = monotonic_to_unix();

    memory->has_waiting_ports = false;
    FOR_EACH_NODE(memory->subnet->fabric, node) {
        if (!node->counters)
            continue;
        FOR_EACH_PORT(node, port) {
            PortCounters *counters = &node->counters[port->number - 1];
            PortKey key = {node->guid, port->number};

            /* A write that changes nothing still copies the page, while a forked writer runs. */
            if (counters->is_recalled) {
                if (lists_all || (memory->store_lacks_totals && has_errors(counters)))
                    counters->is_unsaved = true;
                if (counters->is_unsaved && (is_last || takes_turn(counters)))
                    add_port(save, key, counters, to_unix);
                memory->has_waiting_ports |= counters->is_unsaved;
                if (counters->is_first && !counters->is_unsaved)
                    counters->is_first = false;
            }
            if (save->read_at && port_has_counted_link(port) &&
                counters->status != READING_UNSUPPORTED &&
                (counters->is_unsaved || !counters->is_recalled || !good_counters(port)))
                g_array_append_val(save->missed, key);
        }
    }
}

void error_memory_save(ErrorMemory *memory, bool is_last)
{
    const Fabric *fabric = memory->subnet->fabric;
    int64_t now = g_get_monotonic_time();
    bool has_news = memory->saved_readings != fabric->readings || memory->has_waiting_ports ||
                    (is_last && memory->subnet->stays_current);

    error_memory_recall(memory);
    if (!memory->is_ready || !has_news || (memory->is_saving && !is_last))
        return;
    memory->saved_readings = fabric->readings;

    SaveRequest *save = g_new(SaveRequest, 1);
    *save = (SaveRequest){{{store_request_start, save_clear}, true, write_totals},
                          g_ptr_array_new_with_free_func(port_errors_free),
                          g_array_new(FALSE, FALSE, sizeof(PortKey)),
                          is_last || now >= memory->next_sweep_note ? sweep_time(fabric) : 0,
                          !memory->has_noted_sweep,
                          health_problems(memory->subnet) != NULL};
    add_ports(memory, save, is_last);
    if (!save->read_at && !save->ports->len)
        return request_free(&save->request.request);
    if (save->read_at)
        memory->next_sweep_note = now + SWEEP_NOTE_GAP;
    memory->is_saving = true;
    subnet_submit(memory->subnet, &save->request.request, on_saved, memory);
}
