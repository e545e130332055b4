#include "backend/tables/filter.h"

#include "backend/fabric/error.h"
#include "backend/tables/condition.h"
#include "backend/text/text.h"

#define MAX_WORDS 256
#define UNKNOWN_NAMED 50

/* One word: either names or a condition. */
typedef struct {
    bool negated;
    NameSet *names;
    Condition *condition;
} Term;

struct Filter {
    GArray *terms;
    GPtrArray *searched; /* the Columns that names are looked for in */
    GPtrArray *tested;
    char *text;
};

static void clear_term(void *data)
{
    Term *term = data;

    name_set_free(term->names);
    condition_free(term->condition);
}

static bool add_term(Filter *filter, const Table *table, const char *word, GError **error)
{
    Term term = {.negated = *word == '!'};

    /* An unset shell variable in `ack "$hosts"` must not mean all of them. */
    if (!*word)
        return error_set(error, ERROR_INPUT, "a word of the filter is empty");
    word += term.negated;
    if (!word[strspn(word, ",")])
        return true;
    if (word_is_condition(word))
        term.condition = condition_new(table, word, error);
    else
        term.names = name_set_new(word, false, error);
    if (term.condition)
        g_ptr_array_add(filter->tested, (void *)condition_column(term.condition));
    else if (!term.names)
        return false;
    g_array_append_val(filter->terms, term);
    return true;
}

Filter *filter_new(const Table *table, char *const *words, GError **error)
{
    g_autoptr(Filter) filter = g_new(Filter, 1);
    g_autoptr(GPtrArray) columns = table_columns(table);

    *filter = (Filter){g_array_new(FALSE, FALSE, sizeof(Term)), g_ptr_array_new(),
                       g_ptr_array_new(), g_strjoinv(" ", (char **)words)};
    g_array_set_clear_func(filter->terms, clear_term);
    FOR_EACH(const Column, column, columns)
        if (column->type == COLUMN_NAME || column->searched)
            g_ptr_array_add(filter->searched, (void *)column);
    if (g_strv_length((char **)words) > MAX_WORDS) {
        error_set(error, ERROR_INPUT,
                  "a filter has at most %d words, all of which must hold; to name many nodes, "
                  "put commas between them or use @FILE",
                  MAX_WORDS);
        return NULL;
    }
    for (; *words; words++)
        if (!add_term(filter, table, *words, error))
            return NULL;
    return g_steal_pointer(&filter);
}

Filter *filter_parse(const Table *table, const char *line, GError **error)
{
    g_auto(GStrv) words = text_split_words(line, error);

    return words ? filter_new(table, words, error) : NULL;
}

bool filter_word_suits(const Table *table, char *word)
{
    g_autoptr(Filter) filter = filter_new(table, (char *[]){word, NULL}, NULL);

    return filter;
}

void filter_free(Filter *filter)
{
    if (!filter)
        return;
    g_array_unref(filter->terms);
    g_ptr_array_unref(filter->searched);
    g_ptr_array_unref(filter->tested);
    g_free(filter->text);
    g_free(filter);
}

static bool row_has_name(const Filter *filter, NameSet *names, const void *row, Subnet *subnet)
{
    Cell cell;

    FOR_EACH(const Column, column, filter->searched) {
        column_fill(column, row, subnet, &cell);
        if (column->type == COLUMN_NAME ? name_set_has_cell(names, &cell, subnet)
                                        : name_set_occurs_in(names, cell.text))
            return true;
    }
    return false;
}

static bool term_names_nodes(const Term *term)
{
    return term->names && !term->negated;
}

static bool term_needs_data(const Term *term)
{
    return term->condition && condition_column(term->condition)->needs;
}

static bool matches(Filter *filter, const void *row, Subnet *subnet, bool (*skips)(const Term *))
{
    FOR_EACH_ELEMENT(const Term, term, filter->terms) {
        if (skips && skips(term))
            continue;

        bool matches = term->names ? row_has_name(filter, term->names, row, subnet)
                                   : condition_matches(term->condition, row, subnet);
        if (matches == term->negated)
            return false;
    }
    return true;
}

bool filter_matches(Filter *filter, const void *row, Subnet *subnet)
{
    return matches(filter, row, subnet, NULL);
}

bool filter_may_match(Filter *filter, const void *row, Subnet *subnet)
{
    return matches(filter, row, subnet, term_needs_data);
}

bool filter_matches_rest(Filter *filter, const void *row, Subnet *subnet)
{
    return matches(filter, row, subnet, term_names_nodes);
}

bool filter_matches_node(Filter *filter, const Node *node, Subnet *subnet)
{
    FOR_EACH_ELEMENT(const Term, term, filter->terms)
        if (term_names_nodes(term) && !name_set_has_node(term->names, node, subnet))
            return false;
    return true;
}

bool filter_names_nodes(const Filter *filter)
{
    FOR_EACH_ELEMENT(const Term, term, filter->terms)
        if (term_names_nodes(term))
            return true;
    return false;
}

static NameSet *names_of(const Term *term)
{
    return term->names ?: condition_names(term->condition);
}

NameSet *filter_narrowest_names(const Filter *filter)
{
    NameSet *best = NULL;

    FOR_EACH_ELEMENT(const Term, term, filter->terms) {
        NameSet *names = names_of(term);

        if (names && term->negated == (term->condition && condition_is_negated(term->condition)) &&
            (!best || name_set_is_exact(names) > name_set_is_exact(best)))
            best = names;
    }
    return best;
}

GPtrArray *filter_name_sets(const Filter *filter)
{
    GPtrArray *sets = g_ptr_array_new();

    FOR_EACH_ELEMENT(const Term, term, filter->terms)
        if (names_of(term))
            g_ptr_array_add(sets, names_of(term));
    return sets;
}

GPtrArray *filter_unknown_names(Filter *filter, Subnet *subnet, bool wanted_only)
{
    GPtrArray *unknown = g_ptr_array_new_with_free_func(g_free);

    FOR_EACH_ELEMENT(const Term, term, filter->terms) {
        NameSet *names = names_of(term);

        if (names && (!wanted_only || term_names_nodes(term)))
            name_set_add_unknown(names, subnet, unknown);
    }
    return unknown;
}

void filter_warn_of_unknown_names(Filter *filter, Subnet *subnet)
{
    g_autoptr(GPtrArray) unknown = filter_unknown_names(filter, subnet, false);

    warn_of_unknown_names(unknown, subnet);
}

void warn_of_unknown_names(const GPtrArray *unknown, Subnet *subnet)
{
    g_autoptr(GString) list = g_string_new(NULL);

    for (unsigned i = 0; i < MIN(unknown->len, UNKNOWN_NAMED); i++)
        g_string_append_printf(list, "%s%s", i ? ", " : "", (char *)unknown->pdata[i]);
    if (unknown->len > UNKNOWN_NAMED)
        g_string_append_printf(list, " and %u more", unknown->len - UNKNOWN_NAMED);
    if (unknown->len)
        subnet_say(subnet, SEVERITY_WARNING, "not found in the fabric: %s", list->str);
}

void filter_lift(Filter *filter)
{
    g_array_set_size(filter->terms, 0);
    g_ptr_array_set_size(filter->tested, 0);
}

bool filter_is_empty(const Filter *filter)
{
    return !filter->terms->len;
}

const char *filter_text(const Filter *filter)
{
    return filter->text;
}

const GPtrArray *filter_columns(const Filter *filter)
{
    return filter->tested;
}
