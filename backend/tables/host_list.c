#include "backend/tables/host_list.h"

#include "backend/fabric/error.h"
#include "backend/fabric/names.h"

#include <stdlib.h>
#include <string.h>

#define MAX_NAME_BYTES 255
#define MAX_BRACKETS 8
#define MAX_DIGITS 9

typedef struct {
    GPtrArray *names;
    unsigned limit;
    GString *name;       /* as far as it has been put together */
    const char *problem; /* NULL for too many names */
} Expansion;

static bool fail(Expansion *expansion, const char *problem)
{
    expansion->problem = problem;
    return false;
}

static bool take_number(const char **text, unsigned long *number, int *digits)
{
    *digits = (int)strspn(*text, "0123456789");
    *number = strtoul(*text, NULL, 10);
    *text += *digits;
    return *digits && *digits <= MAX_DIGITS;
}

/* "7" or "001-016", which must be followed by a comma or the closing bracket. */
static bool take_range(const char **text, unsigned long *first, unsigned long *last, int *digits)
{
    int last_digits;

    if (!take_number(text, first, digits))
        return false;
    *last = *first;
    if (**text == '-') {
        ++*text;
        if (!take_number(text, last, &last_digits))
            return false;
    }
    return *first <= *last && (**text == ',' || **text == ']');
}

/* Expands the rest of one name, from `text` to `end`. */
static bool expand(Expansion *expansion, const char *text, const char *end, unsigned depth)
{
    const char *open = memchr(text, '[', end - text);
    GString *name = expansion->name;

    g_string_append_len(name, text, (open ? open : end) - text);
    if (name->len > MAX_NAME_BYTES || depth > MAX_BRACKETS)
        return fail(expansion, "a name in it is too long");
    if (!open) {
        if (expansion->names->len >= expansion->limit)
            return false;
        g_ptr_array_add(expansion->names, g_strdup(name->str));
        return true;
    }

    const char *close = memchr(open, ']', end - open);
    size_t stem = name->len;
    if (!close)
        return fail(expansion, "a ] is missing");
    for (const char *range = open + 1; range <= close; range++) {
        unsigned long first, last;
        int digits;

        if (!take_range(&range, &first, &last, &digits))
            return fail(expansion, "brackets must hold rising numbers, as in gpu[001-016,020]");
        if (last - first >= expansion->limit)
            return false;
        for (unsigned long number = first; number <= last; number++) {
            char text_of_number[MAX_DIGITS + 1];

            g_snprintf(text_of_number, sizeof text_of_number, "%0*lu", digits, number);
            g_string_append(g_string_truncate(name, stem), text_of_number);
            if (!expand(expansion, close + 1, end, depth + 1))
                return false;
        }
    }
    return true;
}

/* The first comma outside brackets, else the end. */
static const char *name_end(const char *text)
{
    bool inside = false;

    for (; *text && (inside || *text != ','); text++)
        inside = *text == '[' || (inside && *text != ']');
    return text;
}

bool host_list_expand(const char *list, GPtrArray *names, unsigned limit, GError **error)
{
    g_autoptr(GString) name = g_string_new(NULL);
    Expansion expansion = {names, limit, name};

    for (const char *text = list, *end; *text; text = end + (*end == ',')) {
        end = name_end(text);
        g_string_truncate(name, 0);
        if (end == text || expand(&expansion, text, end, 0))
            continue;
        if (expansion.problem)
            error_set(error, ERROR_INPUT, "'%.80s' is not a host list: %s", list,
                      expansion.problem);
        else
            error_set(error, ERROR_INPUT, "'%.80s' makes more than %u names", list, limit);
        return false;
    }
    return true;
}

/* "gpu007" is the prefix "gpu" and 7 in 3 digits. */
typedef struct {
    const char *name;
    int prefix, digits;
    long number;
} Parts;

static Parts parts_at(const GPtrArray *names, unsigned index)
{
    const char *name = names->pdata[index];
    int length = (int)strlen(name), prefix = length;
    while (prefix && g_ascii_isdigit(name[prefix - 1]))
        prefix--;
    if (length - prefix > MAX_DIGITS)
        prefix = length;
    return (Parts){name, prefix, length - prefix, strtol(name + prefix, NULL, 10)};
}

static bool share_prefix(Parts a, Parts b)
{
    return a.digits && b.digits && a.prefix == b.prefix && !strncmp(a.name, b.name, a.prefix);
}

/* A range pads all its numbers to the width of its first. */
static bool continues(Parts first, Parts last, Parts next)
{
    return share_prefix(first, next) && next.number == last.number + 1 &&
           (next.digits == first.digits ||
            (next.digits > first.digits && next.name[next.prefix] != '0'));
}

/* Gives the index after the range. */
static unsigned write_range(FILE *out, const GPtrArray *names, unsigned index)
{
    Parts first = parts_at(names, index), last = first;
    while (++index < names->len && continues(first, last, parts_at(names, index)))
        last = parts_at(names, index);
    fputs(first.name + first.prefix, out);
    if (last.name != first.name)
        fprintf(out, "-%s", last.name + last.prefix);
    return index;
}

static unsigned write_group(FILE *out, const GPtrArray *names, unsigned index)
{
    Parts first = parts_at(names, index);
    if (index + 1 == names->len || !share_prefix(first, parts_at(names, index + 1))) {
        fputs(first.name, out);
        return index + 1;
    }
    fprintf(out, "%.*s", first.prefix, first.name);
    for (char before = '['; index < names->len && share_prefix(first, parts_at(names, index));
         before = ',') {
        fputc(before, out);
        index = write_range(out, names, index);
    }
    fputc(']', out);
    return index;
}

void host_list_write(FILE *out, GPtrArray *names)
{
    names_sort_distinct(names);
    for (unsigned index = 0; index < names->len;) {
        if (index)
            fputc(',', out);
        index = write_group(out, names, index);
    }
}
