#include "backend/commands/config/config.h"

#include "backend/commands/calls.h"
#include "backend/commands/config/options.h"
#include "backend/files/conventions.h"
#include "backend/files/text_file.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define SYSTEM_CONFIG "/etc/ibconsole/config"
#define MAX_CONFIG_BYTES (1 << 20)
#define MAX_DEPTH 8
#define MAX_FILES 100

typedef struct {
    const char *path; /* of the file being read, or NULL */
    unsigned depth, files, bad_lines;
    const char *outermost; /* the file that has led to that one */
    GHashTable *failures;  /* where the first fault was, by the outermost file's real path */
} Sourcing;

static void sourcing_clear(void *sourcing)
{
    g_clear_pointer(&((Sourcing *)sourcing)->failures, g_hash_table_unref);
}

static const StateType sourcing_state = {sizeof(Sourcing), sourcing_clear};

static Sourcing *sourcing_of(Session *session)
{
    Sourcing *sourcing = session_state(session->first, &sourcing_state);

    if (!sourcing->failures)
        sourcing->failures = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    return sourcing;
}

static char *real_path(const char *path)
{
    return realpath(path, NULL) ?: g_strdup(path);
}

static void note_failure(Session *session, const char *path, const char *location)
{
    GHashTable *failures = sourcing_of(session)->failures;
    g_autofree char *key = real_path(path);

    if (!g_hash_table_contains(failures, key))
        g_hash_table_insert(failures, g_steal_pointer(&key), g_strdup(location));
}

const char *config_failure(const Session *session)
{
    FOR_EACH_VALUE(const char, location, sourcing_of((Session *)session)->failures)
        return location;
    return NULL;
}

bool config_is_being_read(Session *session)
{
    return sourcing_of(session)->depth > 0;
}

unsigned config_bad_lines(Session *session)
{
    return sourcing_of(session)->bad_lines;
}

/* By its first word, since the rest may make no sense. */
static bool is_for_console(const char *line)
{
    g_autofree char *word = g_strndup(line, strcspn(line, " \t"));
    const Command *command = command_find(word);

    return command && (command->flags & (IN_CONFIG | IN_SHELL)) == IN_CONFIG;
}

static void run_line(Session *session, const char *name, unsigned number, const char *line)
{
    g_autofree char *location = g_strdup_printf("%s:%u", name, number);
    const char *outer = session_set_location(session, location);
    g_autoptr(GError) error = NULL;
    g_autoptr(Invocation) invocation = invocation_from_line(line, &error);
    const Command *command = invocation ? invocation->command : NULL;
    int status = invocation ? 0 : ERROR_INPUT;

    if (!invocation)
        session_say(session, SEVERITY_ERROR, "%s", error->message);
    else if (command && (session->front_end->is_console || !is_for_console(command->name)))
        call_start(session, g_steal_pointer(&invocation), IN_CONFIG, &status);
    session_set_location(session, outer);
    sourcing_of(session)->bad_lines += status != 0;
    if (status && !is_for_console(line))
        note_failure(session, sourcing_of(session)->outermost ?: name, location);
}

void config_run_text(Session *session, const char *name, const char *text)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);

    for (unsigned i = 0; lines[i]; i++)
        run_line(session, name, i + 1, g_strstrip(lines[i]));
}

/* A relative path starts beside the file that names it. */
static char *resolve_path(const Sourcing *sourcing, const char *path)
{
    if (!sourcing->path || g_path_is_absolute(path))
        return g_strdup(path);

    g_autofree char *folder = g_path_get_dirname(sourcing->path);
    return g_build_filename(folder, path, NULL);
}

bool config_run_file(Session *session, const char *path, GError **error)
{
    Sourcing *sourcing = sourcing_of(session);
    g_autofree char *resolved = resolve_path(sourcing, path);
    const char *outer = sourcing->path;

    if (!sourcing->depth)
        sourcing->files = 0;
    if (!g_strcmp0(resolved, outer))
        return error_set(error, ERROR_INPUT, "%s sources itself", resolved);
    if (sourcing->depth == MAX_DEPTH || ++sourcing->files > MAX_FILES)
        return error_set(error, ERROR_INPUT,
                         "%s: config files source one another more than %d deep or %d times",
                         resolved, MAX_DEPTH, MAX_FILES);

    g_autoptr(TextFile) file = text_file_read(resolved, MAX_CONFIG_BYTES, error);
    if (!file)
        return false;
    if (!sourcing->depth) {
        g_autofree char *key = real_path(resolved);

        g_hash_table_remove(sourcing->failures, key);
        sourcing->outermost = resolved;
    }
    sourcing->path = resolved;
    sourcing->depth++;
    for (const char *line; (line = text_file_next(file));)
        run_line(session, resolved, file->line, line);
    if (!--sourcing->depth)
        sourcing->outermost = NULL;
    sourcing->path = outer;
    return true;
}

/* A folder that we cannot enter may hold a config file, unless it is another user's home, as after
 * `su`. */
static bool may_be_there(const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path);
    struct stat status;

    if (!lstat(path, &status))
        return true;
    if (errno != EACCES)
        return errno != ENOENT && errno != ENOTDIR;
    return !access(folder, F_OK) ||
           (!stat(g_get_home_dir(), &status) && status.st_uid == geteuid());
}

/* A file that cannot be read may say `set read-only on`. */
static void run_if_there(Session *session, const char *path)
{
    g_autoptr(GError) error = NULL;

    if (may_be_there(path) && !config_run_file(session, path, &error)) {
        session_say(session, SEVERITY_ERROR, "%s", error->message);
        note_failure(session, path, path);
    }
}

/* The system's config may name a map that only root can read. Other users go on without it. */
static bool read_names(const char *path, bool is_demanded, GHashTable **table, GPtrArray *warnings,
                       GError **error)
{
    g_autoptr(GError) why = NULL;

    *table = name_map_read(path, warnings, is_demanded ? error : &why);
    if (why)
        g_ptr_array_add(warnings, g_strdup(why->message));
    return *table || !is_demanded;
}

static bool read_files(Session *session, GPtrArray *warnings, GError **error)
{
    g_autofree char *own = g_build_filename(g_get_user_config_dir(), "ibconsole", "config", NULL);
    Settings *settings = &session->settings;
    const Options *options = &session->options;
    const char *diag_config = options->diag_config ?: IBDIAG_CONF_PATH;
    bool demands_names = options->node_name_map, demands_keys = false;

    for (KeyClass class = 0; class < KEY_CLASS_COUNT; class ++)
        demands_keys |= options->key_paths[class] != NULL;

    if (!ibdiag_conf_read(options->diag_config, settings, warnings, error))
        return false;
    if (warnings->len)
        note_failure(session, diag_config, diag_config);
    run_if_there(session, SYSTEM_CONFIG);
    if (!options->config)
        run_if_there(session, own);
    else if (!config_run_file(session, options->config, error))
        return false;
    options_override(session);
    settings->keys = key_files_read(options->key_paths, warnings, demands_keys ? error : NULL);
    return settings->keys &&
           read_names(options->node_name_map, demands_names, &settings->name_map, warnings, error);
}

bool config_read_all(Session *session, GError **error)
{
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    bool read = read_files(session, warnings, error);

    FOR_EACH(const char, warning, warnings)
        session_say(session, SEVERITY_WARNING, "%s", warning);
    return read;
}
