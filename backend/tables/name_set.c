#include "backend/tables/name_set.h"

#include "backend/fabric/error.h"
#include "backend/files/text_file.h"
#include "backend/subnet/node_index.h"
#include "backend/tables/host_list.h"
#include "backend/text/text.h"

#include <unistd.h>

#define MAX_FILE_BYTES (16 << 20)
/* Up to so many parts are quicker to search for than to look up. */
#define FEW_PARTS 32

enum { UNTRIED, ABSENT, PRESENT };

/* A line with spaces may be one description or several names, so both are kept: the whole line at
 * names[first], and its words from there to `end`. */
typedef struct {
    unsigned first, end;
} Whole;

struct NameSet {
    GPtrArray *names;  /* in folded case */
    GHashTable *table; /* the same names */
    GArray *wholes;    /* Whole */
    GHashTable *found; /* while set, has() collects the names that fit here, and gives false */
    size_t shortest, longest;
    bool exact, is_list, has_guids;
    GString *folded;

    /* A node stands in many rows, so each answer is kept. */
    GByteArray *by_node;
    uint64_t touches;
    GHashTable *by_name;
    Fabric *scratch; /* its one node takes each bare name, to learn its short forms */
};

static char *fold(NameSet *set, const char *text)
{
    GString *folded = set->folded;
    bool is_ascii = true;

    folded->len = 0;
    text_append(folded, text, strlen(text));
    for (char *c = folded->str; *c; c++) {
        is_ascii &= !(*c & 0x80);
        if (*c >= 'A' && *c <= 'Z')
            *c += 'a' - 'A';
    }
    if (!is_ascii) {
        g_autofree char *valid = g_utf8_make_valid(text, -1);
        g_autofree char *lower = g_utf8_casefold(valid, -1);

        g_string_assign(folded, lower);
    }
    return folded->str;
}

/* Takes over `whole`, which may be NULL. */
static bool add_list(NameSet *set, char *whole, const char *list, GError **error)
{
    unsigned first = set->names->len;

    if (whole)
        g_ptr_array_add(set->names, whole);
    if (!host_list_expand(list, set->names, MAX_NAMES, error))
        return false;
    if (whole)
        g_array_append_val(set->wholes, ((Whole){first, set->names->len}));
    return true;
}

/* A line is a whole description, or names and host lists with spaces or commas between. */
static bool add_line(NameSet *set, char *line, GError **error)
{
    bool may_be_whole = strpbrk(line, " \t") && !strchr(line, ',');
    char *whole = may_be_whole ? g_strdelimit(g_strdup(line), "\"", ' ') : NULL;

    return add_list(set, whole ? g_strstrip(whole) : NULL, g_strdelimit(line, " \t\"", ','), error);
}

/* By path. A pipe can be read only once, and each fabric and view makes a filter of its own. */
static GHashTable *piped;

static gboolean is_named_in(void *path, void *file, void *line)
{
    g_autofree char *word = g_strconcat("@", path, NULL);

    return strstr(line, word) != NULL;
}

void name_set_forget_pipes(const char *line)
{
    if (piped)
        g_hash_table_foreach_remove(piped, is_named_in, (void *)line);
}

static TextFile *read_names(const char *path, GError **error)
{
    if (!g_str_equal(path, "-") && g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return text_file_read(path, MAX_FILE_BYTES, error);
    if (!piped)
        piped =
            g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)text_file_free);

    TextFile *file = g_hash_table_lookup(piped, path);
    if (!file && (file = text_file_read(path, MAX_FILE_BYTES, error)))
        g_hash_table_insert(piped, file->path, file);
    return file ? text_file_copy(file) : NULL;
}

static bool add_file(NameSet *set, const char *path, GError **error)
{
    if (!*path || (!strcmp(path, "-") && isatty(STDIN_FILENO)))
        return error_set(error, ERROR_INPUT, "@ needs a file of names, as in @hosts");

    g_autoptr(TextFile) file = read_names(path, error);
    for (char *line; file && (line = text_file_next(file));) {
        g_autoptr(GError) why = NULL;
        char *comment = strstr(line, " # ");

        if (comment)
            *comment = '\0';
        if (*line != '#' && !add_line(set, g_strchomp(line), &why))
            return text_file_fail(file, file->line, error, "%s", why->message);
    }
    return file != NULL;
}

