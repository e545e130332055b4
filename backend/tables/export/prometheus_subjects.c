#include "backend/tables/export/prometheus_subjects.h"

#include "backend/fabric/find.h"
#include "backend/fabric/port.h"
#include "backend/fabric/records.h"
#include "backend/tables/health.h"

/* However much is wrong, Prometheus must not be swamped. The worst come first. */
#define MOST_PROBLEMS 500
#define WARM_WITHIN_DEGREES 10

typedef struct {
    Subjects *subjects;
    const MetricsChoice *choice;
    GString *labels;
    GHashTable *troubled; /* the Ports and Nodes that listed problems are about */
    GHashTable *seen;     /* labels */
} Lister;

void label_add(GString *labels, const char *name, const char *value)
{
    if (!value)
        return;
    if (labels->len)
        g_string_append_c(labels, ',');
    g_string_append(g_string_append(labels, name), "=\"");
    for (; *value; value++) {
        if (*value == '"' || *value == '\\')
            g_string_append_c(labels, '\\');
        g_string_append_c(labels, *value);
    }
    g_string_append_c(labels, '"');
}

GString *labels_begin(GString *labels, const Subjects *subjects)
{
    label_add(g_string_truncate(labels, 0), "fabric", subjects->name);
    return labels;
}

GArray *label_columns(const Table *table, const char *names)
{
    GArray *columns = g_array_new(false, false, sizeof(Column));
    g_auto(GStrv) labels = g_strsplit(names, ",", -1);

    for (char **label = labels; *label; label++) {
        g_auto(GStrv) sides = g_strsplit(*label, "=", 2);
        Column column = *table_column(table, sides[1] ?: sides[0], NULL);

        column.name = g_intern_string(sides[0]);
        g_array_append_val(columns, column);
    }
    return columns;
}

void labels_add_cells(GString *labels, const GArray *columns, const void *row, Subnet *subnet)
{
    Cell cell;

    FOR_EACH_ELEMENT(const Column, column, columns) {
        column_fill(column, row, subnet, &cell);
        label_add(labels, column->name, cell_value_text(column, &cell));
    }
}

static void add_guid(GString *labels, const char *name, uint64_t guid)
{
    char text[24];

    snprintf(text, sizeof text, GUID_FORMAT, guid);
    label_add(labels, name, text);
}

static void add_port_number(GString *labels, const char *name, int number)
{
    char text[12];

    snprintf(text, sizeof text, "%d", number);
    label_add(labels, name, number > 0 ? text : NULL);
}

/* Of whichever is a host's adapter; either may be NULL. */
static void add_host(GString *labels, const Subjects *subjects, const Node *near, const Node *far)
{
    const Node *node = near && node_is_host_adapter(near) ? near : far;
    g_autofree char *name = node ? slurm_host_name(subjects->problems->hosts, node) : NULL;

    label_add(labels, "host", name);
}

static void add_name_and_guid(GString *labels, const Node *node)
{
    label_add(labels, "node", node->name ?: "");
    add_guid(labels, "node_guid", node->guid);
}

static void add_subject(Lister *lister, SubjectKind kind, const void *row)
{
    Subject subject = {row, g_string_chunk_insert(lister->subjects->texts, lister->labels->str)};

    g_array_append_val(lister->subjects->of[kind], subject);
}

/* Prometheus refuses two series with the same labels. */
static void add_unless_repeated(Lister *lister, SubjectKind kind, const void *row)
{
    if (g_hash_table_add(lister->seen, g_strdup(lister->labels->str)))
        add_subject(lister, kind, row);
}

static void add_node(Lister *lister, SubjectKind kind, const Node *node)
{
    add_name_and_guid(labels_begin(lister->labels, lister->subjects), node);
    add_host(lister->labels, lister->subjects, node, NULL);
    add_subject(lister, kind, node);
}

/* Unlike the columns, these labels keep the peer while the link is down, so that a series goes on.
 */
static void add_port(Lister *lister, SubjectKind kind, const Port *port)
{
    GString *labels = labels_begin(lister->labels, lister->subjects);
    const Port *peer = port_last_peer(port);

    add_name_and_guid(labels, port->node);
    add_port_number(labels, "port", port->number);
    if (peer) {
        label_add(labels, "peer", peer->node->name ?: "");
        if (kind == OF_PORTS)
            add_guid(labels, "peer_guid", peer->node->guid);
        add_port_number(labels, "peer_port", peer->number);
    }
    add_host(labels, lister->subjects, port->node, peer ? peer->node : NULL);
    add_subject(lister, kind, port);
}

static bool is_wanted(const Lister *lister, const Port *port)
{
    Filter *filter = lister->choice->filter;

    return !filter || (port && filter_matches(filter, port, lister->subjects->subnet));
}

