/* Paces every MAD: queues by priority, keeps the windows, retries, and matches the replies. */
#pragma once

#include "backend/fabric/reach.h"
#include "backend/mad/device.h"

#include <infiniband/mad.h>

typedef struct Scheduler Scheduler;
typedef struct Transaction Transaction;

typedef enum {
    PRIORITY_OPERATOR,   /* what somebody asked for and waits on */
    PRIORITY_FOLLOW_UP,  /* after a trap, or for rows on screen */
    PRIORITY_BACKGROUND, /* discovery, patrol, counter sweeps */
    PRIORITY_COUNT,
} Priority;

/* SMPs have a window of their own (`-o`); all other MADs share one of GENERAL_WINDOW. */
typedef enum { LANE_SMP, LANE_GENERAL, LANE_COUNT } Lane;
#define GENERAL_WINDOW 64

typedef struct {
    MadClass class;
    Priority priority;
    uint8_t method; /* a Get is retried; anything else is sent once, unless `repeatable` */
    bool repeatable;
    unsigned timeout_ms; /* 0 for the usual; with one of its own it is sent once */
    uint16_t attribute;
    uint32_t modifier;
    uint64_t key;            /* the class's: see jobs/port_keys.h */
    uint64_t component_mask; /* MAD_SA */
    Route route;             /* MAD_DIRECTED */
    MadAddress address;      /* the other classes; a zero LID means the SM */
    const void *payload;     /* the attribute; copied on submission */
    size_t payload_size;
} MadRequest;

typedef enum {
    MAD_ANSWERED,
    MAD_REJECTED, /* answered with `status`; `data` holds a redirection, if that is one */
    MAD_SILENT,   /* no answer: a Set may or may not have been applied */
    MAD_NOT_SENT, /* the kernel would not take it */
} MadOutcome;

/* Valid during the call only. */
typedef struct {
    const MadRequest *request;
    MadOutcome outcome;
    uint16_t status;
    /* The attribute, after the class's headers: at least 64 bytes for an SMP and 192 for counters.
     * An SA table has size / record_size records. */
    uint8_t *data;
    size_t size, record_size;
} MadReply;

/* The SA's own refusals are in the status's upper byte. Once it has died, its kernel answers. */
static inline bool reply_is_from_sa(const MadReply *reply)
{
    return reply->outcome == MAD_ANSWERED || (reply->outcome == MAD_REJECTED && reply->status >> 8);
}

/* The SA's refusal when nothing matches. */
#define SA_NO_RECORDS 0x0300

/* For the component mask of a NodeRecord. */
enum { BY_NODE_GUID = 1 << 7, BY_PORT_GUID = 1 << 8, BY_DESCRIPTION = 1 << 14 };

typedef void MadHandler(const MadReply *reply, void *data);

/* Asked for more whenever its lane has room and nothing as urgent waits. Submits a request and
 * returns true, or returns false. Large jobs use this instead of queueing all they have. */
typedef bool MadSource(void *data);

/* A MAD that answers no request of ours: a Report. */
typedef void MadListener(const MadPacket *packet, void *data);

Scheduler *scheduler_new(Device *device, unsigned window, unsigned timeout_ms);
/* Calls no handler. */
void scheduler_free(Scheduler *scheduler);

/* The handler is called exactly once, and never from within this call. */
Transaction *scheduler_submit(Scheduler *scheduler, const MadRequest *request, MadHandler *handler,
                              void *data);
/* Both only until the handler is called. After a cancel, it never is. */
const MadRequest *transaction_request(const Transaction *transaction);
void scheduler_cancel(Transaction *transaction);

void scheduler_add_source(Scheduler *scheduler, Lane lane, Priority priority, MadSource *source,
                          void *data);
void scheduler_set_listener(Scheduler *scheduler, MadListener *listener, void *data);

/* Sends what it may, waits up to `timeout_ms` or until `wake_fd` is readable, and handles what has
 * come in or run out of time. */
void scheduler_run(Scheduler *scheduler, int timeout_ms, int wake_fd);

typedef struct {
    MadOutcome outcome;
    uint16_t status;
    bool has_come;
    uint8_t data[IB_SMP_DATA_SIZE]; /* the start of the attribute */
} MadResult;

/* Sends a Get once, and waits for it: for what runs before there is a worker. */
MadResult scheduler_get(Scheduler *scheduler, MadRequest request, unsigned timeout_ms);