static bool add_names(NameSet *set, const char *text, GError **error)
{
    if (*text == '@')
        return add_file(set, text + 1, error);

    /* A description may itself hold commas or brackets. */
    return add_list(set, set->exact && strpbrk(text, ",[") ? g_strdup(text) : NULL, text, error);
}

NameSet *name_set_new(const char *text, bool exact, GError **error)
{
    g_autoptr(NameSet) set = g_new0(NameSet, 1);

    set->names = g_ptr_array_new_with_free_func(g_free);
    set->wholes = g_array_new(FALSE, FALSE, sizeof(Whole));
    set->folded = g_string_new(NULL);
    set->by_node = g_byte_array_new();
    set->by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    set->table = g_hash_table_new(g_str_hash, g_str_equal);
    set->exact = exact || *text == '@' || strchr(text, '[');
    set->is_list = *text == '@' || strpbrk(text, ",[");
    set->shortest = SIZE_MAX;
    if (!add_names(set, text, error))
        return NULL;
    for (unsigned i = 0; i < set->names->len; i++) {
        char *name = g_strdup(fold(set, set->names->pdata[i]));

        g_free(set->names->pdata[i]);
        set->names->pdata[i] = name;
        set->has_guids |= g_str_has_prefix(name, "0x");
        set->shortest = MIN(set->shortest, strlen(name));
        set->longest = MAX(set->longest, strlen(name));
        g_hash_table_add(set->table, name);
    }
    return g_steal_pointer(&set);
}

void name_set_free(NameSet *set)
{
    if (!set)
        return;
    g_hash_table_unref(set->table);
    g_clear_pointer(&set->scratch, fabric_free);
    g_ptr_array_unref(set->names);
    g_array_unref(set->wholes);
    g_string_free(set->folded, TRUE);
    g_byte_array_unref(set->by_node);
    g_hash_table_unref(set->by_name);
    g_free(set);
}

const GPtrArray *name_set_names(const NameSet *set)
{
    return set->names;
}

bool name_set_is_exact(const NameSet *set)
{
    return set->exact;
}

bool name_set_is_list(const NameSet *set)
{
    return set->is_list;
}

static bool is_listed(const NameSet *set, const char *folded)
{
    char *name = g_hash_table_lookup(set->table, folded);

    if (name && set->found)
        g_hash_table_add(set->found, name);
    return name && !set->found;
}

/* Looks up each stretch of the name that is as long as some part. */
static bool has_stretch(const NameSet *set, char *name)
{
    for (size_t left = strlen(name); left >= set->shortest; left--, name++) {
        for (size_t length = set->shortest; length <= MIN(left, set->longest); length++) {
            char after = name[length];

            name[length] = '\0';
            if (is_listed(set, name))
                return true;
            name[length] = after;
        }
    }
    return false;
}

static bool has(NameSet *set, const char *name)
{
    if (!name)
        return false;

    char *folded = fold(set, name);
    if (set->exact)
        return is_listed(set, folded);
    if (set->names->len > FEW_PARTS || set->found)
        return has_stretch(set, folded);
    for (unsigned i = 0; i < set->names->len; i++)
        if (strstr(folded, set->names->pdata[i]))
            return true;
    return false;
}

static bool has_short_form(NameSet *set, const Node *node)
{
    Label form;

    if (has(set, node->system_name))
        return true;

    /* Slurm knows hosts without their domain. */
    size_t host = strcspn(node->system_name, ".");
    if (node->system_name[host] && host < sizeof form.text) {
        g_strlcpy(form.text, node->system_name, host + 1);
        if (has(set, form.text))
            return true;
    }
    if (!node->member || strlen(node->system_name) + strlen(node->member) + 2 > sizeof form.text)
        return false;
    stpcpy(stpcpy(stpcpy(form.text, node->system_name), "/"), node->member);
    return has(set, form.text);
}

static bool has_guid(NameSet *set, uint64_t guid)
{
    char text[sizeof "0x0123456789abcdef"];

    g_snprintf(text, sizeof text, GUID_FORMAT, guid);
    return has(set, text);
}

static bool has_node(NameSet *set, const Node *node)
{
    if (has(set, node->name) || (node->description != node->name && has(set, node->description)) ||
        (node->system_name && has_short_form(set, node)))
        return true;
    if (!set->has_guids)
        return false;
    FOR_EACH_PORT(node, port)
        if (port->facts.guid && has_guid(set, port->facts.guid))
            return true;
    return has_guid(set, node->guid);
}

