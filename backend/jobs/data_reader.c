#include "backend/jobs/data_reader.h"

#include "backend/fabric/find.h"
#include "backend/fabric/port.h"
#include "backend/jobs/ask.h"
#include "backend/jobs/recipes.h"
#include "backend/jobs/service_levels.h"

#define NODES_IN_BACKGROUND 4
#define SILENCE_REST G_TIME_SPAN_MINUTE
/* From this many ports on, one table of paths costs the SA less than a question for each. */
#define MANY_PORTS 1000

typedef struct {
    GQueue visits; /* the most urgent first */
    bool is_busy;
    int64_t rest_until;
    LocalPorts *local_ports;
} NodeState;

typedef struct {
    GPtrArray *nodes; /* NodeState, by node index */
    int allowance;
    unsigned spent;
} DataReader;

/* A round's work at one node: each data in turn, for the ports from `from` to before `to`. */
typedef struct {
    GList link;
    Round *round;
    NodeState *state;
    unsigned from, to, at;
    Data data;
    ReadingStatus failure; /* once there is one, nothing more is asked at that LID */
    unsigned failed_lid;

    Port *port;
    Answer answer;
    AnyRecord any;
} Visit;

static void node_state_free(void *data)
{
    NodeState *state = data;

    if (!state)
        return;
    g_queue_clear(&state->visits);
    g_free(state->local_ports);
    g_free(state);
}

static void *reader_new(Engine *engine)
{
    DataReader *reader = g_new0(DataReader, 1);

    reader->nodes = g_ptr_array_new_with_free_func(node_state_free);
    return reader;
}

static void reader_free(void *reader)
{
    g_ptr_array_unref(((DataReader *)reader)->nodes);
    g_free(reader);
}

static DataReader *reader_of(Engine *engine)
{
    static const ServiceType type = {reader_new, NULL, reader_free};

    return engine_service(engine, &type);
}

static NodeState *state_of(Engine *engine, uint32_t index)
{
    GPtrArray *nodes = reader_of(engine)->nodes;

    if (index >= nodes->len)
        g_ptr_array_set_size(nodes, (int)engine->fabric->nodes->len);
    return nodes->pdata[index] = nodes->pdata[index] ?: g_new0(NodeState, 1);
}

/* What was refused stays so for an hour, or until the link changes. */
static bool is_fresh(const Round *round, Data data, const Record *record, uint32_t now)
{
    const Recipe *recipe = &recipes[data];
    unsigned seconds = round->priority == PRIORITY_BACKGROUND && recipe->sweep_seconds
                           ? recipe->sweep_seconds
                           : recipe->fresh_seconds;

    if (!record || record->is_stale || reading_failed(record->status))
        return false;
    if (record->status == READING_UNSUPPORTED)
        seconds = 3600;
    else if (round->rereads && round->data & DATA_BIT(data))
        return false;
    return now - record->read_at < seconds;
}

static bool is_missing(const Round *round, Data data, const Port *port, uint32_t now)
{
    const Recipe *recipe = &recipes[data];
    const Node *node = port->node;

    if (recipe->wanted && !recipe->wanted(port))
        return false;
    if (!recipe->decode)
        return true;
    if (record_types[data].is_of_node ? !node_is_switch(node) && !port_is_up(port) : !port->number)
        return false;
    return !is_fresh(round, data, node_record(node, data, port->number), now);
}

static bool lacks_any(const Round *round, const Port *port, uint32_t now)
{
    /* Of a part of the fabric, the rest is only remembered: its LIDs may be others' by now. */
    DataSet data = round->engine->fabric->status.is_part && !port->node->facts.read_at
                       ? round->data & ~RECORD_DATA
                       : round->data;

    for (; data && node_is_present(port->node); data &= data - 1)
        if (is_missing(round, __builtin_ctz(data), port, now))
            return true;
    return false;
}

static Port *port_at(const Round *round, unsigned index)
{
    return fabric_port(round->engine->fabric, g_array_index(round->ports, PortId, index));
}

/* The firmware says whether there are registers. It comes before them in the table. */
static bool needs_firmware(const Round *round)
{
    for (Data data = 0; data < DATA_COUNT; data++)
        if (round->data & DATA_BIT(data) && recipes[data].get.via == VIA_REGISTER)
            return true;
    return false;
}

static bool is_due(const Visit *visit, const Port *port, uint32_t now)
{
    const Round *round = visit->round;

    if (visit->data == DATA_FIRMWARE && !(round->data & NEEDS(FIRMWARE))) {
        const Record *record = node_record(port->node, DATA_FIRMWARE, 0);

        return !record_is_current(record) && needs_firmware(round) &&
               is_missing(round, DATA_FIRMWARE, port, now);
    }
    return round->data & DATA_BIT(visit->data) && is_missing(round, visit->data, port, now);
}

