/* Brings the store's problems up to date with what a run has judged. Whichever process is the first
 * to record that a problem began or ended logs the event. */
#pragma once

#include "backend/jobs/store_request.h"
#include "backend/store/problem_log.h"

typedef struct {
    char *key;        /* see problem_key() */
    Problem *finding; /* as it stands, with names for nodes; or NULL if it has ended */
    char *head;       /* the key of the finding that heads its row, if another does */
    int64_t age;      /* how long ago that was first seen, in microseconds */
    bool is_echo;     /* another event has just reported the same fault */
} ProblemEdit;

typedef struct {
    StoreRequest request;
    GPtrArray *edits;     /* ProblemEdit, each head before those in its row */
    GHashTable *standing; /* the result: a LoggedProblem for each key */
} ProblemEditsRequest;

/* Without edits as yet. With none, it only reads. */
ProblemEditsRequest *problem_edits_request_new(void);
void problem_edits_add(ProblemEditsRequest *request, const char *key, const Problem *finding,
                       const char *head, int64_t age, bool is_echo);

/* What is the same for a finding while it lasts, in every process. */
char *problem_key(const Problem *finding);