/* Then the label need not be made and tested as well. */
static bool is_labelled_by_system_name(const Node *node)
{
    return node->system_name && node->sibling == node && !node_is_switch(node) &&
           strlen(node->system_name) <= DESCRIPTION_SIZE;
}

bool name_set_has_node(NameSet *set, const Node *node, Subnet *subnet)
{
    if (!node_is_indexed(subnet, node))
        return has_node(set, node) || has(set, node_label(node).text);

    const Fabric *fabric = subnet->fabric;
    if (set->touches != fabric->touches || set->by_node->len != fabric->nodes->len) {
        set->touches = fabric->touches;
        g_byte_array_set_size(set->by_node, fabric->nodes->len);
        memset(set->by_node->data, UNTRIED, set->by_node->len);
    }

    uint8_t *answer = &set->by_node->data[node->index];
    if (*answer == UNTRIED)
        *answer = has_node(set, node) || (!is_labelled_by_system_name(node) &&
                                          has(set, node_indexed_label(subnet, node)))
                      ? PRESENT
                      : ABSENT;
    return *answer == PRESENT;
}

/* An MPI host file has words like "slots=8" beside its names. */
static bool is_option(const char *word)
{
    return strchr(word, '=') != NULL;
}

static void add_unknown(NameSet *set, Subnet *subnet, bool exact, GPtrArray *unknown)
{
    g_autoptr(GPtrArray) named = g_ptr_array_new();
    bool was_exact = set->exact;
    char **names = (char **)set->names->pdata;
    unsigned wholes_seen = 0;

    FOR_EACH_NODE(subnet->fabric, node)
        if (node->facts.presence != NODE_DISMISSED && name_set_has_node(set, node, subnet))
            g_ptr_array_add(named, node);
    set->found = g_hash_table_new(g_str_hash, g_str_equal);
    set->exact = exact;
    FOR_EACH(const Node, node, named)
        if (!has_node(set, node))
            has(set, node_label(node).text);
    set->exact = was_exact;
    for (unsigned i = 0; i < set->names->len; i++) {
        const Whole *whole =
            wholes_seen < set->wholes->len ? &g_array_index(set->wholes, Whole, wholes_seen) : NULL;

        if (whole && whole->first == i) {
            if (g_hash_table_contains(set->found, names[i]))
                i = whole->end - 1;
            wholes_seen++;
        } else if (!is_option(names[i]) && g_hash_table_add(set->found, names[i])) {
            g_ptr_array_add(unknown, g_strdup(names[i]));
        }
    }
    g_clear_pointer(&set->found, g_hash_table_unref);
}

void name_set_add_unknown(NameSet *set, Subnet *subnet, GPtrArray *unknown)
{
    if (set->is_list)
        add_unknown(set, subnet, set->exact, unknown);
}

bool name_set_is_of_whole_names(NameSet *set, Subnet *subnet)
{
    g_autoptr(GPtrArray) unknown = g_ptr_array_new_with_free_func(g_free);

    add_unknown(set, subnet, true, unknown);
    return !unknown->len;
}

static bool has_bare_name(NameSet *set, const char *name)
{
    int answer = GPOINTER_TO_INT(g_hash_table_lookup(set->by_name, name));

    if (answer != UNTRIED)
        return answer == PRESENT;
    if (!set->scratch) {
        set->scratch = fabric_new(NULL);
        fabric_add_node(set->scratch, 1, NODE_ADAPTER, 1);
        fabric_add_node(set->scratch, 2, NODE_SWITCH, 1);
    }

    Node *node = fabric_node(set->scratch, strchr(name, ';') ? 2 : 1);
    node_set_description(set->scratch, node, name, strlen(name));
    answer = has(set, name) || (node->system_name && has_short_form(set, node)) ? PRESENT : ABSENT;
    g_hash_table_insert(set->by_name, g_strdup(name), GINT_TO_POINTER(answer));
    return answer == PRESENT;
}

bool name_set_has_cell(NameSet *set, const Cell *cell, Subnet *subnet)
{
    if (cell->node)
        return name_set_has_node(set, cell->node, subnet);
    return cell->known && has_bare_name(set, cell->text);
}

bool name_set_occurs_in(NameSet *set, const char *text)
{
    return !set->exact && has(set, text);
}
