/* Reads blocks like this one:
 *
 *     vendid=0x2c9
 *     devid=0x101b
 *     sysimgguid=0xa0
 *     caguid=0xa0
 *     Ca  1 "H-00000000000000a0"  # "node1 mlx5_0"
 *     [1](a1)  "S-00000000000000b0"[7]  # lid 3 lmc 0 "leaf1" lid 2 4xHDR
 *
 * Descriptions are not escaped, so one runs to the last quote on its line. */
#include "backend/fabric/names.h"
#include "backend/files/dump/dialects.h"
#include "backend/files/dump/scan.h"

#include <string.h>

#define MAX_LABEL 24
#define MAX_LMC 7

/* A port line. Its peer may be described further down, so links are made at the end. */
typedef struct {
    Port *port;
    uint64_t peer_guid;
    unsigned peer_port;
    unsigned line;
} Cable;

typedef struct {
    TextFile *file;
    Fabric *fabric;
    GArray *cables;
    uint64_t origin_guid, origin_port_guid;
    Node *node; /* whose port lines are being read */

    /* From the lines that come before a node's own. */
    bool announced;
    NodeFacts facts;
    uint64_t switch_port_guid;
} Reader;

typedef struct {
    const char *start;
    size_t length;
} Span;

static bool scan_origin(const char *at, uint64_t *guid, uint64_t *port_guid)
{
    return scan_word(&at, "#") && scan_word(&at, "initiated") && scan_word(&at, "from") &&
           scan_word(&at, "node") && scan_hex(&at, guid) && scan_word(&at, "port") &&
           scan_hex(&at, port_guid);
}

/* Up to the quote that opens the node's ID. */
static NodeType scan_node_start(const char **line, unsigned *port_count)
{
    const char *at = *line;
    NodeType type = scan_word(&at, "switch")                        ? NODE_SWITCH
                    : scan_word(&at, "ca") || scan_word(&at, "hca") ? NODE_ADAPTER
                    : scan_word(&at, "rt")                          ? NODE_ROUTER
                                                                    : 0;
    if (!type || !scan_decimal(&at, port_count) || !scan_word(&at, "\""))
        return 0;
    *line = at;
    return type;
}

/* Tells a port line from a prompt or a shell's "[1]+ Done". */
static bool scan_port_start(const char **line, unsigned *number)
{
    const char *at = *line;
    if (!scan_word(&at, "[") || !scan_decimal(&at, number) || !scan_word(&at, "]"))
        return false;
    const char *rest = at;
    if (!scan_word(&at, "\"") && !scan_word(&at, "(") && !scan_word(&at, "[ext"))
        return false;
    *line = rest;
    return true;
}

/* S-0002c90300000100" */
static bool scan_id(const char **at, uint64_t *guid)
{
    return (scan_word(at, "s-") || scan_word(at, "h-") || scan_word(at, "r-")) &&
           scan_hex(at, guid) && scan_word(at, "\"");
}

static bool scan_enclosed(const char **line, const char *open, char close, Span *inside)
{
    const char *at = *line;
    const char *end = scan_word(&at, open) ? strchr(at, close) : NULL;
    if (!end)
        return false;
    *inside = (Span){at, end - at};
    *line = end + 1;
    return true;
}

static bool scan_setting(const char **at, const char *name, uint64_t *value)
{
    const char *next = *at;
    if (!scan_word(&next, name) || !scan_word(&next, "=") || !scan_hex(&next, value))
        return false;
    *at = next;
    return true;
}

static void scan_lid(const char **at, Port *port)
{
    unsigned value;
    if (scan_word(at, "lid") && scan_lid_number(at, &value))
        port_record_lid(port, value);
    if (scan_word(at, "lmc") && scan_decimal(at, &value) && value <= MAX_LMC)
        port->facts.lmc = value;
}

/* False if the description is opened and never closed. */
static bool scan_description(const char **at, Span *description)
{
    if (!scan_word(at, "\""))
        return true;
    const char *end = strrchr(*at, '"');
    if (!end)
        return false;
    *description = (Span){*at, end - *at};
    *at = end + 1;
    return true;
}

bool dump_is_topology_line(const char *line)
{
    uint64_t guid;
    unsigned number;
    return scan_origin(line, &guid, &guid) || scan_setting(&line, "vendid", &guid) ||
           scan_node_start(&line, &number) || scan_port_start(&line, &number);
}

