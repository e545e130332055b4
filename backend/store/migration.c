/* `members` is a header, then a line for the GUID of each switch and local port. `last-seen` is
 *
 *     ibconsole-last-seen 1 SAVED_AT
 *     node GUID TYPE PORTS DEVICE DESCRIPTION
 *     link GUID PORT PORT_GUID GUID PORT PORT_GUID LAST_SEEN
 *
 * with all numbers hexadecimal. LAST_SEEN is 0 for a link that was up at the time of saving. */
#include "backend/store/migration.h"

#include "backend/fabric/names.h"
#include "backend/fabric/port.h"
#include "backend/store/update.h"

#include <unistd.h>

#define LAST_SEEN_HEADER "ibconsole-last-seen 1 "
#define MEMBERS_HEADER "ibconsole-members 1"

static const char *const file_names[] = {"last-seen", "members"};

bool migration_is_due(const char *folder)
{
    g_autofree char *path = g_build_filename(folder, "members", NULL);

    return g_file_test(path, G_FILE_TEST_EXISTS);
}

void migration_remove_files(const char *folder)
{
    for (unsigned i = 0; i < G_N_ELEMENTS(file_names); i++) {
        g_autofree char *path = g_build_filename(folder, file_names[i], NULL);

        unlink(path);
    }
}

/* NULL unless the file starts with the header. */
static char **read_lines(const char *folder, const char *name, const char *header)
{
    g_autofree char *path = g_build_filename(folder, name, NULL), *text = NULL;

    if (!g_file_get_contents(path, &text, NULL, NULL) || !g_str_has_prefix(text, header))
        return NULL;
    return g_strsplit_set(text + strlen(header), "\n", -1);
}

static uint64_t take_number(char **text)
{
    uint64_t number = g_ascii_strtoull(*text, text, 16);

    *text += **text == ' ';
    return number;
}

static void read_node(Fabric *fabric, char *text)
{
    uint64_t guid = take_number(&text), type = take_number(&text), port_count = take_number(&text);

    if (!type || type > NODE_ROUTER || port_count > MAX_PORTS || fabric_node(fabric, guid))
        return;

    Node *node = fabric_add_node(fabric, guid, type, port_count);
    node->facts.presence = NODE_GONE;
    node->facts.device_id = take_number(&text);
    if (*text)
        node_set_description(fabric, node, text, DESCRIPTION_SIZE * 4);
}

static Port *read_end(Fabric *fabric, char **text)
{
    Node *node = fabric_node(fabric, take_number(text));
    uint64_t number = take_number(text), guid = take_number(text);

    if (!node || !number || number > node->port_count)
        return NULL;
    port_end_port(&node->ports[number])->facts.guid = guid;
    return &node->ports[number];
}

static void read_link(Fabric *fabric, char *text)
{
    Port *a = read_end(fabric, &text), *b = read_end(fabric, &text);
    uint32_t last_seen = take_number(&text);

    if (!a || !b || a == b)
        return;
    if (!last_seen) {
        fabric_link(fabric, a, b);
        a->node->facts.presence = b->node->facts.presence = NODE_PRESENT;
    }
    for (Port *ends[] = {a, b}, **end = ends; end < ends + 2; end++) {
        if (!port_last_peer(*end)) {
            (*end)->former_peer = *end == a ? b : a;
            (*end)->facts.last_seen = last_seen;
        }
    }
}

static void write_last_seen(Database *database, Fabric *fabric, char **lines)
{
    int64_t saved_at =
        (uint32_t)g_ascii_strtoull(lines[0] ?: "", NULL, 16) * (int64_t)G_USEC_PER_SEC;
    g_autoptr(Remembered) nothing = remembered_read(database, NULL);

    for (char **line = lines; *line; line++) {
        if (g_str_has_prefix(*line, "node "))
            read_node(fabric, *line + 5);
        else if (g_str_has_prefix(*line, "link "))
            read_link(fabric, *line + 5);
    }

    g_autoptr(StoreUpdate) update = store_update_whole(fabric, nothing);
    store_update_write(database, update, &(Look){.began = saved_at, .ended = saved_at});
}

/* The file does not say which are switches, so one that last-seen lacks is entered as both. */
static void write_member(Database *database, const Fabric *fabric, uint64_t guid)
{
    const Node *node = fabric_node(fabric, guid);

    if (node ? node_is_switch(node) : !fabric_port_by_guid(fabric, guid))
        database_run(database, "REPLACE INTO switches (guid, first_seen) VALUES (?, 0)", "i", guid);
    if (!node || !node_is_switch(node))
        database_run(database, "REPLACE INTO local_ports VALUES (?, 1)", "i", guid);
}

void migration_write(Database *database, const char *folder)
{
    g_auto(GStrv) last_seen = read_lines(folder, "last-seen", LAST_SEEN_HEADER);
    g_auto(GStrv) members = read_lines(folder, "members", MEMBERS_HEADER);
    g_autoptr(Fabric) fabric = fabric_new(NULL);

    if (last_seen)
        write_last_seen(database, fabric, last_seen);
    for (char **line = members; line && *line; line++)
        if (**line)
            write_member(database, fabric, g_ascii_strtoull(*line, NULL, 16));
}
