/* The lab's one event loop. GLib's counts in milliseconds, and latencies are far shorter. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define MILLISECOND G_GINT64_CONSTANT(1000)
#define SECOND (1000 * MILLISECOND)

typedef void Callback(void *data);

/* Lives within its owner, and starts out as zeros. */
typedef struct {
    GSequenceIter *place; /* NULL unless running */
    gint64 due;
    Callback *expired;
    void *data;
} Timer;

/* Starts afresh if it is running. Timers that are due together expire in order of starting. */
void timer_start(Timer *timer, gint64 microseconds, Callback *expired, void *data);
void timer_stop(Timer *timer);

typedef struct {
    int fd;
    Callback *readable; /* also called at the end of input */
    Callback *writable; /* NULL unless there is something to write */
    void *data;
} Watch;

Watch *watch_new(int fd, Callback *readable, void *data);
/* Both end the watch, and may be called from any callback. */
void watch_close(Watch *watch);
int watch_release(Watch *watch);

void loop_run(void);
void loop_quit(void);
