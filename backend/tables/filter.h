/* FILTER: words that must all match. `leaf0` is part of a name; `speed=FDR10`, `state!=Active` and
 * `symbol_errors>0` test a column; `gpu[001-016]` and `@FILE` name nodes exactly; `!` negates a
 * word; a comma means or. Letter case does not matter. */
#pragma once

#include "backend/tables/name_set.h"

typedef struct Filter Filter;

/* `words` ends with NULL. Without words, every row matches. */
Filter *filter_new(const Table *table, char *const *words, GError **error);

/* From a line as it is typed. */
Filter *filter_parse(const Table *table, const char *line, GError **error);

/* Whether the word would do in a filter of the table. */
bool filter_word_suits(const Table *table, char *word);

void filter_free(Filter *filter);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Filter, filter_free)

/* From now on it keeps every row, and only its text stays. */
void filter_lift(Filter *filter);

bool filter_is_empty(const Filter *filter);
bool filter_matches(Filter *filter, const void *row, Subnet *subnet);

/* Leaves out the tests of columns whose data may not have been read yet. */
bool filter_may_match(Filter *filter, const void *row, Subnet *subnet);

/* The words that name nodes, on one node alone; true if there are none. */
bool filter_matches_node(Filter *filter, const Node *node, Subnet *subnet);
bool filter_names_nodes(const Filter *filter);

/* Names of which each row that it keeps has one, as from `leaf05` or `node=leaf05`; or NULL. */
NameSet *filter_narrowest_names(const Filter *filter);

/* A new array of the NameSets of all its words. */
GPtrArray *filter_name_sets(const Filter *filter);

/* Only the other words: tests of columns, and whatever follows a `!`. */
bool filter_matches_rest(Filter *filter, const void *row, Subnet *subnet);

/* A new array of the names in its lists and files that no node of the fabric has. With
 * `wanted_only`, just of the words that name nodes. */
GPtrArray *filter_unknown_names(Filter *filter, Subnet *subnet, bool wanted_only);

/* Says which those are, if any. */
void filter_warn_of_unknown_names(Filter *filter, Subnet *subnet);
void warn_of_unknown_names(const GPtrArray *unknown, Subnet *subnet);

/* Its words, to show. */
const char *filter_text(const Filter *filter);

/* The Columns that it tests by name. */
const GPtrArray *filter_columns(const Filter *filter);
