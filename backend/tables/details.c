/* Details are a table's columns, listed one to a line. */
#include "backend/tables/details.h"

#include "backend/fabric/counters.h"
#include "backend/fabric/port.h"
#include "backend/fabric/problems/cabling/diff.h"
#include "backend/fabric/records.h"
#include "backend/subnet/health.h"
#include "backend/tables/ports.h"
#include "backend/text/text.h"

#define GAP 3

static void clear_detail(void *data)
{
    Detail *detail = data;

    g_free(detail->near);
    g_free(detail->far);
}

/* "node_guid" as "Node GUID". */
static const char *label_of(const Column *column)
{
    static const char *const initialisms[] = {"guid", "lid", "lmc", "mtu", "id",   "fdr10", "vl15",
                                              "fec",  "ber", "rx",  "tx",  "psid", "rpm",   NULL};
    g_auto(GStrv) words = g_strsplit(column->name, "_", -1);

    for (char **word = words; *word; word++) {
        size_t capitals = g_strv_contains(initialisms, *word) ? strlen(*word) : word == words;

        for (size_t i = 0; i < capitals; i++)
            (*word)[i] = g_ascii_toupper((*word)[i]);
    }

    g_autofree char *label = g_strjoinv(" ", words);
    return g_intern_string(label);
}

static char *show(const Column *column, const void *row, Subnet *subnet, Tone *tone)
{
    Cell cell = {0};
    char *text = g_strdup(row ? column_show(column, row, subnet, &cell) : "");

    *tone = cell.tone;
    return text;
}

/* The far end has a side of its own. */
static bool is_about_peer(const Column *column)
{
    return strstr(column->name, "peer") != NULL;
}

static bool has_counted(const Port *port, Counter counter)
{
    uint64_t value;

    return port && counter_value(port, counter, &value) && value;
}

static bool leads_port(const Column *column, const Port *near, const Port *far)
{
    static const char *const always[] = {"node",  "port",  "label", "state",         "phys",
                                         "width", "speed", "note",  "counters_note", NULL};

    for (Counter counter = 0; counter < ERROR_COUNTERS; counter++)
        if (g_str_equal(column->name, counter_info[counter].name))
            return has_counted(near, counter) || has_counted(far, counter);
    return g_strv_contains(always, column->name);
}

static bool says_nothing(const char *text, Tone tone)
{
    return !*text || tone == TONE_DIM;
}

static GArray *details_of(const Table *table, const void *near, const void *far, Subnet *subnet)
{
    g_autoptr(GPtrArray) columns = table_columns(table);
    GArray *details = g_array_new(FALSE, FALSE, sizeof(Detail));
    unsigned leading = 0;
    DataSet shown = 0;

    g_array_set_clear_func(details, clear_detail);
    FOR_EACH(const Column, column, columns) {
        if (column->not_in_details)
            continue;

        Detail detail = {label_of(column),
                         .leads = table == &ports_table && leads_port(column, near, far),
                         .is_physical = column->needs & RECORD_DATA};

        detail.near = show(column, near, subnet, &detail.near_tone);
        detail.far = show(column, far, subnet, &detail.far_tone);

        /* One line is enough to say why a record is not there. */
        bool repeats = column->needs & RECORD_DATA & shown &&
                       says_nothing(detail.near, detail.near_tone) &&
                       says_nothing(detail.far, detail.far_tone);
        shown |= column->needs;
        if (is_about_peer(column) || (!*detail.near && !*detail.far) || repeats)
            clear_detail(&detail);
        else
            g_array_insert_val(details, detail.leads ? leading++ : details->len, detail);
    }
    return details;
}

/* A plan's further columns. The far end's are shown only if they come from another row. */
static void add_planned(GArray *details, const Port *near, const Port *far, Subnet *subnet)
{
    const Expected *expected = health_criteria(subnet, true).expected;
    const char *const *ours = plan_cells_of(expected, subnet->fabric, near);
    const char *const *theirs = plan_cells_of(expected, subnet->fabric, far);

    for (unsigned i = 0; (ours || theirs) && i < expected->titles->len; i++) {
        g_autofree char *label = g_strconcat("Plan: ", expected->titles->pdata[i], NULL);
        Detail detail = {g_intern_string(label), g_strdup(ours ? ours[i] : ""),
                         g_strdup(theirs && theirs != ours ? theirs[i] : "")};

        if (*detail.near || *detail.far)
            g_array_append_val(details, detail);
        else
            clear_detail(&detail);
    }
}

GArray *port_details(const Port *port, Subnet *subnet)
{
    const Port *far = port_last_peer(port);
    GArray *details = details_of(&ports_table, port, far, subnet);

    if (far && !port->peer) {
        Detail *name = &g_array_index(details, Detail, 0);
        g_autofree char *label = name->far;

        name->far = g_strconcat("was ", label, NULL);
        name->far_tone = TONE_DIM;
    }
    add_planned(details, port, far, subnet);
    return details;
}

GArray *node_details(const Node *node, Subnet *subnet)
{
    GArray *details = details_of(&nodes_table, node, NULL, subnet);

    if (!node_is_present(node)) {
        Detail gone = {"Note", g_strdup("gone from the fabric"), g_strdup(""), TONE_WARNING};

        g_array_insert_val(details, 1, gone);
    }
    return details;
}

static void append_padded(GString *out, const char *text, size_t width)
{
    text_append_safely(out, text);
    text_append_spaces(out, width - text_width(text) + GAP);
}

void details_append(GString *out, const GArray *details)
{
    size_t label_width = 0, near_width = 1;

    FOR_EACH_ELEMENT(const Detail, detail, details) {
        label_width = MAX(label_width, text_width(detail->label));
        near_width = MAX(near_width, text_width(detail->near));
    }
    FOR_EACH_ELEMENT(const Detail, detail, details) {
        append_padded(out, detail->label, label_width);
        append_padded(out, *detail->near ? detail->near : "-", near_width);
        text_append_safely(out, detail->far);
        text_end_line(out);
    }
}