static void read_setting(Reader *reader, const char *at)
{
    uint64_t value;
    if (scan_setting(&at, "vendid", &value))
        reader->facts.vendor_id = value;
    else if (scan_setting(&at, "devid", &value))
        reader->facts.device_id = value;
    else if (scan_setting(&at, "sysimgguid", &value))
        reader->facts.system_guid = value;
    else if (scan_setting(&at, "switchguid", &value) && scan_word(&at, "("))
        scan_hex(&at, &reader->switch_port_guid);
    else if (scan_setting(&at, "caguid", &value) || scan_setting(&at, "rtguid", &value))
        reader->facts.guid_of_port = strcasestr(at, PORT_GUID_MARK);
    else
        return;
    reader->announced = true;
    reader->node = NULL;
}

/* enhanced port 0 lid 1 lmc 0 */
static void read_management_port(Reader *reader, const char *at)
{
    Node *node = reader->node;
    node->facts.port0 = scan_word(&at, "enhanced") ? PORT0_ENHANCED
                        : scan_word(&at, "base")   ? PORT0_BASE
                                                   : PORT0_UNKNOWN;
    node->ports[0].facts.guid = reader->switch_port_guid;
    if ((at = strcasestr(at, "lid")))
        scan_lid(&at, &node->ports[0]);
}

static bool read_node(Reader *reader, const char *at, NodeType type, unsigned port_count,
                      GError **error)
{
    TextFile *file = reader->file;
    uint64_t guid;
    Span description = {0};
    if (!scan_id(&at, &guid))
        return dump_fail_line(file, "a node's ID, like \"S-0002c90300000100\"", error);
    if (scan_word(&at, "#") && !scan_description(&at, &description))
        return dump_fail_line(file, "a quote to end the description", error);
    if (!port_count || port_count > MAX_PORTS)
        return text_file_fail(file, file->line, error, "a node has 1 to %u ports, not %u",
                              MAX_PORTS, port_count);
    if (fabric_node(reader->fabric, guid))
        return text_file_fail(file, file->line, error,
                              "node " GUID_FORMAT " is described twice: are these two dumps?",
                              guid);
    if (!dump_check_node_count(file, reader->fabric->nodes->len, error))
        return false;

    Node *node = reader->node = fabric_add_node(reader->fabric, guid, type, port_count);
    node->facts = reader->facts;
    if (description.start)
        node_set_description(reader->fabric, node, description.start, description.length);
    if (type == NODE_SWITCH)
        read_management_port(reader, at);
    reader->announced = false;
    reader->facts = (NodeFacts){0};
    reader->switch_port_guid = 0;
    return true;
}

/* After a port's number: "[ext 3]" from -g, ibdiagnet's "(1/3/2)", an end port's "(GUID)". */
static void read_port_tags(Reader *reader, const char **at, Port *port)
{
    Span label = {0}, last = {0}, tag;
    if (scan_enclosed(at, "[", ']', &tag))
        label = tag;
    for (; scan_enclosed(at, "(", ')', &tag); last = tag)
        if (last.start)
            label = last;
    if (last.start && node_is_switch(port->node))
        label = last;
    else if (last.start)
        scan_hex(&last.start, &port->facts.guid);
    if (label.length && !memchr(label.start, ')', label.length))
        g_hash_table_insert(reader->fabric->labels, GUINT_TO_POINTER(port_id(port)),
                            text_from_untrusted(label.start, MIN(label.length, MAX_LABEL)));
}

static bool read_port_comment(const char *at, Port *port)
{
    LinkRate rate = {0};
    Span peer_name;
    unsigned peer_lid;
    if ((at = strchr(at, '#'))) {
        at++;
        if (!node_is_switch(port->node))
            scan_lid(&at, port);
        if (!scan_description(&at, &peer_name))
            return false;
        if (scan_word(&at, "lid"))
            scan_lid_number(&at, &peer_lid);
        scan_rate(&at, &rate);
    }
    port_record_link(port, rate);
    return true;
}

