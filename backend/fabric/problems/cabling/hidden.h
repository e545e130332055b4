/* Expected nodes that are not known to be missing: silent ones, and what lies behind them. */
#pragma once

#include "backend/fabric/problems/cabling/match.h"

/* The fabric's port for an expected one, if its link is up and nothing can be read behind it. */
const Port *silent_port(const Match *match, const Port *expected);

/* The first such port among those that should lead to the node. */
const Port *silent_port_before(const Match *match, const Node *expected);

/* A new array by expected index: the silent node that each is or lies behind, else NULL. */
const Node **find_hidden_nodes(const Match *match);
