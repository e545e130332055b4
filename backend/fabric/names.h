/* What nodes are called. */
#pragma once

#include "backend/fabric/fabric.h"

#include <inttypes.h>

#define GUID_FORMAT "0x%016" PRIx64

/* Untrusted bytes, up to a NUL or `size`, as trimmed UTF-8 without control characters. */
char *text_from_untrusted(const char *bytes, size_t size);

/* Drops what a cut has left of the last character. */
void text_drop_half_character(char *text);

/* Sets the description, from untrusted bytes, and the names that follow from it. */
void node_set_description(Fabric *fabric, Node *node, const char *bytes, size_t size);

/* What a node is called until somebody names it. */
bool name_is_factory(const char *name);

/* Any one node of the system of that name, in any letter case; `sibling` leads to the rest. */
Node *fabric_system(const Fabric *fabric, const char *name);

/* Returned by value, so `node_label(node).text` can stand in a printf call. */
typedef struct {
    char text[224];
} Label;

/* The shortest name that tells the node from others: "leaf05", "gpu07/mlx5_8", "core/L20". A node
 * with a factory name gets the end of its GUID added, and one with no name its whole GUID. */
Label node_label(const Node *node);

/* "leaf05 [3]", or with its cage label "leaf05 [37] (1/19/1)" */
Label port_label(const Port *port);

/* For hash tables keyed by a name in any letter case. */
guint name_hash(const void *name);
gboolean name_equal(const void *a, const void *b);

/* Orders "leaf2" before "leaf10", ignoring letter case. NULL comes last. */
int name_compare(const char *a, const char *b);

/* Sorts an array of strings so, and drops repeats. */
void names_sort_distinct(GPtrArray *names);

/* By name, then by GUID. */
int node_compare(const Node *a, const Node *b);

/* By node_compare(). */
void nodes_sort(GPtrArray *nodes);

/* A new array of the nodes that `keep` accepts, sorted. */
GPtrArray *fabric_nodes_by_name(const Fabric *fabric, bool (*keep)(const Node *node));
