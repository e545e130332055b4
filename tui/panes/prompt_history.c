#include "tui/panes/prompt.h"

#include "backend/commands/command.h"
#include "backend/store/state.h"

#include <fcntl.h>
#include <readline/history.h>
#include <unistd.h>

#define KEPT_LINES 1000
#define PADDING 2

/* The lines by name, for the times when no file can be written. */
static GHashTable *histories;
static GPtrArray *selected;
static char *selected_path;

static GPtrArray *read_lines(const char *path)
{
    GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);

    clear_history();
    history_truncate_file(path, KEPT_LINES);
    read_history(path);
    for (HIST_ENTRY **entry = history_list(); entry && *entry; entry++)
        g_ptr_array_add(lines, g_strdup((*entry)->line));
    return lines;
}

/* When readline picks a word from a line that ends in "\" or "$(", it steps over the line's end. */
static void add_padded(const char *line)
{
    add_history(line);

    HIST_ENTRY *entry = history_list()[history_length - 1];
    size_t size = strlen(line) + 1;
    entry->line = g_realloc(entry->line, size + PADDING);
    memset(entry->line + size, 0, PADDING);
}

void prompt_history_select(const char *name)
{
    g_autofree char *folder = state_user_root();

    if (!histories)
        histories =
            g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref);
    g_free(selected_path);
    selected_path = g_strdup_printf("%s/%s-history", folder, name);
    selected = g_hash_table_lookup(histories, name);
    if (!selected) {
        selected = read_lines(selected_path);
        g_hash_table_insert(histories, (char *)name, selected);
    }
    clear_history();
    for (unsigned i = 0; i < selected->len; i++)
        add_padded(selected->pdata[i]);
    using_history();
}

/* Appending lets several consoles share the file. A failure is not worth a message. */
static void append_to_file(const char *line)
{
    g_autofree char *folder = g_path_get_dirname(selected_path);

    g_mkdir_with_parents(folder, 0700);
    int fd = open(selected_path, O_WRONLY | O_APPEND | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
    if (fd >= 0) {
        dprintf(fd, "%s\n", line);
        close(fd);
    }
}

void prompt_history_remember(const char *line)
{
    bool repeated = selected->len && g_str_equal(line, selected->pdata[selected->len - 1]);

    if (!*line || repeated || command_line_is_secret(line))
        return;
    g_ptr_array_add(selected, g_strdup(line));
    append_to_file(line);
}

void prompt_history_forget_all(void)
{
    clear_history();
    g_clear_pointer(&histories, g_hash_table_unref);
    g_clear_pointer(&selected_path, g_free);
}
