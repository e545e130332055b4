/* The names in one word of a filter, and whether a node has one of them. */
#pragma once

#include "backend/tables/table.h"

#define MAX_NAMES 200000

typedef struct NameSet NameSet;

/* `text` is names with commas between, a Slurm host list, or @FILE of either. Names in a host list
 * or a file are always `exact`; others may otherwise be any part of a node's name. */
NameSet *name_set_new(const char *text, bool exact, GError **error);
void name_set_free(NameSet *set);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NameSet, name_set_free)

/* What a pipe gave is kept for later sets, until a command line names it again. */
void name_set_forget_pipes(const char *line);

/* Its names are in folded case. A list is any but a single name. */
const GPtrArray *name_set_names(const NameSet *set);
bool name_set_is_exact(const NameSet *set);
bool name_set_is_list(const NameSet *set);

/* Whether each of its parts is some node's whole name. */
bool name_set_is_of_whole_names(NameSet *set, Subnet *subnet);

bool name_set_has_node(NameSet *set, const Node *node, Subnet *subnet);

/* Adds a copy of each name of a list or a file that no node of the fabric has. A single part of a
 * name is no list. */
void name_set_add_unknown(NameSet *set, Subnet *subnet, GPtrArray *unknown);

/* A cell holds a node, or only the name of one, as in an event. */
bool name_set_has_cell(NameSet *set, const Cell *cell, Subnet *subnet);

/* Whether one of the parts occurs in the text, which may be NULL. */
bool name_set_occurs_in(NameSet *set, const char *text);
