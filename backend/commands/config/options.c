#include "backend/commands/config/options.h"

#include "backend/commands/config/config.h"

#include <string.h>

#define SETTING(member) .offset = offsetof(Session, settings.member), .fixed_once_open = true
#define OPTION(member) .offset = offsetof(Session, options.member), .fixed_once_open = true

static const char *const discoveries[] = {"explore", "ibnetdisc", NULL};

const Variable setting_variables[] = {
    {"adapter", "The local adapter; else the first that has an active InfiniBand port",
     VARIABLE_TEXT, SETTING(adapter), .is_for_first_fabric = true},
    {"port", "The local adapter's port; else its first active one", VARIABLE_NUMBER,
     SETTING(adapter_port), .most = MAX_PORTS, .is_for_first_fabric = true},
    {"fabric", "The fabric to work on, as `fabrics` lists it; a listing can take all",
     VARIABLE_TEXT, SETTING(fabric), .is_for_first_fabric = true},
    {"timeout", "Milliseconds to wait for an answer", VARIABLE_NUMBER, SETTING(timeout_ms),
     .least = 1, .most = 60000},
    {"window", "How many SMPs may await an answer", VARIABLE_NUMBER, SETTING(window), .least = 1,
     .most = 256},
    {"discovery", "Who takes the first picture: our explorer or libibnetdisc", VARIABLE_CHOICE,
     SETTING(discovery), .choices = discoveries},
    {"vendor-port-info", "Read Mellanox's extended port info, which tells FDR10 from QDR",
     VARIABLE_FLAG, SETTING(vendor_port_info)},
    {"physical-layer", "Read cables, bit error rates, firmware and sensors from NVIDIA's devices",
     VARIABLE_FLAG, SETTING(physical_layer)},
    {"ber-warning", "The bit error rate, after correction, above which a link is a warning",
     VARIABLE_RATIO, .offset = offsetof(Session, settings.ber_limits.warning)},
    {"ber-error", "The same, above which it is an error", VARIABLE_RATIO,
     .offset = offsetof(Session, settings.ber_limits.error)},
    {"m-key", "The M_Key of protected ports", VARIABLE_KEY, SETTING(m_key)},
    {"guid2mkey",
     "OpenSM's file of M_Keys by port; neighbors, guid2pmkey and guid2vskey beside it are read too",
     VARIABLE_TEXT, OPTION(key_paths[KEY_MANAGEMENT])},
    {"guid2pmkey", "The SM's file of keys for the counters, by port", VARIABLE_TEXT,
     OPTION(key_paths[KEY_PERFORMANCE])},
    {"guid2vskey", "The SM's file of vendor keys, for the physical layer, by port", VARIABLE_TEXT,
     OPTION(key_paths[KEY_VENDOR])},
    {"sa-key", "The SA's key, where it asks for one", VARIABLE_KEY, SETTING(sa_key)},
    {"read-only", "Refuse every change to the fabric; once on, it stays on", VARIABLE_FLAG,
     .offset = offsetof(Session, settings.read_only), .stays_on = true},
    {"node-name-map", "Names for nodes by GUID, instead of /etc/rdma/ib-node-name-map",
     VARIABLE_TEXT, OPTION(node_name_map)},
    {"expect", "A dump or cabling plan that the fabric should match", VARIABLE_TEXT,
     SETTING(expect), .is_for_first_fabric = true},
    {"state-dir", "Where the journal, reasons, acks and what is known of each subnet are kept",
     VARIABLE_TEXT, SETTING(state_dir)},
    {"patrol-rate", "SMPs a second that the patrol may send; 0 turns it off", VARIABLE_NUMBER,
     SETTING(patrol_rate), .most = 100000},
    {"patrol-interval", "The least time from the start of one patrol round to the next",
     VARIABLE_DURATION, SETTING(patrol_interval), .least = 1, .most = 86400},
    {"journal-size", "Bytes at which the journal is rotated", VARIABLE_NUMBER,
     SETTING(journal_size), .least = 4096, .most = 1 << 30},
    {"history-days", "For how long a subnet's history is kept", VARIABLE_NUMBER,
     SETTING(history_days), .least = 1, .most = 36500},
    {"history-size", "Megabytes of a subnet's store, beyond which its oldest history goes",
     VARIABLE_NUMBER, SETTING(history_megabytes), .least = 1, .most = 1000000},
    {0},
};

/* What no config file can say. */
static const Variable start_variables[] = {
    {"load", NULL, VARIABLE_TEXT, OPTION(load)},
    {"load-cache", NULL, VARIABLE_TEXT, OPTION(load_cache)},
    {"at", NULL, VARIABLE_TEXT, OPTION(at)},
    {"rescan", NULL, VARIABLE_FLAG, OPTION(rescan)},
    {"config", NULL, VARIABLE_TEXT, OPTION(config)},
    {"ibdiag-conf", NULL, VARIABLE_TEXT, OPTION(diag_config)},
    {"keymap", NULL, VARIABLE_TEXT, OPTION(keymap)},
    {0},
};

