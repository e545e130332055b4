/* A piece of work for the worker. Each kind embeds Request as its first member and has a header in
 * this folder: plain data and a constructor, which is all that a front end sees of a job.
 *
 * A request belongs to one thread at a time: the worker has it from worker_submit() until it comes
 * back, filled in. It names ports by PortId, never by pointer. */
#pragma once

#include <glib.h>

typedef struct Engine Engine;
typedef struct Request Request;

/* On the front end's thread, when its fabric already shows what the request learnt. The request
 * is freed afterwards. */
typedef void RequestDone(Request *request, void *data);

struct Request {
    void (*start)(Engine *engine, Request *request); /* on the worker's thread */
    void (*clear)(Request *request);                 /* frees what it points to; may be NULL */
    GError *error;

    RequestDone *done;
    void *done_data;
    Engine *within; /* set if it is a part of another job */
};

void request_free(Request *request);
