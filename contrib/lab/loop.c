#include "contrib/lab/loop.h"

#include <poll.h>
#include <sys/prctl.h>
#include <unistd.h>

static GSequence *timers;
static GPtrArray *watches;
static bool quitting;

static int compare_due(const void *a, const void *b, void *unused)
{
    gint64 first = ((const Timer *)a)->due, second = ((const Timer *)b)->due;
    return (first > second) - (first < second);
}

void timer_start(Timer *timer, gint64 microseconds, Callback *expired, void *data)
{
    if (!timers)
        timers = g_sequence_new(NULL);
    timer_stop(timer);
    *timer = (Timer){NULL, g_get_monotonic_time() + microseconds, expired, data};
    timer->place = g_sequence_insert_sorted(timers, timer, compare_due, NULL);
}

void timer_stop(Timer *timer)
{
    g_clear_pointer(&timer->place, g_sequence_remove);
}

static Timer *first_timer(void)
{
    if (!timers || g_sequence_is_empty(timers))
        return NULL;
    return g_sequence_get(g_sequence_get_begin_iter(timers));
}

static void expire_timers(void)
{
    gint64 now = g_get_monotonic_time();
    for (Timer *timer; (timer = first_timer()) && timer->due <= now;) {
        timer_stop(timer);
        timer->expired(timer->data);
    }
}

Watch *watch_new(int fd, Callback *readable, void *data)
{
    if (!watches)
        watches = g_ptr_array_new_with_free_func(g_free);
    Watch *watch = g_new(Watch, 1);
    *watch = (Watch){fd, readable, NULL, data};
    g_ptr_array_add(watches, watch);
    return watch;
}

int watch_release(Watch *watch)
{
    int fd = watch->fd;
    watch->fd = -1;
    return fd;
}

void watch_close(Watch *watch)
{
    close(watch_release(watch));
}

static void wait_for_events(GArray *polled)
{
    for (unsigned i = watches->len; i--;)
        if (((Watch *)watches->pdata[i])->fd < 0)
            g_ptr_array_remove_index(watches, i);

    g_array_set_size(polled, watches->len);
    for (unsigned i = 0; i < watches->len; i++) {
        const Watch *watch = watches->pdata[i];
        g_array_index(polled, struct pollfd, i) =
            (struct pollfd){watch->fd, watch->writable ? POLLIN | POLLOUT : POLLIN};
    }

    const Timer *timer = first_timer();
    gint64 wait = timer ? MAX(timer->due - g_get_monotonic_time(), 0) : 0;
    struct timespec timeout = {wait / SECOND, wait % SECOND * 1000};
    ppoll((struct pollfd *)polled->data, polled->len, timer ? &timeout : NULL, NULL);
}

void loop_run(void)
{
    g_autoptr(GArray) polled = g_array_new(false, false, sizeof(struct pollfd));
    /* By default the kernel lets a timer run 50 microseconds late. */
    prctl(PR_SET_TIMERSLACK, 1);

    for (quitting = false; !quitting;) {
        wait_for_events(polled);
        for (unsigned i = 0; i < polled->len; i++) {
            const Watch *watch = watches->pdata[i];
            int events = g_array_index(polled, struct pollfd, i).revents;
            if (watch->fd >= 0 && events & POLLOUT && watch->writable)
                watch->writable(watch->data);
            if (watch->fd >= 0 && events & ~POLLOUT)
                watch->readable(watch->data);
        }
        expire_timers();
    }
}

void loop_quit(void)
{
    quitting = true;
}
