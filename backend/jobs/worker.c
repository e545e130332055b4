#include "backend/jobs/worker.h"

#include "backend/fabric/mirror.h"
#include "backend/files/quiet_fork.h"
#include "backend/jobs/engine_loop.h"

#include <poll.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <unistd.h>

/* Where poll() sees only the MAD descriptor, as under ibsim, a request waits this long at most. */
#define LONGEST_WAIT_MS 50

/* Changes go out in batches, so that discovery does not wake the front end for each MAD. That a
 * node has answered again can wait longer. New records cannot: until then they take twice the room.
 */
#define NEWS_INTERVAL (20 * G_TIME_SPAN_MILLISECOND)
#define QUIET_INTERVAL G_TIME_SPAN_SECOND

struct Worker {
    /* The front end's. */
    Fabric *fabric;
    EventHandler *on_event;
    void *event_data;
    GThread *thread;
    bool ended;

    /* Shared. Each descriptor is signalled after a push to its queue. */
    GAsyncQueue *requests, *updates;
    int requests_fd, updates_fd;

    /* The worker's. */
    Engine *engine;
    int64_t sent_at;
    uint64_t sent_revision, sent_readings;
    FabricStatus sent_status;
};

/* The last thing on each queue. */
static Request stop_request;
static Update end_of_updates;

static bool is_over(const Worker *worker)
{
    return worker->engine->stopping && !engine_stop_is_delayed(worker->engine);
}

static void take_requests(Worker *worker)
{
    for (Request *request; (request = g_async_queue_try_pop(worker->requests));) {
        if (request == &stop_request)
            engine_stop(worker->engine);
        else
            engine_start(worker->engine, request);
    }
}

static void apply_changes(Fabric *fabric, void *changes)
{
    mirror_apply(fabric, changes);
}

/* Puts the fabric's changes in front of the updates, which may speak of them. */
static void add_changes(Worker *worker)
{
    Fabric *fabric = worker->engine->fabric;
    GQueue *updates = engine_updates(worker->engine);
    int64_t now = g_get_monotonic_time();
    bool has_news = fabric->revision != worker->sent_revision ||
                    fabric->readings != worker->sent_readings ||
                    !fabric_status_equal(&fabric->status, &worker->sent_status);

    if (!has_news && !fabric->touched_nodes->len)
        return;
    if (!updates->head && now - worker->sent_at < (has_news ? NEWS_INTERVAL : QUIET_INTERVAL))
        return;

    Update *update = g_new(Update, 1);
    *update = (Update){.apply = apply_changes, .data = mirror_collect(fabric)};
    g_queue_push_head(updates, update);
    worker->sent_at = now;
    worker->sent_revision = fabric->revision;
    worker->sent_readings = fabric->readings;
    worker->sent_status = fabric->status;
}

static bool send_updates(Worker *worker)
{
    GQueue *updates = engine_updates(worker->engine);
    bool any = updates->head;

    while (updates->head)
        g_async_queue_push(worker->updates, g_queue_pop_head(updates));
    return any;
}

/* True if there is something for the front end. */
static bool run_once(Worker *worker, int timeout_ms)
{
    Engine *engine = worker->engine;
    bool unsent = worker->requests_fd >= 0 && engine->fabric->revision != worker->sent_revision;

    take_requests(worker);
    if (engine_updates(engine)->head || is_over(worker))
        timeout_ms = 0;
    engine_run(engine, MIN(timeout_ms, unsent ? 5 : LONGEST_WAIT_MS), worker->requests_fd);
    if (engine->fabric->touched_nodes)
        add_changes(worker);

    bool any = send_updates(worker);
    if (is_over(worker))
        g_async_queue_push(worker->updates, &end_of_updates);
    return any || is_over(worker);
}

static void *run_thread(void *data)
{
    Worker *worker = data;
    eventfd_t signals;

    thread_work_begins();
    do {
        eventfd_read(worker->requests_fd, &signals);
        if (run_once(worker, LONGEST_WAIT_MS))
            eventfd_write(worker->updates_fd, 1);
    } while (!is_over(worker));
    thread_work_ends();
    return NULL;
}

