/* How the session's fabric is doing: what views and commands ask about problems and counters. */
#pragma once

#include "backend/fabric/problems.h"
#include "tui/session.h"

/* The problems, with the tiers and hosts that they were judged by. NULL until discovery has ended.
 * They are replaced only from the main loop or by a command, never within this call or a redraw,
 * and each time health_revision() rises: rows of Problems and Hosts are void from then on. */
const Problems *health_problems(Session *session);
uint64_t health_revision(Session *session);

/* The ports on screen, as an array of PortId that is taken over. The counters at both ends of their
 * links are read every second, until others are named. */
void health_focus(Session *session, GArray *ports);
