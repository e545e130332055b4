#include "backend/mad/scheduler.h"

#include "backend/mad/packet.h"

#include <string.h>

#define ATTEMPTS 3
/* While packets are being lost, three silences in a row do not yet prove a node dead. */
#define ATTEMPTS_UNDER_LOSS 6
#define LOSS_MEMORY (30 * G_TIME_SPAN_SECOND)

/* A request gives up its place after this many round trips, but never sooner than a busy switch
 * processor may take. The overdue ones are limited too. */
#define OVERDUE_ROUND_TRIPS 8
#define OVERDUE_AT_LEAST (50 * G_TIME_SPAN_MILLISECOND)
#define MAX_OVERDUE 64

/* The kernel reports timeouts, but not a send that failed or a reply that we threw away. */
#define DEADLINE_SLACK (250 * G_TIME_SPAN_MILLISECOND)

#define ANSWERS_TO_WIDEN 100
#define PACKETS_PER_RUN 256

struct Transaction {
    GList link;
    GQueue *queue; /* the one it is in */
    Scheduler *scheduler;
    MadHandler *handler; /* NULL once cancelled */
    void *data;
    int64_t sent_at;
    uint32_t id; /* 0 while it waits to be sent */
    uint8_t attempts;
    bool was_lost;
    MadRequest request;
    uint8_t payload[];
};

typedef struct {
    MadSource *pull;
    void *data;
} Source;

typedef struct {
    GQueue waiting[PRIORITY_COUNT];
    GArray *sources[PRIORITY_COUNT];
    GQueue awaiting, overdue; /* both oldest first */
    unsigned window, full_window, answers;
    int64_t round_trip, narrowed_at;
} LaneState;

struct Scheduler {
    Device *device;
    unsigned timeout_ms;
    LaneState lanes[LANE_COUNT];
    GQueue unsent;
    GQueue patient; /* sent with a timeout of their own, outside the windows */
    GHashTable *by_id;
    uint32_t last_id;
    int64_t now, lossy_until;
    MadListener *listener;
    void *listener_data;
};

static LaneState *lane_of(const Transaction *transaction)
{
    MadClass class = transaction->request.class;
    bool is_smp = class == MAD_DIRECTED || class == MAD_LID_ROUTED;

    return &transaction->scheduler->lanes[is_smp ? LANE_SMP : LANE_GENERAL];
}

static unsigned timeout_of(const Transaction *transaction)
{
    unsigned own = transaction->request.timeout_ms;

    return own ? own : transaction->scheduler->timeout_ms;
}

static void leave_queue(Transaction *transaction)
{
    if (transaction->queue)
        g_queue_unlink(g_steal_pointer(&transaction->queue), &transaction->link);
}

static void move_to(Transaction *transaction, GQueue *queue)
{
    leave_queue(transaction);
    g_queue_push_tail_link(queue, &transaction->link);
    transaction->queue = queue;
}

/* From here on a reply to the attempt matches nothing. */
static void end_attempt(Transaction *transaction)
{
    leave_queue(transaction);
    g_hash_table_remove(transaction->scheduler->by_id, GUINT_TO_POINTER(transaction->id));
    transaction->id = 0;
}

static void finish(Transaction *transaction, MadReply reply)
{
    end_attempt(transaction);
    reply.request = &transaction->request;
    if (transaction->handler)
        transaction->handler(&reply, transaction->data);
    g_free(transaction);
}

Scheduler *scheduler_new(Device *device, unsigned window, unsigned timeout_ms)
{
    Scheduler *scheduler = g_new0(Scheduler, 1);

    scheduler->device = device;
    scheduler->timeout_ms = MAX(timeout_ms, 1);
    scheduler->by_id = g_hash_table_new(NULL, NULL);
    for (Lane i = 0; i < LANE_COUNT; i++) {
        LaneState *lane = &scheduler->lanes[i];

        lane->window = lane->full_window = i == LANE_SMP ? MAX(window, 1) : GENERAL_WINDOW;
        for (Priority priority = 0; priority < PRIORITY_COUNT; priority++)
            lane->sources[priority] = g_array_new(FALSE, FALSE, sizeof(Source));
    }
    return scheduler;
}

static void free_all(GQueue *queue)
{
    while (queue->head)
        g_free(g_queue_pop_head_link(queue)->data);
}

