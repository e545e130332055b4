#include "backend/files/thresholds_file.h"

#include "backend/files/setting_lines.h"

#define MAX_BYTES (1 << 20)

static const char *read_limit(char *line, void *target)
{
    Thresholds *thresholds = target;
    char *name = line, *value = setting_split(line);
    uint64_t limit;

    if (!value)
        return "expected COUNTER=LIMIT";
    if (!setting_number(value, UINT64_MAX, &limit))
        return "the limit is not a number";
    for (Counter counter = 0; counter <= COUNTER_XMIT_WAIT; counter++) {
        if (!g_ascii_strcasecmp(name, counter_info[counter].diags_name) ||
            !g_ascii_strcasecmp(name, counter_info[counter].name)) {
            thresholds->set |= COUNTER_BIT(counter);
            thresholds->limits[counter] = limit;
            return NULL;
        }
    }
    return "no error counter has this name";
}

bool thresholds_read(const char *path, Thresholds *thresholds, GPtrArray *warnings, GError **error)
{
    g_autoptr(TextFile) file = text_file_read(path, MAX_BYTES, error);

    *thresholds = (Thresholds){0};
    if (file)
        setting_lines_read(file, read_limit, thresholds, warnings);
    return file != NULL;
}