static void complete_discoveries(Completion *completion)
{
    completion_offer_all(completion, discoveries);
}

static void complete_keymaps(Completion *completion)
{
    for (unsigned n = 0; keymap_builtin_name(n); n++)
        completion_offer(completion, keymap_builtin_name(n));
    complete_files(completion);
}

const Option program_options[] = {
    {"adapter", "CA", .letter = 'C'},
    {"port", "PORT", .letter = 'P'},
    {"fabric", "NAME|all"},
    {"timeout", "MS", .letter = 't'},
    {"window", "COUNT", .letter = 'o'},
    {"m-key", "KEY", .letter = 'y', .secret = true},
    {"guid2mkey", "FILE", .complete = complete_files},
    {"guid2pmkey", "FILE", .complete = complete_files},
    {"guid2vskey", "FILE", .complete = complete_files},
    {"sa-key", "KEY", .secret = true},
    {"discovery", "explore|ibnetdisc", .complete = complete_discoveries},
    {"load", "FILE", "Work on a snapshot, or a dump by another tool", complete_files},
    {"load-cache", "FILE", "Work on a file from ibnetdiscover --cache", complete_files},
    {"expect", "FILE", .complete = complete_files},
    {"node-name-map", "FILE", .complete = complete_files},
    {"at", "TIME", "Work on the fabric as it was recorded: 2h, 2025-03-09T14:00 or now"},
    {"rescan", NULL, "Discover the whole fabric, whatever is remembered"},
    {"read-only"},
    {"keymap", "NAME", "The console's keys: vi, emacs or a file", complete_keymaps},
    {"config", "FILE", "Read this instead of the user's config file", complete_files},
    {"ibdiag-conf", "FILE", "Read this instead of /etc/infiniband-diags/ibdiag.conf",
     complete_files, 'z'},
    {"state-dir", "FOLDER", .complete = complete_files},
    {"demo", NULL, "Run on a simulated fabric"},
    {"help", NULL, "Show this help, or that of the command", .letter = 'h'},
    {"version", NULL, "Show the version", .letter = 'V'},
    {0},
};

static const Variable *variable_in(const Variable *variables, const char *name)
{
    for (; variables->name; variables++)
        if (!strcmp(variables->name, name))
            return variables;
    return NULL;
}

const char *option_help(const Option *option)
{
    return option->help ? option->help : variable_in(setting_variables, option->name)->help;
}

static void clear_overrides(void *overrides)
{
    g_clear_pointer((GHashTable **)overrides, g_hash_table_unref);
}

/* Variable to the text it was given. */
static const StateType overrides_state = {sizeof(GHashTable *), clear_overrides};

static bool apply(Session *session, const Option *option, const char *value, GError **error)
{
    GHashTable **overrides = session_state(session, &overrides_state);
    const Variable *variable = variable_in(setting_variables, option->name);

    if (!variable)
        variable = variable_in(start_variables, option->name);
    if (!variable)
        return true;

    /* An unset shell variable in `--load "$dump"` must not lead to the live fabric. */
    if (option->value && !*value)
        return error_set(error, ERROR_INPUT, "--%s needs a value: %s", option->name, option->value);
    value = option->value ? value : "on";
    if (!*overrides)
        *overrides = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_hash_table_insert(*overrides, (void *)variable, g_strdup(value));
    return variable_set(session, variable, value, error);
}

static bool names_a_port(Session *session)
{
    GHashTable **overrides = session_state(session, &overrides_state);

    return *overrides &&
           (g_hash_table_contains(*overrides, variable_in(setting_variables, "adapter")) ||
            g_hash_table_contains(*overrides, variable_in(setting_variables, "port")));
}

bool options_apply(Session *session, const Invocation *invocation, GError **error)
{
    for (const Option *option = program_options; option->name; option++) {
        const char *value = invocation_option(invocation, option->name);

        if (value && !apply(session, option, value, error))
            return false;
    }
    if (session->settings.fabric && names_a_port(session))
        return error_set(error, ERROR_INPUT, "give either --fabric, or -C and -P");
    if (!!session->options.load + !!session->options.load_cache + !!session->options.at > 1)
        return error_set(error, ERROR_INPUT, "give only one of --load, --load-cache and --at");
    return true;
}

static void set_again(void *variable, void *text, void *session)
{
    variable_set(session, variable, text, NULL);
}

void options_override(Session *session)
{
    GHashTable **overrides = session_state(session, &overrides_state);

    if (*overrides)
        g_hash_table_foreach(*overrides, set_again, session);
    if (names_a_port(session))
        g_clear_pointer(&session->settings.fabric, g_free);
}

void options_clear(Session *session)
{
    for (const Variable *variable = start_variables; variable->name; variable++)
        variable_clear(session, variable);
}
