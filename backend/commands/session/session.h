/* One run of the program on one fabric: its settings, its front end and its subnet.
 *
 * Everything waits in GLib's default main context: the worker, timers, signals, the terminal.
 * A front end sets `front_end`, calls config_read_all(), and then session_pump() until
 * `quitting`. */
#pragma once

#include "backend/commands/session/front_end.h"
#include "backend/files/key_files.h"
#include "backend/subnet/subnet.h"

#include <signal.h>

/* What the command line and the config say, beyond the subnet's settings. NULL when not given. */
typedef struct {
    char *load, *load_cache, *at;
    bool rescan;
    char *node_name_map;
    char *diag_config; /* -z */
    char *config;
    char *keymap;
    char *key_paths[KEY_CLASS_COUNT];
} Options;

struct Session {
    const FrontEnd *front_end;
    void *front_end_data;

    Settings settings;
    Options options;

    /* Neither is ever NULL. Views and commands work on the first. It is the second, unless the
     * console shows a past time in its place; traps, hooks and timed changes go on in the second.
     */
    Subnet *subnet;
    Subnet *present; /* it has no source until the session is open */

    /* A run that covers several fabrics has a session for each, and they end together. */
    Session *first, *next;

    volatile sig_atomic_t quitting; /* set it to leave, as SIGINT and its like do */
    volatile sig_atomic_t signal;   /* which of those came, or 0 */

    struct SessionPrivate *private;
};

/* What a session tells the commands above it, in this order. None may be NULL. */
typedef struct {
    void (*created)(Session *session);
    void (*opened)(Session *session);          /* there is a fabric, still empty if live */
    void (*discovery_ended)(Session *session); /* well, if `discovered` is set */
    void (*news)(Session *session, const Event *event);
    void (*closing)(Session *session); /* before the worker stops */
    void (*closed)(Session *session);  /* after that; the fabric, if any, is about to be freed */
    void (*freeing)(Session *session);
} SessionHooks;

Session *session_new(const SessionHooks *hooks);

/* One for a further fabric, with the first's front end, names and keys, but not yet its variables.
 * It is closed and freed with the first. */
Session *session_new_beside(Session *first);

/* Closes it if need be. The front end must still be able to `say`. */
void session_free(Session *session);

/* Gives the subnet the source that the options name; a live one then awaits subnet_discover(). The
 * shell leaves this to the first command that needs a fabric. */
bool session_open_source(Session *session, GError **error);

/* The same, and starts discovery. */
bool session_open(Session *session, GError **error);

/* Whether the subnet can send requests, or will once it is open. */
bool session_is_live(const Session *session);

/* Moves to another local port, or stays where it is and fails. Other running commands are dropped.
 */
bool session_attach(Session *session, const char *adapter, int port, GError **error);

/* A new subnet: the present one as it was at that time. */
Subnet *session_open_past(Session *session, int64_t time, GError **error);

/* Shows the present subnet, or takes over a past one. A past one that was shown is freed, so no
 * call may be waiting on it. */
void session_show(Session *session, Subnet *subnet);

/* Stops the workers of all fabrics in good order, so timed changes revert; may call the front end
 * meanwhile. */
void sessions_close(Session *session);

/* Waits for something to happen in any session, and handles it. */
void session_pump(Session *session);

G_GNUC_PRINTF(3, 4)
void session_say(Session *session, Severity severity, const char *format, ...);

/* Has messages begin with "FILE:LINE", or not for NULL. Borrows it, and gives the former one. */
const char *session_set_location(Session *session, const char *location);

/* What a feature keeps for the length of the session, its `set` variables included. */
typedef struct {
    size_t size;
    void (*clear)(void *state); /* frees what it points to, bar variables; may be NULL */
} StateType;

/* The one instance, zeroed on first use. */
void *session_state(Session *session, const StateType *type);

/* From now on they set the session's `quitting` and `signal`, and cut short any wait. */
void signals_catch(Session *session);

/* `tidy` is called from the handler of a crash, unless it is NULL. */
void signals_before_crash(void (*tidy)(void));

void signals_release(void);
