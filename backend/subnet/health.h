/* How the subnet's fabric is doing: what views and commands ask about problems and counters. */
#pragma once

#include "backend/fabric/problems/diagnosis.h"
#include "backend/subnet/subnet.h"

/* The problems, with the tiers and hosts that they were judged by. NULL until discovery has ended.
 * They are replaced only from the main loop or by a command, never within this call or a redraw,
 * and each time health_revision() rises: rows of Problems and Hosts are void from then on. */
const Problems *health_problems(Subnet *subnet);
uint64_t health_revision(Subnet *subnet);

/* Has one that stays current do so soon, though only readings have changed. */
void health_judge_again(Subnet *subnet);

/* The rest is for the commands. */

/* Finds the problems afresh. With `brief`, counters were watched for seconds only. */
const Problems *health_update(Subnet *subnet, bool brief);

/* What health_update() judges by, with the acknowledgements as last read. */
Criteria health_criteria(Subnet *subnet, bool brief);

/* Reads what problems are judged by, unless that has been done: --expect and the thresholds. */
bool health_load(Subnet *subnet, GError **error);
/* Reads a dump, snapshot or cabling plan, to compare the subnet with. */
struct Expected *health_read_expected(Subnet *subnet, const char *path, GError **error);
/* NULL stands for infiniband-diags' file, which need not be there. */
bool health_load_thresholds(Subnet *subnet, const char *chosen, GError **error);

/* Takes over the result of a LimitsRequest. */
void health_take_limits(Subnet *subnet, Request *request);

/* Reads them afresh; they last until the next call or update. */
const struct Acks *health_acks(Subnet *subnet, GError **error);

/* Forgets the acknowledgements of problems that have been mended. */
void health_forget_mended(Subnet *subnet);

/* In a subnet that stays current, sweeps its counters at the rate that the settings now give. */
void health_watch_counters(Subnet *subnet);

/* The rest is for subnet.c. Once started, it finds the problems anew whenever the fabric changes.
 */
struct Health *health_new(void);
void health_free(struct Health *health);
void health_start(Subnet *subnet);
void health_event(Subnet *subnet, const Event *event);
