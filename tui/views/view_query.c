/* A view's filter, order and columns. */
#include "tui/views/view.h"

#include "backend/commands/command.h"
#include "backend/tables/condition.h"
#include "backend/text/text.h"
#include "tui/console/screen.h"

void view_sort(View *view, void **items, size_t count)
{
    if (view->query->sort)
        rows_sort(items, count, view->query->sort, view->query->descending, view->subnet);
}

static bool is_for_another_tab(const View *view, char *word)
{
    bool is_tab = false, is_taken = false;

    if (!word_is_condition(word + (*word == '!')) || filter_word_suits(view->query->table, word))
        return false;
    for (Tab tab = 0; tab < TAB_COUNT; tab++) {
        is_tab |= view == view->screen->tabs[tab];
        is_taken = is_taken || filter_word_suits(tab_types[tab]->table, word);
    }
    return is_tab && is_taken;
}

static bool set_query_filter(View *view, const char *text, GError **error)
{
    g_auto(GStrv) words = text_split_words(text, error);
    g_autoptr(GPtrArray) own = g_ptr_array_new(), others = g_ptr_array_new();

    if (!words)
        return false;
    for (char **word = words; *word; word++)
        g_ptr_array_add(is_for_another_tab(view, *word) ? others : own, *word);
    g_ptr_array_add(own, NULL);
    g_ptr_array_add(others, NULL);

    Filter *filter =
        own->len > 1 ? filter_new(view->query->table, (char **)own->pdata, error) : NULL;
    if (own->len > 1 && !filter)
        return false;
    filter_free(view->query->filter);
    view->query->filter = filter;
    g_free(view->ignored);
    view->ignored = others->len > 1 ? command_join((char **)others->pdata) : NULL;
    return true;
}

bool view_set_filter(View *view, const char *text, GError **error)
{
    if (view->query && !set_query_filter(view, text, error))
        return false;
    if (g_strcmp0(text, view->filter_text ?: "") != 0) {
        g_free(view->filter_text);
        view->filter_text = *text ? g_strdup(text) : NULL;
        view_narrowing_changed(view);
    } else {
        view_invalidate(view);
    }
    return true;
}

bool view_set_columns(View *view, const char *names, GError **error)
{
    const char *usual = view->type->columns ?: view->query->table->text_columns;

    if (!query_set_columns(view->query, names ?: usual, error))
        return false;
    /* Else they would be fetched for the whole fabric; rows on screen are read anyway. */
    g_clear_pointer(&view->query->named, g_ptr_array_unref);
    view->columns_skipped = 0;
    g_array_set_size(view->widths, 0);
    return true;
}

char *column_names(const GPtrArray *columns)
{
    GString *names = g_string_new(NULL);

    for (unsigned i = 0; i < columns->len; i++)
        g_string_append_printf(names, i ? ",%s" : "%s", ((const Column *)columns->pdata[i])->name);
    return g_string_free(names, FALSE);
}
