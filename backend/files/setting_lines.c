#include "backend/files/setting_lines.h"

#include <errno.h>
#include <string.h>

#define MAX_WARNINGS 20

void setting_lines_read(TextFile *file, LineReader *read_line, void *target, GPtrArray *warnings)
{
    unsigned bad = 0;
    for (char *line; (line = text_file_next(file));) {
        const char *why = *line && *line != '#' ? read_line(line, target) : NULL;
        if (why && ++bad <= MAX_WARNINGS)
            g_ptr_array_add(warnings, g_strdup_printf("%s:%u: %s", file->path, file->line, why));
    }
    if (bad > MAX_WARNINGS)
        g_ptr_array_add(warnings,
                        g_strdup_printf("%s: %u more bad lines", file->path, bad - MAX_WARNINGS));
}

bool setting_take_number(char **at, uint64_t *value)
{
    char *end;
    if (!g_ascii_isdigit(**at))
        return false;
    errno = 0;
    uint64_t number = g_ascii_strtoull(*at, &end, 0);
    if (errno || (*end && !g_ascii_isspace(*end)))
        return false;
    *value = number;
    *at = end + strspn(end, " \t\r\f\v");
    return true;
}

bool setting_take_guid(char **at, uint64_t *guid)
{
    return !((*at)[0] == '0' && g_ascii_isdigit((*at)[1])) && setting_take_number(at, guid);
}

bool setting_number(const char *text, uint64_t most, uint64_t *value)
{
    char *rest = (char *)text;
    uint64_t number;
    if (!setting_take_number(&rest, &number) || *rest || number > most)
        return false;
    *value = number;
    return true;
}

char *setting_unquote(char *text)
{
    bool quoted = *text == '"';
    text += quoted;
    *strchrnul(text, quoted ? '"' : '#') = '\0';
    return g_strstrip(text);
}

char *setting_split(char *line)
{
    char *equals = strchr(line, '=');
    if (!equals)
        return NULL;
    *equals = '\0';
    g_strchomp(line);
    return setting_unquote(g_strchug(equals + 1));
}