/* Moves on to the next thing to read; false if there is none. */
static bool find_next(Visit *visit)
{
    uint32_t now = unix_now();

    for (; visit->data < DATA_COUNT; visit->data++, visit->at = visit->from) {
        if (!((visit->round->data | NEEDS(FIRMWARE)) & DATA_BIT(visit->data)))
            continue;
        for (; visit->at < visit->to; visit->at++)
            if (is_due(visit, port_at(visit->round, visit->at), now))
                return true;
    }
    return false;
}

/* After a failure the values stay, but are no longer current. */
static void keep_record(Visit *visit, ReadingStatus status)
{
    Round *round = visit->round;
    Node *node = visit->port->node;
    const Record *old = node_record(node, visit->data, visit->port->number);

    if (status != READING_GOOD) {
        record_init(visit->data, &visit->any, 0);
        visit->any.record = (Record){reading_failed(status) ? 0 : unix_now()};
    }
    if (reading_failed(status) && old)
        memcpy(&visit->any, old, record_types[visit->data].size);
    visit->any.record.status = status;
    visit->any.record.is_stale = false;
    fabric_put_record(round->engine->fabric, node, visit->data, visit->port->number, &visit->any);
    if (!reading_failed(status))
        return;
    if (!visit->failure && !round->failed++) {
        round->first_failed = node;
        round->failure = status;
    }
    visit->failure = status;
    visit->failed_lid = port_lid(visit->port);
}

static void keep_facts(Visit *visit, uint8_t *data)
{
    Fabric *fabric = visit->round->engine->fabric;
    Port *port = visit->port;
    PortFacts port_facts = port->facts;
    NodeFacts node_facts = port->node->facts;

    recipes[visit->data].decode_facts(data, port);
    if (!port_facts_equal(&port_facts, &port->facts))
        fabric_touch_port(fabric, port);
    if (!node_facts_equal(&node_facts, &port->node->facts))
        fabric_touch_node(fabric, port->node);
}

static void advance(NodeState *state);
static void on_answer(ReadingStatus status, uint8_t *data, void *owner);

static void send_get(Visit *visit, Get get)
{
    Round *round = visit->round;
    DataReader *reader = reader_of(round->engine);
    unsigned expected = recipes[visit->data].mads;

    if (round->priority == PRIORITY_BACKGROUND) {
        unsigned cost = !visit->answer.step ? expected : visit->answer.step >= expected;

        reader->allowance -= (int)cost;
        reader->spent += cost;
    }
    visit->answer.get = get;
    visit->answer.next = (Get){0};
    visit->state->is_busy = true;
    ask_port(round->engine, visit->port, get, round->priority, on_answer, visit);
}

static void on_answer(ReadingStatus status, uint8_t *data, void *owner)
{
    Visit *visit = owner;
    Answer *answer = &visit->answer;
    const Recipe *recipe = &recipes[visit->data];

    if (recipe->decode && (data || (answer->step && status == READING_UNSUPPORTED))) {
        const Record *before = node_record(visit->port->node, visit->data, visit->port->number);

        answer->data = data;
        answer->before = record_is_current(before) ? before : NULL;
        status = recipe->decode(answer, &visit->any) ? READING_GOOD : READING_UNSUPPORTED;
        answer->step++;
        if (status == READING_GOOD && answer->next.via)
            return send_get(visit, answer->next);
    }
    if (recipe->decode)
        keep_record(visit, status);
    else if (status != READING_UNREACHABLE)
        keep_facts(visit, data);
    if (recipe->decode && status == READING_SILENT)
        visit->state->rest_until = g_get_monotonic_time() + SILENCE_REST;
    visit->state->is_busy = false;
    advance(visit->state);
}

/* What is known of the outcome without asking; READING_NONE if nothing is. */
static ReadingStatus foregone_status(const Visit *visit)
{
    const Node *node = visit->port->node;
    const Record *firmware = node_record(node, DATA_FIRMWARE, 0);
    Via via = recipes[visit->data].get.via;

    if (!recipes[visit->data].decode)
        return READING_NONE;
    if (via != VIA_SMP && (node->facts.vendor_id != NVIDIA_VENDOR_ID || node_is_sharp(node)))
        return READING_UNSUPPORTED;
    if (visit->failure && visit->failed_lid == port_lid(visit->port))
        return visit->failure;
    if (via == VIA_REGISTER && !(firmware && ((const Firmware *)firmware)->has_registers))
        return firmware && !reading_failed(firmware->status) ? READING_UNSUPPORTED
                                                             : READING_UNREACHABLE;
    return READING_NONE;
}

