/* The tables that help to find a fault. */
#pragma once

#include "tui/tables/table.h"

/* Rows are Problems; those in a row's `related` are rows too. It collects the open ones. */
extern const Table problems_table;
extern const Table diff_table; /* rows are Problems */

extern const Table hosts_table; /* rows are Hosts */

/* Rows are Ports: both ends of each link for the first, its key end for the second. */
extern const Table counters_table, traffic_table;
