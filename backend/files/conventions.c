#include "backend/files/conventions.h"

#include "backend/fabric/fabric.h"
#include "backend/files/text_file.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#define MAX_FILE_BYTES (64 << 20)
#define MAX_WARNINGS 20
#define MAX_TIMEOUT_MS 60000

/* Gives NULL, or what is wrong with the line. */
typedef const char *LineReader(char *line, void *target);

static bool read_lines(const char *path, const char *usual_path, LineReader *read_line,
                       void *target, GPtrArray *warnings, GError **error)
{
    /* A site may keep ibdiag.conf from users because of its keys. */
    if (!path && access(usual_path, R_OK))
        return true;
    g_autoptr(GError) trouble = NULL;
    g_autoptr(TextFile) file =
        text_file_read(path ? path : usual_path, MAX_FILE_BYTES, path ? error : &trouble);
    if (trouble)
        g_ptr_array_add(warnings, g_strdup(trouble->message));
    if (!file)
        return !path;

    unsigned bad = 0;
    for (char *line; (line = text_file_next(file));) {
        const char *why = *line && *line != '#' ? read_line(line, target) : NULL;
        if (why && ++bad <= MAX_WARNINGS)
            g_ptr_array_add(warnings, g_strdup_printf("%s:%u: %s", file->path, file->line, why));
    }
    if (bad > MAX_WARNINGS)
        g_ptr_array_add(warnings,
                        g_strdup_printf("%s: %u more bad lines", file->path, bad - MAX_WARNINGS));
    return true;
}

/* A number in C's syntax, and the white space after it. */
static bool take_number(char **at, uint64_t *value)
{
    char *end;
    if (!g_ascii_isdigit(**at))
        return false;
    errno = 0;
    uint64_t number = g_ascii_strtoull(*at, &end, 0);
    if (errno || (*end && !g_ascii_isspace(*end)))
        return false;
    *value = number;
    *at = g_strchug(end);
    return true;
}

static bool parse_number(char *text, uint64_t most, uint64_t *value)
{
    uint64_t number;
    if (!take_number(&text, &number) || *text || number > most)
        return false;
    *value = number;
    return true;
}

/* Without its quotes, or else without a comment after it. */
static char *unquote(char *text)
{
    bool quoted = *text == '"';
    text += quoted;
    *strchrnul(text, quoted ? '"' : '#') = '\0';
    return g_strstrip(text);
}

static const char *read_diag_setting(char *line, void *target)
{
    Settings *settings = target;
    char *equals = strchr(line, '=');
    if (!equals)
        return "expected NAME=VALUE";
    *equals = '\0';
    const char *name = g_strchomp(line);
    char *value = unquote(g_strchug(equals + 1));
    uint64_t number;

    if (!g_ascii_strcasecmp(name, "CA")) {
        if (!*value)
            return "CA needs an adapter's name";
        g_free(settings->adapter);
        settings->adapter = g_strdup(value);
    } else if (!g_ascii_strcasecmp(name, "Port")) {
        if (!parse_number(value, MAX_PORTS, &number))
            return "Port needs a port's number";
        settings->adapter_port = number ? (int)number : -1;
    } else if (!g_ascii_strcasecmp(name, "timeout")) {
        if (!parse_number(value, MAX_TIMEOUT_MS, &number))
            return "timeout needs milliseconds, at most " G_STRINGIFY(MAX_TIMEOUT_MS);
        settings->timeout_ms = number ? number : settings->timeout_ms;
    } else if (!g_ascii_strcasecmp(name, "MLX_EPI")) {
        if (g_ascii_strcasecmp(value, "true") && g_ascii_strcasecmp(value, "false"))
            return "MLX_EPI needs true or false";
        settings->vendor_port_info = !g_ascii_strcasecmp(value, "true");
    } else if (!g_ascii_strcasecmp(name, "m_key")) {
        return parse_number(value, UINT64_MAX, &settings->m_key) ? NULL : "m_key needs a number";
    } else if (!g_ascii_strcasecmp(name, "sa_key")) {
        return parse_number(value, UINT64_MAX, &settings->sa_key) ? NULL : "sa_key needs a number";
    } else if (g_ascii_strcasecmp(name, "nd_format")) {
        return "expected CA, Port, timeout, MLX_EPI, m_key, sa_key or nd_format";
    }
    return NULL;
}

bool ibdiag_conf_read(const char *path, Settings *settings, GPtrArray *warnings, GError **error)
{
    return read_lines(path, IBDIAG_CONF_PATH, read_diag_setting, settings, warnings, error);
}

/* A GUID that has lost its "0x" must not pass for an octal number. */
static bool take_guid(char **at, uint64_t *guid)
{
    return !((*at)[0] == '0' && g_ascii_isdigit((*at)[1])) && take_number(at, guid);
}

static uint64_t *boxed(uint64_t value)
{
    uint64_t *box = g_new(uint64_t, 1);
    *box = value;
    return box;
}

static const char *read_name(char *line, void *names)
{
    uint64_t guid;
    if (!take_guid(&line, &guid))
        return "expected a node GUID like 0x0002c90300000100, then a name";
    const char *name = unquote(line), *first = g_hash_table_lookup(names, &guid);
    if (!*name)
        return "expected a name after the GUID";
    if (first)
        return strcmp(first, name) ? "this GUID has a name already, which stands" : NULL;
    g_hash_table_insert(names, boxed(guid), g_strdup(name));
    return NULL;
}

static const char *read_m_key(char *line, void *keys)
{
    uint64_t guid, key;
    if (!take_guid(&line, &guid) || !parse_number(unquote(line), UINT64_MAX, &key))
        return "expected a port GUID and an M_Key";
    g_hash_table_insert(keys, boxed(guid), boxed(key));
    return NULL;
}

static GHashTable *read_guid_table(const char *path, const char *usual_path, LineReader *read_line,
                                   GPtrArray *warnings, GError **error)
{
    g_autoptr(GHashTable) table = g_hash_table_new_full(guid_hash, g_int64_equal, g_free, g_free);
    return read_lines(path, usual_path, read_line, table, warnings, error) ? g_steal_pointer(&table)
                                                                           : NULL;
}

GHashTable *name_map_read(const char *path, GPtrArray *warnings, GError **error)
{
    return read_guid_table(path, NAME_MAP_PATH, read_name, warnings, error);
}

GHashTable *m_keys_read(const char *path, GPtrArray *warnings, GError **error)
{
    return read_guid_table(path, "", read_m_key, warnings, error);
}
