/* Problems that somebody knows of, and does not want to see until they get worse. */
#pragma once

#include "backend/fabric/problems/diagnosis.h"

/* It names its finding by GUID, so that it holds from one run to the next. */
typedef struct {
    ProblemKind kind;
    uint64_t guid; /* 0 for a node that only a cabling plan knows: then `node` tells which */
    int port, peer_port;
    char *node, *peer; /* may be NULL */
    char *text;
    double measure;
    uint64_t peer_guid; /* 0 if unknown */
    uint32_t counters;  /* the set that the finding came from; no other is covered */
    /* The sum of those at both ends of the link, and when it was first seen so; else a time of 0.
     */
    int64_t total, total_since;
    int64_t time, until; /* Unix seconds; an `until` of 0 is no end */
    char *user, *reason; /* may be NULL */
} Ack;

typedef struct Acks Acks;

Acks *acks_new(void);
void acks_free(Acks *acks);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Acks, acks_free)

/* For the finding as it stands; who, when and why are left to fill in. */
Ack *ack_new(const Problem *finding);
void ack_free(void *data);

/* Takes it over, in place of any for the same finding. */
void acks_add(Acks *acks, Ack *ack);
/* Removes the one for the same finding as `ack`, which may be that very one. */
void acks_remove(Acks *acks, const Ack *ack);

/* The one for the same finding as `ack`, or NULL. */
Ack *acks_find(const Acks *acks, const Ack *ack);

/* A new array of those that have not run out, oldest first. */
GPtrArray *acks_list(const Acks *acks, int64_t now);

bool acks_cover(const Acks *acks, const Problem *finding, int64_t now);

/* Compares them with a live fabric and all its problems. Appends to `mended` those whose
 * problem is over, so that it counts as new if it comes back; and to `recounted` those whose
 * `total` it has brought up to date. */
void acks_review(Acks *acks, const Fabric *fabric, const Problems *problems,
                 const Criteria *criteria, GPtrArray *mended, GPtrArray *recounted);
