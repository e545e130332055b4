/* The tables that help to find a fault. */
#pragma once

#include "backend/fabric/traffic.h"
#include "backend/tables/filter.h"

/* Rows are Problems; those in a row's `related` are rows too. It collects the open ones. */
extern const Table problems_table;
extern const Table diff_table; /* rows are Problems */

/* A new array of the rows, acknowledged ones included, with any finding that matches. */
GPtrArray *problems_matching(Subnet *subnet, Filter *filter);

/* The same, but naming a host also means its leaf, the leaf's uplinks and the subnet manager. */
GPtrArray *problems_in_scope(Subnet *subnet, Filter *filter);
/* The PortIds at both ends of the links in that scope, as a new array. */
GArray *ports_in_scope(Subnet *subnet, Filter *filter);

extern const Table hosts_table; /* rows are Hosts */

/* Rows are Ports: both ends of each link for the first, its key end for the second. */
extern const Table counters_table, traffic_table;

extern const Table acks_table; /* rows are Acks */

/* Both ends of these Ports' links, each once, as a new array of PortId. */
GArray *link_end_ids(const GPtrArray *ports);

/* NAN leaves the cell unknown. A share of 1 is 100%. */
void cell_share(Cell *cell, double share);

/* A node on a route. Those of one trace follow each other. */
typedef struct {
    Node *node;
    Port *in, *out;
    unsigned path; /* counts traces from 1 */
    char *note;
    Tone tone;
} RouteRow;

extern const Table route_table;
