/* One thing that is wrong with a fabric, or that differs from what was expected. */
#pragma once

#include "backend/fabric/event.h"

/* Of two findings about one link or node, the earlier kind leads the row. */
typedef enum {
    PROBLEM_NO_SM,
    PROBLEM_TWO_MASTERS,
    PROBLEM_DUPLICATE_GUID,
    PROBLEM_DUPLICATE_LID,
    PROBLEM_DISABLED,
    PROBLEM_SILENT_NODE,
    PROBLEM_FLAPPING,
    PROBLEM_MOVED_CABLE,
    PROBLEM_NODE_GONE,
    PROBLEM_LINK_DOWN,
    PROBLEM_MISSING_NODE,
    PROBLEM_MISSING_CABLE,
    PROBLEM_STUCK,
    PROBLEM_SWITCH_HARDWARE,
    PROBLEM_ERRORS_RISING,
    PROBLEM_HIGH_BER,
    PROBLEM_CABLE_ALARM,
    PROBLEM_FAILED_TO_TRAIN,
    PROBLEM_DEGRADED,
    PROBLEM_LIMITED_BY_CONFIG,
    PROBLEM_RATE_CHANGED,
    PROBLEM_SATURATED,
    PROBLEM_SLOWER_PEER,
    PROBLEM_OVER_THRESHOLD,
    PROBLEM_PORT_RETURNED,
    PROBLEM_MISSING_RAIL,
    PROBLEM_CROSSED_RAILS,
    PROBLEM_FEW_UPLINKS,
    PROBLEM_FIRMWARE_MISMATCH,
    PROBLEM_REPLACED_NODE,
    PROBLEM_NEW_NODE,
    PROBLEM_NEW_CABLE,
    PROBLEM_KIND_COUNT,
} ProblemKind;

typedef struct {
    const char *name; /* "errors_rising" */
    Severity severity;
} ProblemKindInfo;

extern const ProblemKindInfo problem_kinds[PROBLEM_KIND_COUNT];

static inline bool problem_needs_expected_cabling(ProblemKind kind)
{
    return kind == PROBLEM_MOVED_CABLE || kind == PROBLEM_RATE_CHANGED ||
           kind == PROBLEM_MISSING_NODE || kind == PROBLEM_MISSING_CABLE ||
           kind >= PROBLEM_REPLACED_NODE;
}

/* A node or port, which need not be in the fabric. */
typedef struct {
    Node *node;    /* NULL if it is not */
    char *name;    /* only then: what it was expected to be called, or NULL */
    uint64_t guid; /* 0 if unknown */
    int port;      /* -1 for the node as a whole */
    bool is_host;  /* the adapter stands for its whole host */
} Place;

typedef struct {
    ProblemKind kind;
    Severity severity; /* of a row: the worst among its findings */
    Place at, peer;    /* a host's link is keyed on the switch end */
    char *text;        /* the evidence: the fact first, and without the names of `at` and `peer` */
    char *next_step;
    double measure;    /* among problems of its kind, higher is worse */
    uint32_t counters; /* the set of those that it comes from */
    bool acked;        /* of a row: it and all its related findings are */

    /* Of a row: more Problems, about the same link or node or with the same cause; or NULL. */
    GPtrArray *related;
} Problem;

/* A node with an unknown M_Key is as silent as a hung one, but still carries traffic. */
#define ADVICE_ON_SILENCE \
    "it may want another M_Key (-y, --guid2mkey), or have hung: ask its own console"

/* About nothing as yet. */
G_GNUC_PRINTF(2, 3) Problem *problem_new(ProblemKind kind, const char *format, ...);
void problem_free(void *data);

G_GNUC_PRINTF(2, 3) void problem_advise(Problem *problem, const char *format, ...);
void problem_set_node(Problem *problem, Node *node);
/* Keyed on the link's key end, with the peer or former peer. */
void problem_set_link(Problem *problem, const Port *port);

/* For evidence about one end of a link: " (switch end)" or " (adapter end)"; between switches,
 * " (near end)" for the row's own port or " (far end)" for its peer. "" if there is no other end.
 */
const char *end_tag_as(const Port *end, bool is_near);
/* In a row that problem_set_link() has placed. */
const char *end_tag(const Port *end);
/* The evidence with its ends named, for where the row's columns are not beside it. */
char *problem_text_with_names(const Problem *problem);

Place place_of_port(const Port *port);
/* NULL if it has none. */
const char *place_name(const Place *place);
/* The port in the fabric; a node's port 0 for the node as a whole; else NULL. */
Port *place_port(const Place *place);

/* False for a finding about a working adapter or its host as a whole, such as a missing rail: its
 * links are the good ones, and no command should take them for what is meant. */
bool problem_offers_ports(const Problem *problem);

/* Worst first: by severity, kind and measure, then by place. */
int problem_compare(const Problem *a, const Problem *b);

/* The row itself for 0, then its related findings; NULL past the last. */
static inline Problem *problem_finding(const Problem *row, unsigned index)
{
    if (!index)
        return (Problem *)row;
    return row->related && index <= row->related->len ? row->related->pdata[index - 1] : NULL;
}

/* The row itself, then its related findings. */
#define FOR_EACH_FINDING(row, finding)                                                      \
    for (unsigned finding##_at = 0, finding##_once = 1; finding##_once; finding##_once = 0) \
        for (Problem * finding; ((finding) = problem_finding(row, finding##_at)); finding##_at++)