void scheduler_free(Scheduler *scheduler)
{
    for (LaneState *lane = scheduler->lanes; lane < scheduler->lanes + LANE_COUNT; lane++) {
        for (Priority priority = 0; priority < PRIORITY_COUNT; priority++) {
            free_all(&lane->waiting[priority]);
            g_array_unref(lane->sources[priority]);
        }
        free_all(&lane->awaiting);
        free_all(&lane->overdue);
    }
    free_all(&scheduler->unsent);
    free_all(&scheduler->patient);
    g_hash_table_unref(scheduler->by_id);
    g_free(scheduler);
}

Transaction *scheduler_submit(Scheduler *scheduler, const MadRequest *request, MadHandler *handler,
                              void *data)
{
    Transaction *transaction = g_malloc(sizeof(Transaction) + request->payload_size);

    *transaction = (Transaction){.link.data = transaction,
                                 .scheduler = scheduler,
                                 .handler = handler,
                                 .data = data,
                                 .request = *request};
    if (request->payload)
        transaction->request.payload =
            memcpy(transaction->payload, request->payload, request->payload_size);
    move_to(transaction, &lane_of(transaction)->waiting[request->priority]);
    return transaction;
}

const MadRequest *transaction_request(const Transaction *transaction)
{
    return &transaction->request;
}

void scheduler_cancel(Transaction *transaction)
{
    transaction->handler = NULL;
    /* One that is on the wire keeps its place in the window. */
    if (!transaction->id)
        finish(transaction, (MadReply){0});
}

void scheduler_add_source(Scheduler *scheduler, Lane lane, Priority priority, MadSource *source,
                          void *data)
{
    Source entry = {source, data};

    g_array_append_val(scheduler->lanes[lane].sources[priority], entry);
}

void scheduler_set_listener(Scheduler *scheduler, MadListener *listener, void *data)
{
    scheduler->listener = listener;
    scheduler->listener_data = data;
}

static Transaction *next_to_send(LaneState *lane)
{
    for (Priority priority = 0; priority < PRIORITY_COUNT; priority++) {
        GQueue *waiting = &lane->waiting[priority];

        for (unsigned i = 0; i < lane->sources[priority]->len && !waiting->head; i++) {
            Source source = g_array_index(lane->sources[priority], Source, i);

            if (source.pull(source.data) && !waiting->head)
                return next_to_send(lane); /* it submitted at another priority */
        }
        if (waiting->head)
            return waiting->head->data;
    }
    return NULL;
}

/* Each attempt has its own ID, and the kernel does not retry: that way loss shows. */
static void send_attempt(Scheduler *scheduler, Transaction *transaction)
{
    const MadRequest *request = &transaction->request;
    uint8_t mad[IB_MAD_SIZE];

    if (++scheduler->last_id == 0)
        scheduler->last_id = 1;
    packet_encode(request, scheduler->last_id, mad);
    if (!device_send(scheduler->device, request->class, &request->address, mad,
                     timeout_of(transaction))) {
        move_to(transaction, &scheduler->unsent);
        return;
    }
    transaction->id = scheduler->last_id;
    transaction->attempts++;
    transaction->sent_at = scheduler->now;
    g_hash_table_insert(scheduler->by_id, GUINT_TO_POINTER(transaction->id), transaction);
    move_to(transaction,
            request->timeout_ms ? &scheduler->patient : &lane_of(transaction)->awaiting);
}

static void fill_windows(Scheduler *scheduler)
{
    scheduler->now = g_get_monotonic_time();
    for (LaneState *lane = scheduler->lanes; lane < scheduler->lanes + LANE_COUNT; lane++) {
        Transaction *next;

        while (lane->awaiting.length < lane->window && scheduler->unsent.length < PACKETS_PER_RUN &&
               (next = next_to_send(lane)))
            send_attempt(scheduler, next);
    }
}

static bool is_repeatable(const MadRequest *request)
{
    return !request->timeout_ms && (request->repeatable || request->method == IB_MAD_METHOD_GET ||
                                    request->method == IB_MAD_METHOD_GET_TABLE);
}

static bool retry(Transaction *transaction)
{
    const MadRequest *request = &transaction->request;
    Scheduler *scheduler = transaction->scheduler;
    unsigned limit = scheduler->now < scheduler->lossy_until ? ATTEMPTS_UNDER_LOSS : ATTEMPTS;

    if (!transaction->handler || !is_repeatable(request) || transaction->attempts >= limit)
        return false;
    end_attempt(transaction);
    move_to(transaction, &lane_of(transaction)->waiting[request->priority]);
    return true;
}

static void attempt_failed(Transaction *transaction)
{
    transaction->was_lost = true;
    if (!retry(transaction))
        finish(transaction, (MadReply){.outcome = MAD_SILENT});
}

/* An answer to a repeated request proves that the first was lost; a dead node's silence does not.
 * The window halves once for each round of losses, and widens again slowly. */
