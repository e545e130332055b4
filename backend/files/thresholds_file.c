#include "backend/files/thresholds_file.h"

#include "backend/files/text_file.h"

#include <errno.h>
#include <string.h>

#define MAX_BYTES (1 << 20)

static bool read_line(const TextFile *file, char *line, Thresholds *thresholds, GError **error)
{
    char *equals = strchr(line, '='), *rest;

    if (!equals)
        return text_file_fail(file, file->line, error, "expected COUNTER=LIMIT");
    *equals = '\0';

    const char *name = g_strstrip(line), *value = g_strstrip(equals + 1);
    errno = 0;
    uint64_t limit = g_ascii_strtoull(value, &rest, 0);
    if (!g_ascii_isdigit(*value) || *rest || errno)
        return text_file_fail(file, file->line, error, "the limit is not a number");

    for (Counter counter = 0; counter <= COUNTER_XMIT_WAIT; counter++) {
        if (!g_ascii_strcasecmp(name, counter_info[counter].diags_name) ||
            !g_ascii_strcasecmp(name, counter_info[counter].name)) {
            thresholds->set |= COUNTER_BIT(counter);
            thresholds->limits[counter] = limit;
            return true;
        }
    }
    return text_file_fail(file, file->line, error, "no error counter has this name");
}

bool thresholds_read(const char *path, Thresholds *thresholds, GPtrArray *warnings, GError **error)
{
    g_autoptr(TextFile) file = text_file_read(path, MAX_BYTES, error);

    *thresholds = (Thresholds){0};
    for (char *line; file && (line = text_file_next(file));) {
        g_autoptr(GError) bad_line = NULL;

        line[strcspn(line, "#")] = '\0';
        if (*line && !read_line(file, line, thresholds, &bad_line))
            g_ptr_array_add(warnings, g_strdup(bad_line->message));
    }
    return file != NULL;
}