static bool start(Worker *worker, const Settings *settings, WorkerMode mode, GError **error)
{
    Fabric *own = mode == WORKER_INLINE ? worker->fabric : fabric_new(settings->name_map);

    worker->engine = engine_new(settings, own, error);
    if (!worker->engine) {
        if (own != worker->fabric)
            fabric_free(own);
        return false;
    }
    if (mode == WORKER_THREAD) {
        mirror_track(own);
        worker->fabric->status = own->status;
        worker->requests_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
        worker->updates_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
        worker->thread = g_thread_new("worker", run_thread, worker);
    }
    return true;
}

/* Signals are the front end's business; new threads inherit this mask. */
static sigset_t block_signals(void)
{
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP};
    sigset_t blocked, before;

    sigfillset(&blocked);
    for (unsigned i = 0; i < G_N_ELEMENTS(faults); i++)
        sigdelset(&blocked, faults[i]);
    pthread_sigmask(SIG_BLOCK, &blocked, &before);
    return before;
}

Worker *worker_new(const Settings *settings, WorkerMode mode, EventHandler *on_event, void *data,
                   GError **error)
{
    Worker *worker = g_new(Worker, 1);

    *worker = (Worker){.fabric = fabric_new(settings->name_map),
                       .on_event = on_event,
                       .event_data = data,
                       .requests = g_async_queue_new(),
                       .updates = g_async_queue_new(),
                       .requests_fd = -1,
                       .updates_fd = -1};

    sigset_t mask = block_signals();
    worker->ended = !start(worker, settings, mode, error);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    if (worker->ended)
        g_clear_pointer(&worker, worker_free);
    return worker;
}

Fabric *worker_fabric(const Worker *worker)
{
    return worker->fabric;
}

int worker_fd(const Worker *worker)
{
    return worker->updates_fd;
}

static void push_request(Worker *worker, Request *request)
{
    g_async_queue_push(worker->requests, request);
    if (worker->thread)
        eventfd_write(worker->requests_fd, 1);
}

void worker_submit(Worker *worker, Request *request, RequestDone *done, void *data)
{
    request->done = done;
    request->done_data = data;
    push_request(worker, request);
}

static void deliver(Worker *worker, Update *update)
{
    if (update == &end_of_updates) {
        worker->ended = true;
        return;
    }
    if (update->apply) {
        update->apply(worker->fabric, update->data);
    } else if (update->event && worker->on_event) {
        worker->on_event(update->event, worker->event_data);
    } else if (update->request) {
        if (update->request->done)
            update->request->done(update->request, update->request->done_data);
        request_free(update->request);
    } else {
        event_free(update->event);
    }
    g_free(update);
}

static void wait_for_updates(Worker *worker, int timeout_ms)
{
    if (worker->thread) {
        struct pollfd updates = {.fd = worker->updates_fd, .events = POLLIN};
        eventfd_t signals;

        if (timeout_ms)
            poll(&updates, 1, timeout_ms);
        eventfd_read(worker->updates_fd, &signals);
        return;
    }

    int64_t deadline = g_get_monotonic_time() / 1000 + timeout_ms;
    while (!run_once(worker, timeout_ms) && timeout_ms > 0)
        timeout_ms = (int)MAX(deadline - g_get_monotonic_time() / 1000, 0);
}

void worker_dispatch(Worker *worker, int timeout_ms)
{
    if (worker->ended)
        return;
    wait_for_updates(worker, timeout_ms < 0 ? LONGEST_WAIT_MS : timeout_ms);
    /* Only what is there now: a busy worker must not keep the front end from its keys. */
    for (int left = g_async_queue_length(worker->updates); left > 0; left--) {
        Update *update = g_async_queue_try_pop(worker->updates);

        if (update)
            deliver(worker, update);
    }
}

void worker_stop(Worker *worker)
{
    if (worker->ended)
        return;
    push_request(worker, &stop_request);
    while (!worker->ended)
        worker_dispatch(worker, LONGEST_WAIT_MS);
}

void worker_free(Worker *worker)
{
    if (!worker)
        return;
    worker_stop(worker);
    if (worker->thread) {
        g_thread_join(worker->thread);
        close(worker->requests_fd);
        close(worker->updates_fd);
    }
    if (worker->engine) {
        Fabric *own = worker->engine->fabric;

        engine_free(worker->engine);
        if (own != worker->fabric)
            fabric_free(own);
    }
    for (Request *request; (request = g_async_queue_try_pop(worker->requests));)
        if (request != &stop_request)
            request_free(request);
    g_async_queue_unref(worker->requests);
    g_async_queue_unref(worker->updates);
    fabric_free(worker->fabric);
    g_free(worker);
}