static void adapt_window(Scheduler *scheduler, const Transaction *transaction)
{
    LaneState *lane = lane_of(transaction);

    if (transaction->request.timeout_ms)
        return;
    lane->round_trip += (scheduler->now - transaction->sent_at - lane->round_trip) / 16;
    if (transaction->was_lost) {
        scheduler->lossy_until = scheduler->now + LOSS_MEMORY;
        if (scheduler->now - lane->narrowed_at > scheduler->timeout_ms * G_TIME_SPAN_MILLISECOND) {
            lane->window = MAX(lane->window / 2, MIN(lane->full_window, 2));
            lane->narrowed_at = scheduler->now;
        }
        lane->answers = 0;
    } else if (lane->window < lane->full_window && ++lane->answers >= ANSWERS_TO_WIDEN) {
        lane->window++;
        lane->answers = 0;
    }
}

static void handle_packet(Scheduler *scheduler, const MadPacket *packet)
{
    if (!packet->timed_out && !packet_is_response(packet)) {
        if (scheduler->listener)
            scheduler->listener(packet, scheduler->listener_data);
        return;
    }

    Transaction *transaction =
        g_hash_table_lookup(scheduler->by_id, GUINT_TO_POINTER(packet_transaction_id(packet)));
    if (!transaction)
        return;

    MadReply reply = {.request = &transaction->request};
    if (packet->timed_out || !packet_decode(packet, &reply)) {
        attempt_failed(transaction);
        return;
    }
    /* "Busy" is no refusal. It counts as silence, so that the next attempt waits a timeout. */
    if (reply.status & IB_MAD_STS_BUSY && is_repeatable(&transaction->request))
        return;
    adapt_window(scheduler, transaction);
    finish(transaction, reply);
}

static int64_t overdue_time(const LaneState *lane)
{
    if (!lane->awaiting.head || lane->overdue.length >= MAX_OVERDUE)
        return INT64_MAX;
    return ((Transaction *)lane->awaiting.head->data)->sent_at +
           MAX(lane->round_trip * OVERDUE_ROUND_TRIPS, OVERDUE_AT_LEAST);
}

static int64_t first_deadline(const GQueue *queue)
{
    const Transaction *first = queue->head ? queue->head->data : NULL;

    return first ? first->sent_at + timeout_of(first) * G_TIME_SPAN_MILLISECOND + DEADLINE_SLACK
                 : INT64_MAX;
}

static void fail_expired(Scheduler *scheduler, GQueue *queue)
{
    while (first_deadline(queue) <= scheduler->now)
        attempt_failed(queue->head->data);
}

static void expire(Scheduler *scheduler)
{
    for (LaneState *lane = scheduler->lanes; lane < scheduler->lanes + LANE_COUNT; lane++) {
        fail_expired(scheduler, &lane->overdue);
        while (overdue_time(lane) <= scheduler->now)
            move_to(lane->awaiting.head->data, &lane->overdue);
        fail_expired(scheduler, &lane->awaiting);
    }
    fail_expired(scheduler, &scheduler->patient);
}

static int shorten_wait(const Scheduler *scheduler, int timeout_ms)
{
    int64_t until = scheduler->now + timeout_ms * G_TIME_SPAN_MILLISECOND;

    for (const LaneState *lane = scheduler->lanes; lane < scheduler->lanes + LANE_COUNT; lane++) {
        until = MIN(until, overdue_time(lane));
        until = MIN(until, first_deadline(&lane->overdue));
    }
    if (scheduler->unsent.head || until <= scheduler->now)
        return 0;
    return (int)((until - scheduler->now + 999) / 1000);
}

void scheduler_run(Scheduler *scheduler, int timeout_ms, int wake_fd)
{
    unsigned handled = 0;
    MadPacket packet;

    fill_windows(scheduler);
    device_wait(scheduler->device, shorten_wait(scheduler, timeout_ms), wake_fd);
    scheduler->now = g_get_monotonic_time();
    for (; handled < PACKETS_PER_RUN && device_receive(scheduler->device, &packet); handled++) {
        handle_packet(scheduler, &packet);
        fill_windows(scheduler);
    }
    /* After a stall, as when the process was stopped, the answers may all be waiting. */
    if (handled < PACKETS_PER_RUN)
        expire(scheduler);
    while (scheduler->unsent.head) {
        Transaction *transaction = scheduler->unsent.head->data;

        finish(transaction,
               (MadReply){.outcome = transaction->attempts ? MAD_SILENT : MAD_NOT_SENT});
    }
}
