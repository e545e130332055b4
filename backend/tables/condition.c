#include "backend/tables/condition.h"

#include "backend/fabric/error.h"
#include "backend/fabric/guid.h"
#include "backend/fabric/models.h"
#include "backend/text/times.h"

#include <errno.h>
#include <math.h>
#include <string.h>

#define COLUMN_NAME_LETTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_"
#define MAX_VALUES 256

enum { BELOW = 1, EQUAL = 2, ABOVE = 4 };

/* A number, or a range of them; or a text. A long double holds every GUID and counter exactly. */
typedef struct {
    long double least, most;
    const char *text;
} Value;

struct Condition {
    const Column *column;
    unsigned accepted; /* a set of BELOW, EQUAL and ABOVE */
    bool negated;
    bool accepts_unknown;
    char **texts;
    GArray *values;
    NameSet *names;
    const Column *owner; /* for a column of ports, that of their nodes */
    GPtrArray *labels;   /* the values that are cage labels */
};

static const struct {
    const char *sign;
    unsigned accepted;
} operators[] = {
    {"!=", EQUAL},         {"==", EQUAL}, {"=", EQUAL}, {">=", ABOVE | EQUAL},
    {"<=", BELOW | EQUAL}, {">", ABOVE},  {"<", BELOW},
};

static int find_operator(const char *text)
{
    for (int i = 0; i < (int)G_N_ELEMENTS(operators); i++)
        if (g_str_has_prefix(text, operators[i].sign))
            return i;
    return -1;
}

bool word_is_condition(const char *word)
{
    size_t length = strspn(word, COLUMN_NAME_LETTERS);

    return find_operator(word + length) >= 0;
}

/* "12", "0x1c", "0.5", "2G" or "80%". */
static bool take_number(const char **text, long double *number)
{
    static const char prefixes[] = "kmgtp";
    bool is_hex = !g_ascii_strncasecmp(*text, "0x", 2);
    char *end;

    if (!g_ascii_isdigit(**text) && **text != '.')
        return false;
    errno = 0;
    *number = g_ascii_strtoull(*text, &end, is_hex ? 16 : 10);
    if (!is_hex && (*end == '.' || g_ascii_tolower(*end) == 'e'))
        *number = g_ascii_strtod(*text, &end);
    if (errno || end == *text)
        return false;

    const char *prefix = *end ? strchr(prefixes, g_ascii_tolower(*end)) : NULL;
    if (prefix)
        *number *= powl(1000, prefix - prefixes + 1);
    *text = end + (prefix || *end == '%');
    return true;
}

static bool parse_range(const char *text, Value *value)
{
    if (!take_number(&text, &value->least))
        return false;
    value->most = value->least;
    if (*text == '-') {
        text++;
        if (!take_number(&text, &value->most))
            return false;
    }
    return !*text && value->least <= value->most;
}

static bool parse_guid(const char *text, Value *value)
{
    uint64_t guid;

    if (!guid_parse(text, &guid))
        return false;
    value->least = value->most = guid;
    return true;
}

static bool parse_choice(const Column *column, const char *text, Value *value, GError **error)
{
    if (column->type == COLUMN_FLAG)
        text = !g_ascii_strcasecmp(text, "yes")  ? "true"
               : !g_ascii_strcasecmp(text, "no") ? "false"
                                                 : text;
    for (unsigned n = 0; n < MAX_CHOICES; n++) {
        const char *name = column_choice(column, n);

        if (name && !g_ascii_strcasecmp(name, text)) {
            value->least = value->most = n;
            return true;
        }
    }

    g_autofree char *choices = column_choices(column);
    return error_set(error, ERROR_INPUT, "%s is never '%s'; it is one of %s", column->name, text,
                     choices);
}

static bool parse_value(const Column *column, const char *text, Value *value, GError **error)
{
    int64_t time;

    switch (column->type) {
    case COLUMN_TEXT:
    case COLUMN_NAME:
        value->text = text;
        return true;
    case COLUMN_CHOICE:
    case COLUMN_FLAG:
        return parse_choice(column, text, value, error);
    case COLUMN_TIME:
        if (!moment_parse(text, &time, error))
            return false;
        value->least = value->most = time;
        return true;
    default:
        if (column->type == COLUMN_GUID ? parse_guid(text, value) : parse_range(text, value))
            return true;
        return error_set(error, ERROR_INPUT, "%s needs a %s, not '%s'", column->name,
                         column->type == COLUMN_GUID ? "GUID" : "number", text);
    }
}