static void start_reading(Visit *visit)
{
    visit->port = port_at(visit->round, visit->at);
    visit->at = record_types[visit->data].is_of_node ? visit->to : visit->at + 1;

    ReadingStatus status = foregone_status(visit);
    if (status)
        return keep_record(visit, status);
    if (recipes[visit->data].decode)
        record_init(visit->data, &visit->any, unix_now());
    visit->answer = (Answer){visit->port, .local_ports = &visit->state->local_ports};
    send_get(visit, recipes[visit->data].get);
}

static void feed(Round *round);

static void advance(NodeState *state)
{
    for (Visit *visit; !state->is_busy && (visit = g_queue_peek_head(&state->visits));) {
        Round *round = visit->round;

        if (!find_next(visit)) {
            g_queue_pop_head(&state->visits);
            g_queue_unlink(&round->visits, &visit->link);
            g_free(visit);
            feed(round);
        } else if (round->priority != PRIORITY_BACKGROUND ||
                   reader_of(round->engine)->allowance > 0) {
            start_reading(visit);
        } else {
            return;
        }
    }
}

/* Behind those that are as urgent. */
static int by_priority(const void *queued, const void *added, void *unused)
{
    return ((const Visit *)queued)->round->priority <= ((const Visit *)added)->round->priority ? -1
                                                                                               : 1;
}

static void start_visit(Round *round)
{
    const Node *node = port_at(round, round->next)->node;
    NodeState *state = state_of(round->engine, node->index);
    unsigned from = round->next;

    while (round->next < round->ports->len && port_at(round, round->next)->node == node)
        round->next++;
    if (round->priority != PRIORITY_OPERATOR && g_get_monotonic_time() < state->rest_until)
        return;

    Visit *visit = g_new(Visit, 1);
    *visit = (Visit){{visit}, round, state, from, round->next, from};
    g_queue_push_tail_link(&round->visits, &visit->link);
    g_queue_insert_sorted(&state->visits, visit, by_priority, NULL);
    advance(state);
}

static void feed(Round *round)
{
    unsigned most = round->priority == PRIORITY_BACKGROUND ? NODES_IN_BACKGROUND : GENERAL_WINDOW;

    if (round->is_feeding)
        return;
    round->is_feeding = true;
    while (round->visits.length < most && round->next < round->ports->len)
        start_visit(round);
    round->is_feeding = false;
    if (round->visits.length)
        return;
    round_clear(round);
    if (round->done)
        round->done(round->owner);
}

static void add_if_lacking(Round *round, const Port *port, uint32_t now)
{
    PortId id = port_id(port);

    if (port && lacks_any(round, port, now))
        g_array_append_val(round->ports, id);
}

void round_start(Engine *engine, Round *round, const GArray *ports)
{
    uint32_t now = unix_now();

    round->engine = engine;
    round->next = round->failed = 0;
    round->ports = g_array_new(FALSE, FALSE, sizeof(PortId));
    if (!engine->settings->physical_layer)
        round->data &= ~physical_data();
    if (ports) {
        for (unsigned i = 0; i < ports->len; i++)
            add_if_lacking(round, fabric_port(engine->fabric, g_array_index(ports, PortId, i)),
                           now);
        port_ids_sort(round->ports);
    } else if (round->data) {
        FOR_EACH_NODE(engine->fabric, node)
            for (unsigned number = 0; number <= node->port_count; number++)
                add_if_lacking(round, &node->ports[number], now);
    }
    if (round->data & RECORD_DATA && round->ports->len >= MANY_PORTS)
        service_levels_prefetch(engine);
    feed(round);
}

void round_cut_short(Round *round)
{
    if (round->ports)
        round->next = round->ports->len;
    for (GList *link = round->visits.head; link; link = link->next)
        ((Visit *)link->data)->to = ((Visit *)link->data)->from;
}

void round_clear(Round *round)
{
    while (round->visits.head)
        g_free(g_queue_pop_head_link(&round->visits)->data);
    g_clear_pointer(&round->ports, g_array_unref);
}

unsigned data_reader_allow(Engine *engine, unsigned mads)
{
    DataReader *reader = reader_of(engine);
    unsigned spent = reader->spent;

    reader->allowance = MIN(reader->allowance, 0) + (int)mads;
    reader->spent = 0;
    return spent;
}

void round_resume(Round *round)
{
    NodeState *waiting[NODES_IN_BACKGROUND];
    unsigned count = 0;

    for (GList *link = round->visits.head; link && count < NODES_IN_BACKGROUND; link = link->next)
        waiting[count++] = ((Visit *)link->data)->state;
    while (count)
        advance(waiting[--count]);
}
