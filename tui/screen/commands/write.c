/* `write FILE`: the focused view as it is filtered and sorted, folded rows included. */
#include "tui/tables/write.h"
#include "backend/fabric/plural.h"
#include "backend/files/output_file.h"
#include "tui/screen/commands/actions.h"
#include "tui/screen/views/grid.h"

typedef struct {
    char *path;
    GString *text;
    unsigned rows;
} Writing;

static void writing_free(void *data)
{
    Writing *writing = data;

    g_free(writing->path);
    g_string_free(writing->text, TRUE);
    g_free(writing);
}

static Format format_for(const Call *call, const char *path)
{
    const char *dot = strrchr(path, '.');
    Format format = call->format;

    if (dot && format == FORMAT_TEXT)
        format_parse(dot + 1, &format, NULL);
    return format;
}

static GString *lines_of(View *view, const GArray *rows, unsigned *count)
{
    GString *text = g_string_new(NULL);

    for (*count = 0; *count < rows->len; ++*count) {
        g_autofree char *line = grid_caption_text(view, &g_array_index(rows, Row, *count));
        g_string_append_printf(text, "%s\n", g_strchomp(line));
    }
    return text;
}

/* Text has the columns on screen. Data has those as well as the table's usual ones. */
static GString *table_of(View *view, const GArray *rows, Format format, unsigned *count)
{
    g_autoptr(Query) query = query_new(view->query->table, format);
    g_autoptr(GPtrArray) items = g_ptr_array_new();
    const GPtrArray *shown = view->query->columns;

    /* In the tree, the node is told by the row above. */
    if (format == FORMAT_TEXT)
        g_ptr_array_set_size(query->columns, view->type->first_title ? 1 : 0);
    for (unsigned i = 0; i < shown->len; i++) {
        if (!g_ptr_array_find(query->columns, shown->pdata[i], NULL))
            g_ptr_array_add(query->columns, shown->pdata[i]);
    }
    for (unsigned i = 0; i < rows->len; i++) {
        if (!g_array_index(rows, Row, i).kind)
            g_ptr_array_add(items, g_array_index(rows, Row, i).item);
    }
    *count = items->len;
    return rows_to_string(query, items, view->session);
}

static void write_file(Call *call)
{
    const Writing *writing = call->data;
    GError *error = NULL;

    if (output_file_write(writing->path, output_string, writing->text, &error))
        call_say(call, SEVERITY_INFO, "wrote %u row%s to %s", writing->rows,
                 plural(writing->rows, "s"), writing->path);
    else
        call_fail_with(call, error);
}

void run_write(Call *call)
{
    View *view = call_view(call);
    const char *path = call->args[0];
    Format format = format_for(call, path);

    if (view->type->row_text && format != FORMAT_TEXT) {
        call_fail(call, ERROR_INPUT, "this view can be written only as text");
        return;
    }
    if (g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(path, G_FILE_TEST_IS_REGULAR)) {
        call_fail(call, ERROR_INPUT, "%s is not a plain file", path);
        return;
    }

    g_autoptr(GArray) rows = view_all_rows(view);
    Writing *writing = call->data = g_new0(Writing, 1);
    call->free_data = writing_free;
    writing->path = g_strdup(path);
    writing->text = view->type->row_text ? lines_of(view, rows, &writing->rows)
                                         : table_of(view, rows, format, &writing->rows);

    g_autofree char *title = g_strdup_printf("Replace %s?", path);
    if (g_file_test(path, G_FILE_TEST_EXISTS))
        call_ask(call, &(Question){title, "A file of that name is there already."}, write_file);
    else
        write_file(call);
}