static bool read_port(Reader *reader, const char *at, unsigned number, GError **error)
{
    TextFile *file = reader->file;
    Node *node = reader->node;
    if (!node)
        return text_file_fail(file, file->line, error,
                              "a port without its node: the dump is truncated above this line");
    if (!number || number > node->port_count)
        return text_file_fail(file, file->line, error, "%s has no port %u", node_label(node).text,
                              number);
    Cable cable = {.port = &node->ports[number], .line = file->line};
    if (cable.port->facts.phys)
        return text_file_fail(file, file->line, error, "%s is listed twice",
                              port_label(cable.port).text);

    read_port_tags(reader, &at, cable.port);
    if (!scan_word(&at, "\"") || !scan_id(&at, &cable.peer_guid) || !scan_word(&at, "[") ||
        !scan_decimal(&at, &cable.peer_port) || !scan_word(&at, "]"))
        return dump_fail_line(file, "a peer, like \"S-0002c90300000100\"[7]", error);
    if (!read_port_comment(at, cable.port))
        return dump_fail_line(file, "a quote to end the peer's name", error);
    if (cable.peer_guid == node->guid && cable.peer_port == number)
        port_record_claim(cable.port, cable.port);
    else
        g_array_append_val(reader->cables, cable);
    return true;
}

static bool read_line(Reader *reader, const char *line, GError **error)
{
    unsigned number;
    if (scan_port_start(&line, &number))
        return read_port(reader, line, number, error);
    NodeType type = scan_node_start(&line, &number);
    if (type)
        return read_node(reader, line, type, number, error);
    if (!scan_origin(line, &reader->origin_guid, &reader->origin_port_guid))
        read_setting(reader, line);
    return true;
}

static bool connect_cable(Reader *reader, const Cable *cable, GError **error)
{
    TextFile *file = reader->file;
    Port *port = cable->port;
    Node *node = fabric_node(reader->fabric, cable->peer_guid);
    if (node && (!cable->peer_port || cable->peer_port > node->port_count))
        return text_file_fail(file, cable->line, error, "%s has no port %u", node_label(node).text,
                              cable->peer_port);
    Port *peer = node ? &node->ports[cable->peer_port] : NULL;
    if (!peer || !peer->facts.phys)
        return text_file_fail(file, file->line, error,
                              "the dump is truncated: it ends without port %u of " GUID_FORMAT
                              ", which line %u links to %s",
                              cable->peer_port, cable->peer_guid, cable->line,
                              port_label(port).text);
    if (port->peer == peer)
        return true;
    if (port->peer || peer->peer || peer->facts.obstacle)
        return text_file_fail(file, cable->line, error,
                              "the link from %s to %s contradicts an earlier line",
                              port_label(port).text, port_label(peer).text);
    fabric_link(reader->fabric, port, peer);
    return true;
}

/* A cut in the last line's comment leaves every link whole, but "4xFDR10" may now be "4xFDR". */
static bool last_line_is_cut(const Reader *reader)
{
    const Cable *last = &g_array_index(reader->cables, Cable, reader->cables->len - 1);
    const PortFacts *near = &last->port->facts, *far = &last->port->peer->facts;
    return last->line == reader->file->line && reader->file->unterminated &&
           (near->speed != far->speed || near->speed_uncertain != far->speed_uncertain);
}

static Port *find_origin(const Reader *reader)
{
    Node *node = fabric_node(reader->fabric, reader->origin_guid);
    if (!node || node_is_switch(node))
        return node ? &node->ports[0] : NULL;
    FOR_EACH_PORT(node, port)
        if (port->facts.guid == reader->origin_port_guid)
            return port;
    return NULL;
}

static bool finish(Reader *reader, GError **error)
{
    TextFile *file = reader->file;
    FOR_EACH_ELEMENT(const Cable, cable, reader->cables)
        if (!connect_cable(reader, cable, error))
            return false;

    /* Only the node that ibnetdiscover ran on can stand alone. */
    bool alone = !reader->cables->len;
    bool only_origin =
        reader->fabric->nodes->len == 2 && fabric_node(reader->fabric, reader->origin_guid);
    if (reader->announced || (alone && !only_origin))
        return text_file_fail(file, file->line, error, "the dump is truncated after this line");
    if (!alone && last_line_is_cut(reader))
        return dump_fail_line(file, "a speed", error);
    reader->fabric->origin = find_origin(reader);
    return true;
}

bool dump_read_topology(TextFile *file, const char *line, Fabric *fabric, GError **error)
{
    g_autoptr(GArray) cables = g_array_new(false, false, sizeof(Cable));
    Reader reader = {.file = file, .fabric = fabric, .cables = cables};
    for (; line; line = text_file_next(file))
        if (!read_line(&reader, line, error))
            return false;
    return finish(&reader, error);
}
