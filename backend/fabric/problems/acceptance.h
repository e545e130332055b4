/* For `report`: how many passed each check, failed it, and could not be checked. */
#pragma once

#include "backend/fabric/problems/diagnosis.h"

typedef struct {
    const char *name; /* "rate" */
    const char *of;   /* "links" */
    const char *what; /* what passing means */
    unsigned passed, failed, unchecked;
    GPtrArray *failures; /* Problem, acknowledged ones included */
} CheckResult;

/* A new array of CheckResult. `chosen` is a set of Nodes; a link counts if either end is in it. */
GArray *acceptance_check(const Fabric *fabric, const Problems *problems, const Criteria *criteria,
                         GHashTable *chosen);

/* Whether the port is the key end of a link that counts, be it up or down. */
bool acceptance_has_link(GHashTable *chosen, const Port *port);