static bool place_is_wanted(const Lister *lister, const Place *place)
{
    if (!place->node || place->port > 0)
        return is_wanted(lister, place_port(place));
    FOR_EACH_PORT(place->node, port)
        if (is_wanted(lister, port))
            return true;
    return false;
}

static void note_trouble(Lister *lister, const Place *place)
{
    Port *port = place->port > 0 ? place_port(place) : NULL;

    if (port || place->node)
        g_hash_table_add(lister->troubled, port ? (void *)port : place->node);
}

static void list_problems(Lister *lister)
{
    const Subjects *subjects = lister->subjects;
    g_autoptr(GArray) columns =
        label_columns(&problems_table, "kind,severity,node,node_guid,port,peer,peer_port");

    FOR_EACH(const Problem, row, subjects->problems->rows) {
        if (subjects->of[OF_PROBLEMS]->len == MOST_PROBLEMS)
            break;
        if (row->acked ||
            !(place_is_wanted(lister, &row->at) || place_is_wanted(lister, &row->peer)))
            continue;

        GString *labels = labels_begin(lister->labels, subjects);
        labels_add_cells(labels, columns, row, subjects->subnet);
        add_host(labels, subjects, row->at.node, row->peer.node);
        add_unless_repeated(lister, OF_PROBLEMS, row);
        note_trouble(lister, &row->at);
        note_trouble(lister, &row->peer);
    }
}

/* Only those that lack rails. */
static void list_hosts(Lister *lister)
{
    const Hosts *hosts = lister->subjects->problems->hosts;

    FOR_EACH(const Host, host, hosts->all) {
        g_autofree char *name =
            host_lacks_rails(host) ? slurm_host_name(hosts, host->adapters[0]) : NULL;

        if (name) {
            label_add(labels_begin(lister->labels, lister->subjects), "host", name);
            add_unless_repeated(lister, OF_HOSTS, host);
        }
    }
}

/* A link that is down stays, so that it can be seen to be. */
static bool stands_for_link(const Port *port)
{
    return port_cabled_node(port) && port_key_end(port) == port && !link_leads_to_sharp(port);
}

static bool is_warm(const Node *node)
{
    const Temperatures *known = node_temperatures(node);

    return known && known->chip >= known->chip_limit - WARM_WITHIN_DEGREES;
}

static void list_node(Lister *lister, const Node *node)
{
    bool is_lean = lister->choice->is_lean, has_wanted_port = false, runs_sm = false;

    FOR_EACH_PORT(node, port) {
        if (!port_is_known(port))
            continue;

        bool wanted = is_wanted(lister, port);
        has_wanted_port |= wanted;
        if (wanted && (!is_lean || g_hash_table_contains(lister->troubled, port)))
            add_port(lister, OF_PORTS, port);
        if (is_lean && stands_for_link(port) && (wanted || is_wanted(lister, port_last_peer(port))))
            add_port(lister, OF_LINKS, port);
    }
    if (has_wanted_port && (!is_lean || node_is_switch(node) || is_warm(node) ||
                            g_hash_table_contains(lister->troubled, node)))
        add_node(lister, OF_NODES, node);
    FOR_EACH_END_PORT(node, port)
        runs_sm |= port_runs_sm(port);
    if (runs_sm)
        add_node(lister, OF_MANAGERS, node);
}

/* What was last seen must not pass for the present. */
static bool is_out_of_reach(const Subnet *subnet)
{
    return subnet_can_send(subnet) && !(subnet->discovered && subnet->fabric->status.connected);
}

void subjects_init(Subjects *subjects, Subnet *subnet, const MetricsChoice *choice)
{
    *subjects = (Subjects){subnet, subnet->fabric ? subnet_name(subnet) : subnet->label,
                           .texts = g_string_chunk_new(1 << 16)};
    for (SubjectKind kind = 0; kind < SUBJECT_KINDS; kind++)
        subjects->of[kind] = g_array_new(false, false, sizeof(Subject));
    if (!subnet->fabric || is_out_of_reach(subnet))
        return;
    subjects->problems = health_problems(subnet) ?: health_update(subnet, false);

    g_autoptr(GString) labels = g_string_new(NULL);
    g_autoptr(GHashTable) troubled = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Lister lister = {subjects, choice, labels, troubled, seen};

    list_problems(&lister);
    list_hosts(&lister);
    FOR_EACH_NODE(subnet->fabric, node)
        if (node_is_present(node))
            list_node(&lister, node);
}

void subjects_clear(Subjects *subjects)
{
    for (SubjectKind kind = 0; kind < SUBJECT_KINDS; kind++)
        g_array_unref(subjects->of[kind]);
    g_string_chunk_free(subjects->texts);
}
