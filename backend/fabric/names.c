#include "backend/fabric/names.h"

#include "backend/fabric/models.h"

#include <stdio.h>
#include <string.h>

/* A name map's entries can be any length; labels cannot. */
#define LABEL_NAME_BYTES 192

/* What follows the vendor's prefix in a GUID. */
#define SERIAL_NUMBER_BITS UINT64_C(0xffffffffff)

static bool is_plain(const char *text)
{
    while (g_ascii_isprint(*text))
        text++;
    return !*text;
}

char *text_from_untrusted(const char *bytes, size_t size)
{
    char *text = g_strstrip(g_strndup(bytes, strnlen(bytes, size)));

    if (is_plain(text))
        return text;

    g_autofree char *valid = g_utf8_make_valid(text, -1);
    GString *safe = g_string_new(NULL);
    for (const char *c = valid; *c; c = g_utf8_next_char(c)) {
        gunichar character = g_utf8_get_char(c);

        if (g_unichar_isspace(character))
            character = ' ';
        g_string_append_unichar(safe, g_unichar_isprint(character) ? character : '?');
    }
    g_free(text);
    return g_strstrip(g_string_free(safe, FALSE));
}

void text_drop_half_character(char *text)
{
    const char *end;

    g_utf8_validate(text, -1, &end);
    text[end - text] = '\0';
}

bool name_is_factory(const char *name)
{
    return !*name || strstr(name, "Mellanox Technologies") ||
           g_str_has_prefix(name, "localhost ") || g_str_has_prefix(name, "localhost.") ||
           g_str_has_prefix(name, "(none)") || !strcmp(name, "localhost");
}

/* "MF0;leaf05:SX6036/U1", or with the board of a director, "MF0;core:MCS8500/L20/U1". */
static bool split_managed_switch(Node *node)
{
    const char *start = strchr(node->name, ';');
    const char *colon = start ? strrchr(start, ':') : NULL;

    if (!g_str_has_prefix(node->name, "MF") || !colon || colon == start + 1)
        return false;
    node->system_name = g_strndup(start + 1, colon - start - 1);

    const char *slash = strchr(colon, '/');
    if (slash && slash[1]) {
        node->member = g_strdup(slash + 1);
        if (g_str_has_suffix(node->member, "/U1"))
            node->member[strlen(node->member) - 3] = '\0';
    }
    return true;
}

/* Oracle's switches: "SUN DCS 36P QDR rack1sw-iba0 192.0.2.66". */
static bool split_oracle_switch(Node *node)
{
    static const char *const models[] = {"SUN DCS 36P QDR ", "SUN IB QDR GW switch "};

    for (unsigned i = 0; i < G_N_ELEMENTS(models); i++) {
        const char *name =
            g_str_has_prefix(node->name, models[i]) ? node->name + strlen(models[i]) : "";
        if (g_ascii_isalpha(*name) && !name_is_factory(name))
            node->system_name = g_strndup(name, strcspn(name, " "));
    }
    return node->system_name != NULL;
}

/* "node114 mlx4_0", or with words between the two, as Exadata has it: "db01 S 192.0.2.1 HCA-1".
 * Other names of several words give no host name. */
static void split_adapter(Node *node)
{
    const char *space = strchr(node->name, ' ');

    if (!space) {
        node->system_name = g_strdup(node->name);
        return;
    }

    const char *device = strrchr(space, ' ') + 1;
    bool is_second_word = device == space + strspn(space, " ");
    bool is_device = is_second_word
                         ? g_ascii_isalpha(*device)
                         : g_str_has_prefix(device, "HCA-") || g_str_has_prefix(device, "mlx");
    if (is_device && strpbrk(device, "0123456789")) {
        node->system_name = g_strndup(node->name, space - node->name);
        node->member = g_strdup(device);
    }
}

static void leave_system(Fabric *fabric, Node *node)
{
    Node *before = node;

    if (!node->system_name)
        return;
    while (before->sibling != node)
        before = before->sibling;
    before->sibling = node->sibling;
    node->sibling = node;
    if (before == node)
        g_hash_table_remove(fabric->by_system, node->system_name);
    else
        g_hash_table_replace(fabric->by_system, before->system_name, before);
    g_clear_pointer(&node->system_name, g_free);
    g_clear_pointer(&node->member, g_free);
}

static void join_system(Fabric *fabric, Node *node)
{
    if (!node->name || name_is_factory(node->name))
        return;
    if (!node_is_switch(node))
        split_adapter(node);
    else if (!split_managed_switch(node) && !split_oracle_switch(node))
        node->system_name = g_strdup(node->name);
    if (!node->system_name)
        return;

    Node *first = fabric_system(fabric, node->system_name);
    if (first) {
        node->sibling = first->sibling;
        first->sibling = node;
    } else {
        g_hash_table_insert(fabric->by_system, node->system_name, node);
    }
}

void node_set_description(Fabric *fabric, Node *node, const char *bytes, size_t size)
{
    char *description = bytes ? text_from_untrusted(bytes, size) : NULL;
    const char *mapped =
        fabric->name_map ? g_hash_table_lookup(fabric->name_map, &node->guid) : NULL;

    if (description && !g_strcmp0(description, node->description)) {
        g_free(description);
        return;
    }
    leave_system(fabric, node);
    if (node->name != node->description)
        g_free(node->name);
    g_free(node->description);
    node->description = description;
    node->name = mapped ? text_from_untrusted(mapped, strlen(mapped)) : description;
    join_system(fabric, node);
    fabric_touch_node(fabric, node);
}

