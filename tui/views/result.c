/* The rows that a command listed. Ports and nodes stay, so their cells are live. Other rows end
 * with the command, so their cells are copied. */
#include "backend/tables/health.h"
#include "backend/tables/ports.h"
#include "tui/console/screen.h"
#include "tui/views/page.h"
#include "tui/views/types.h"

#include <stddef.h>

/* A Cell without its buffer. Its node may not last, so it has that node's GUID and label. */
typedef struct {
    char bytes[offsetof(Cell, buffer)];
    uint64_t guid;
} KeptCell;

typedef struct {
    uint64_t guid; /* with `number`, its port in any picture of the subnet; or 0 */
    uint8_t number;
    bool only_about; /* as in a Row */
    KeptCell cells[];
} KeptRow;

typedef struct {
    GPtrArray *rows;
    Table table; /* the next three are for copied rows */
    Column *columns;
    GStringChunk *strings;
    bool was_sorted; /* by its command */
} Result;

static void fill_kept(Cell *cell, const void *row, Subnet *subnet, int which)
{
    const KeptCell *kept = &((const KeptRow *)row)->cells[which];

    memcpy(cell, kept->bytes, sizeof kept->bytes);
    cell->node = kept->guid ? fabric_node(subnet->fabric, kept->guid) : NULL;
}

static Port *kept_port(const void *row, Subnet *subnet)
{
    const KeptRow *kept = row;
    Node *node = kept->guid ? fabric_node(subnet->fabric, kept->guid) : NULL;

    return node && kept->number <= node->port_count ? &node->ports[kept->number] : NULL;
}

static KeptRow *keep_row(Result *result, const Table *table, const GPtrArray *columns,
                         const void *row, Subnet *subnet)
{
    KeptRow *kept = g_malloc(sizeof(KeptRow) + columns->len * sizeof(KeptCell));
    const Port *port = table->port ? table->port(row, subnet) : NULL;

    kept->guid = port ? port->node->guid : 0;
    kept->number = port ? port->number : 0;
    kept->only_about =
        (table == &problems_table || table == &diff_table) && !problem_offers_ports(row);
    for (unsigned i = 0; i < columns->len; i++) {
        const Column *column = columns->pdata[i];
        bool has_text = column_is_text(column);
        Cell cell;
        column_fill_for_people(column, row, subnet, &cell);
        cell.text =
            has_text && cell.text ? g_string_chunk_insert(result->strings, cell.text) : NULL;
        cell.shown = cell.shown ? g_string_chunk_insert(result->strings, cell.shown) : NULL;
        if (cell.node && !cell.shown)
            cell.shown = g_string_chunk_insert_const(result->strings, node_label(cell.node).text);
        memcpy(kept->cells[i].bytes, &cell, sizeof kept->cells[i].bytes);
        kept->cells[i].guid = cell.node ? cell.node->guid : 0;
    }
    return kept;
}

static void keep_rows(Result *result, const Table *table, const GPtrArray *rows, Subnet *subnet)
{
    g_autoptr(GPtrArray) columns = table_columns(table);

    result->strings = g_string_chunk_new(4096);
    result->columns = g_new0(Column, columns->len + 1);
    for (unsigned i = 0; i < columns->len; i++) {
        result->columns[i] = *(Column *)columns->pdata[i];
        result->columns[i].fill = fill_kept;
        result->columns[i].which = (int)i;
        result->columns[i].of = NULL;
        result->columns[i].needs = 0;
        result->columns[i].prefetch = NULL;
    }
    result->table = (Table){.name = table->name,
                            .columns = {result->columns},
                            .text_columns = table->text_columns,
                            .data_columns = table->data_columns,
                            .json_lines = table->json_lines,
                            .port = kept_port};
    g_ptr_array_set_free_func(result->rows, g_free);
    for (unsigned i = 0; i < rows->len; i++)
        g_ptr_array_add(result->rows, keep_row(result, table, columns, rows->pdata[i], subnet));
}

static void free_result(void *state)
{
    Result *result = state;

    g_ptr_array_unref(result->rows);
    g_clear_pointer(&result->strings, g_string_chunk_free);
    g_free(result->columns);
    g_free(result);
}

static void build(View *view)
{
    const Result *result = view->state;
    const GPtrArray *all = result->rows;
    const Table *table = view->query->table;
    g_autoptr(GPtrArray) rows = g_ptr_array_sized_new(all->len);

    for (unsigned i = 0; i < all->len; i++)
        g_ptr_array_add(rows, all->pdata[i]);
    query_apply(view->query, rows, view->subnet);
    for (unsigned i = 0; i < rows->len; i++) {
        const Port *port = table->port ? table->port(rows->pdata[i], view->subnet) : NULL;
        if (!view->trouble_only || port_problem(view->subnet, port))
            view_add(view, (Row){(RowKey)rows->pdata[i], rows->pdata[i], port_id(port),
                                 .only_about =
                                     result->columns && ((KeptRow *)rows->pdata[i])->only_about});
    }
    /* A list in order of time opens at the latest. */
    if (!result->was_sorted && !view->query->sort && view_row_time(view, view_row(view, 0)))
        view->home = view->rows->len;
}

/* Sentences are cut in the list, and whole here. */
static void explain(View *view, const Row *row, View *details)
{
    g_autoptr(GPtrArray) columns = table_columns(view->query->table);

    FOR_EACH(const Column, column, columns) {
        Cell cell;
        const char *text = column_show(column, row->item, view->subnet, &cell);
        g_autofree char *line = g_strconcat(column->name, ": ", text, NULL);
        if (column->type == COLUMN_TEXT && strchr(text, ' '))
            page_add_text(details, style_of_tone(cell.tone), line);
    }
}

static const Hint hints[] = {{"jump", "go to port"},       {"open", "details"},
                             {"filter", "filter"},         {"sort", "sort"},
                             {"prompt 'write '", "write"}, {0}};

#define RESULT_MEMBERS .name = SCOPE_LIST, .hints = hints, .build = build, .free_state = free_result

static const ViewType live_view = {RESULT_MEMBERS},
                      kept_view = {RESULT_MEMBERS, .explain = explain};

static bool rows_outlive_command(const Table *table)
{
    return table->port == port_of_row || table == &nodes_table;
}

View *result_view_new(Screen *screen, const Query *query, const GPtrArray *rows)
{
    Result *result = g_new0(Result, 1);
    const Table *table = query->table;
    View *view = view_new(screen, rows_outlive_command(table) ? &live_view : &kept_view, result);

    result->was_sorted = query->sort;
    result->rows = g_ptr_array_sized_new(rows->len);
    if (rows_outlive_command(table)) {
        for (unsigned i = 0; i < rows->len; i++)
            g_ptr_array_add(result->rows, rows->pdata[i]);
    } else {
        keep_rows(result, table, rows, screen->session->subnet);
        table = &result->table;
    }
    view->title = g_strdup(table->name);
    view->scope = query->filter ? g_strdup(filter_text(query->filter)) : NULL;
    view->query = query_new(table, FORMAT_TEXT);
    if (query->columns_named) {
        g_autofree char *names = column_names(query->columns);
        view_set_columns(view, names, NULL);
    }
    return view;
}
