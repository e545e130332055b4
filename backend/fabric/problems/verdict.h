/* Whether links are as they should be after work on them: for `enable`, `reset`, `undrain` and
 * `verify`. */
#pragma once

#include "backend/fabric/problems/diagnosis.h"

/* Of several faults, the earliest names the verdict. */
typedef enum {
    VERDICT_NONE, /* no link is known to belong there */
    VERDICT_GOOD,
    VERDICT_CROSSED,
    VERDICT_MISSING,
    VERDICT_INACTIVE,
    VERDICT_DEGRADED,
    VERDICT_FAULTY,
    VERDICT_UNCHECKED,
    VERDICT_COUNT,
} Verdict;

/* "good"; NULL for VERDICT_NONE and past the last. */
const char *verdict_name(unsigned verdict);

static inline const char *verdict_result(Verdict verdict)
{
    return verdict == VERDICT_GOOD ? "PASS" : "FAIL";
}

/* Whether a link that passes `verify` cannot have this problem any more. */
bool verdict_rules_out(ProblemKind kind);

typedef struct {
    const Port *port;
    uint8_t verdict;
    char why[500]; /* each fault; "" without any */
} LinkVerdict;

void verdict_set_why(LinkVerdict *link, const char *text);
G_GNUC_PRINTF(3, 4)
void verdict_add_fault(LinkVerdict *link, Verdict fault, const char *format, ...);

/* A fabric's problems by link, acknowledged ones included. It is a snapshot, like Problems. */
typedef struct LinkProblems LinkProblems;

LinkProblems *link_problems_new(const Fabric *fabric, const Criteria *criteria);
void link_problems_free(LinkProblems *problems);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LinkProblems, link_problems_free)

/* The findings at either end, as an array of Problem that may be empty. */
const GPtrArray *link_problems_at(const LinkProblems *problems, const Port *port);

/* Judges the link's state and rate, and with `physical` its cable and bit error rates as well.
 * Error counters are not judged, since they tell of the time before the work too. `move` says
 * where it should lead if it does not, else is NULL; expected cabling overrides that. */
LinkVerdict link_verdict(const LinkProblems *problems, const Port *port, const char *move,
                         bool physical);

/* "58 good, 2 crossed, 1 missing", as a new string, from the counts by Verdict. */
char *verdicts_text(const unsigned *counts);