static bool parse_values(Condition *condition, const char *text, GError **error)
{
    const Column *column = condition->column;

    condition->texts = g_strsplit(text, ",", -1);
    if (g_strv_length(condition->texts) > MAX_VALUES)
        return error_set(error, ERROR_INPUT, "%s takes at most %d values", column->name,
                         MAX_VALUES);
    for (char **part = condition->texts; *part; part++) {
        Value value = {0};

        if (!*g_strstrip(*part))
            continue;
        if (condition->owner && is_cage_label(*part)) {
            g_ptr_array_add(condition->labels, *part);
            continue;
        }
        if (!parse_value(column, *part, &value, error))
            return false;
        g_array_append_val(condition->values, value);
    }
    return true;
}

Condition *condition_new(const Table *table, const char *word, GError **error)
{
    g_autofree char *name = g_strndup(word, strspn(word, COLUMN_NAME_LETTERS));
    const char *sign = word + strlen(name);
    int found = find_operator(sign);
    const char *text = sign + strlen(operators[found].sign);
    g_autoptr(Condition) condition = g_new(Condition, 1);

    *condition = (Condition){
        .accepted = operators[found].accepted,
        .negated = *sign == '!',
        .accepts_unknown = !*text,
        .values = g_array_new(FALSE, FALSE, sizeof(Value)),
        .labels = g_ptr_array_new(),
    };
    if (!*name || (!*text && condition->accepted != EQUAL)) {
        error_set(error, ERROR_INPUT,
                  "'%s' needs a column and a value, without spaces, as in port>18", word);
        return NULL;
    }
    condition->column = table_column(table, name, error);
    if (!condition->column)
        return NULL;
    if (g_str_equal(condition->column->name, "port"))
        condition->owner = table_column(table, "node", NULL);
    if (g_str_equal(condition->column->name, "peer_port"))
        condition->owner = table_column(table, "peer", NULL);
    if (condition->column->type != COLUMN_NAME || condition->accepted != EQUAL || !*text)
        return parse_values(condition, text, error) ? g_steal_pointer(&condition) : NULL;
    condition->names = name_set_new(text, true, error);
    return condition->names ? g_steal_pointer(&condition) : NULL;
}

void condition_free(Condition *condition)
{
    if (!condition)
        return;
    g_strfreev(condition->texts);
    g_array_unref(condition->values);
    g_ptr_array_unref(condition->labels);
    name_set_free(condition->names);
    g_free(condition);
}

NameSet *condition_names(const Condition *condition)
{
    return condition->names;
}

bool condition_is_negated(const Condition *condition)
{
    return condition->negated;
}

const Column *condition_column(const Condition *condition)
{
    return condition->column;
}

static unsigned compare_cell(const Column *column, const Cell *cell, const Value *value)
{
    if (value->text) {
        const char *text =
            cell->node && cell->node->system_name ? cell->node->system_name : cell->text;

        if (!g_ascii_strcasecmp(text, value->text))
            return EQUAL;
        return name_compare(text, value->text) < 0 ? BELOW : ABOVE;
    }

    long double number = column->type == COLUMN_REAL ? cell->real : (long double)cell->number;
    return number < value->least ? BELOW : number > value->most ? ABOVE : EQUAL;
}

static bool cell_passes(Condition *condition, const Cell *cell, Subnet *subnet)
{
    if (condition->names)
        return name_set_has_cell(condition->names, cell, subnet);
    if (!cell->known)
        return condition->accepts_unknown && !cell->node;
    FOR_EACH_ELEMENT(const Value, value, condition->values)
        if (compare_cell(condition->column, cell, value) & condition->accepted)
            return true;
    return false;
}

/* A label, or a range of them, stands for other numbers in each node. */
static bool port_passes(const Condition *condition, const Cell *cell, const void *row,
                        Subnet *subnet)
{
    Cell owner;

    if (!condition->labels->len || !cell->known)
        return false;
    column_fill(condition->owner, row, subnet, &owner);
    for (unsigned i = 0; owner.node && i < condition->labels->len; i++) {
        g_auto(GStrv) ends = g_strsplit(condition->labels->pdata[i], "-", 2);
        Value value = {port_number_by_label(subnet->fabric, owner.node, ends[0]),
                       port_number_by_label(subnet->fabric, owner.node, ends[1] ?: ends[0])};

        if (value.least && value.most &&
            compare_cell(condition->column, cell, &value) & condition->accepted)
            return true;
    }
    return false;
}

bool condition_matches(Condition *condition, const void *row, Subnet *subnet)
{
    Cell cell;

    column_fill(condition->column, row, subnet, &cell);
    return (cell_passes(condition, &cell, subnet) || port_passes(condition, &cell, row, subnet)) !=
           condition->negated;
}
