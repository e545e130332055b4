/* One piece of disk work for the store writer. It belongs to another thread until it is done. */
#pragma once

#include "backend/jobs/store_request.h"
#include "backend/store/subnet_folder.h"
#include "backend/store/unwatched.h"
#include "backend/store/update.h"

/* A process that has not run for this long has not watched. */
#define LONGEST_PAUSE (3 * G_TIME_SPAN_SECOND)

typedef struct {
    /* Either this, to find the folder and read `remembered`. Times are Unix microseconds. While
     * there is no sketch as yet, the folder is guessed from the `local_port`, and a later task that
     * is given the two has less to read. */
    char *root, *folder;
    uint64_t local_port;
    SubnetSketch *sketch;
    int64_t read_since; /* when the run began to read the fabric */
    Remembered *remembered;
    GError *folder_error;

    /* Or any of the next three, in one transaction. */
    Look closing; /* an earlier look, which lasted until its `ended` */
    StoreRequest *request;
    GPtrArray *events;

    StoreUpdate *update;
    bool is_whole, is_part, is_watched;
    unsigned history_days, history_megabytes;
    int64_t made_at;
    Look look;         /* to go on with, if it has a row */
    int64_t known_row; /* of `changes`: the picture allows for all up to it */
    int *watch_lock;   /* set for a watcher's first write, which reads `unwatched` */
    Unwatched *unwatched;
    GArray *changed; /* PortKey: what others have changed since; `known_row` is then the last */
    bool is_stale;   /* for that reason the update was not written */

    GError *error;
    char *damage; /* the message about a store that was set aside */
} StoreTask;

void store_task_run(StoreTask *task);

/* Leaves the request alone. */
void store_task_clear(StoreTask *task);