Node *fabric_system(const Fabric *fabric, const char *name)
{
    return g_hash_table_lookup(fabric->by_system, name);
}

typedef struct {
    bool has_sibling; /* another node of its system */
    bool has_twin;    /* another node with the very same name */
} Namesakes;

static Namesakes find_namesakes(const Node *node)
{
    Namesakes namesakes = {0};
    unsigned steps = 0;

    /* A ring larger than any chassis is a name that many unrelated nodes share. */
    for (const Node *other = node->sibling; other != node && !namesakes.has_twin;
         other = other->sibling) {
        if (++steps > 512)
            return (Namesakes){true, true};
        if (other->facts.presence == NODE_DISMISSED)
            continue;
        if (g_strcmp0(other->member, node->member))
            namesakes.has_sibling = true;
        else
            namesakes.has_twin = node_is_present(other);
    }
    return namesakes;
}

static char *append_name(char *end, const char *name, size_t limit)
{
    size_t length = strlen(name);

    if (length > limit)
        length = g_utf8_find_prev_char(name, name + limit + 1) - name;
    end = mempcpy(end, name, length);
    *end = '\0';
    return end;
}

Label node_label(const Node *node)
{
    Label label;

    if (!node->name || !*node->name) {
        snprintf(label.text, sizeof label.text, GUID_FORMAT, node->guid);
        return label;
    }

    Namesakes namesakes = find_namesakes(node);
    char *end = append_name(label.text, node->system_name ? node->system_name : node->name,
                            node->member ? LABEL_NAME_BYTES - 64 : LABEL_NAME_BYTES);
    bool is_board = node->member && node_is_switch(node) && strcmp(node->member, "U1") != 0;
    if (node->member && (namesakes.has_sibling || is_board)) {
        *end++ = '/';
        end = append_name(end, node->member, 63);
    }
    if (!node->system_name || namesakes.has_twin)
        snprintf(end, 14, " (%010" PRIx64 ")", node->guid & SERIAL_NUMBER_BITS);
    return label;
}

Label port_label(const Port *port)
{
    Label label = node_label(port->node);
    CageLabel cage = model_cage_label(port);
    size_t length = strlen(label.text);

    g_snprintf(label.text + length, sizeof label.text - length, *cage.text ? " [%u] (%s)" : " [%u]",
               port->number, cage.text);
    return label;
}

static size_t digit_run(const char *text)
{
    size_t length = 0;

    while (g_ascii_isdigit(text[length]))
        length++;
    return length;
}

/* Compares the numbers that both start with, and steps past them. */
static int compare_numbers(const char **a, const char **b)
{
    while (**a == '0')
        ++*a;
    while (**b == '0')
        ++*b;

    size_t a_length = digit_run(*a), b_length = digit_run(*b);
    int order = a_length != b_length ? (a_length < b_length ? -1 : 1) : memcmp(*a, *b, a_length);
    *a += a_length;
    *b += b_length;
    return order;
}

static inline int folded(char c)
{
    return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : (guchar)c;
}

guint name_hash(const void *name)
{
    guint hash = 5381;

    for (const char *c = name; *c; c++)
        hash = hash * 33 + folded(*c);
    return hash;
}

gboolean name_equal(const void *a, const void *b)
{
    return !g_ascii_strcasecmp(a, b);
}

int name_compare(const char *a, const char *b)
{
    if (!a || !b)
        return !a - !b;
    while (*a || *b) {
        int order = g_ascii_isdigit(*a) && g_ascii_isdigit(*b) ? compare_numbers(&a, &b)
                                                               : folded(*a++) - folded(*b++);
        if (order)
            return order;
    }
    return 0;
}

static int compare_names(const void *first, const void *second)
{
    const char *a = *(char *const *)first, *b = *(char *const *)second;

    return name_compare(a, b) ?: strcmp(a, b);
}

void names_sort_distinct(GPtrArray *names)
{
    int kept = 0;

    g_ptr_array_sort(names, compare_names);
    for (unsigned i = 0; i < names->len; i++) {
        char *name = names->pdata[i];

        /* Repeats are swapped to the end, where the array frees them. */
        if (!kept || strcmp(name, names->pdata[kept - 1]) != 0) {
            names->pdata[i] = names->pdata[kept];
            names->pdata[kept++] = name;
        }
    }
    g_ptr_array_set_size(names, kept);
}

int node_compare(const Node *a, const Node *b)
{
    if (a == b)
        return 0;

    int order = name_compare(a->system_name ? a->system_name : a->name,
                             b->system_name ? b->system_name : b->name);
    if (!order)
        order = name_compare(a->member, b->member);
    return order ? order : (a->guid > b->guid) - (a->guid < b->guid);
}

static int compare_nodes(const void *a, const void *b)
{
    return node_compare(*(Node *const *)a, *(Node *const *)b);
}

void nodes_sort(GPtrArray *nodes)
{
    if (nodes->len > 1)
        g_ptr_array_sort(nodes, compare_nodes);
}

GPtrArray *fabric_nodes_by_name(const Fabric *fabric, bool (*keep)(const Node *node))
{
    GPtrArray *nodes = g_ptr_array_new();
    FOR_EACH_NODE(fabric, node)
        if (keep(node))
            g_ptr_array_add(nodes, node);
    nodes_sort(nodes);
    return nodes;
}
