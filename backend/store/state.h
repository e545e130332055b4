/* Where state is kept: one folder for each subnet, shared by a machine's admins. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <sys/stat.h>

#define SUBNET_FOLDER_PREFIX "subnet-"

/* `chosen` unless NULL, else $IBCONSOLE_STATE_DIR, else /var/lib/ibconsole where writable, else
 * the user's own. */
char *state_root(const char *chosen);
char *state_user_root(void);

/* The paths of all subnets' folders under the root, for commands that work without a fabric. */
GPtrArray *state_subnets(const char *root);

/* Creates the folder and those above it. Only its owner and group may enter. */
bool state_make_folder(const char *path, GError **error);

/* Opens or creates a state file with open(2) flags; -1 on error. */
int state_open(const char *path, int flags, GError **error);

/* Replaces a state file atomically and durably. Its mode is never world-readable. */
bool state_write(const char *path, const char *text, GError **error);

/* Excludes other ibconsoles from a read-modify-write of `path` until the descriptor is closed.
 * Gives -1 on error, and gives up after two seconds. */
int state_lock(const char *path, GError **error);

/* The same without waiting: -1 and no error while another has the lock. */
int state_try_lock(const char *path, GError **error);

/* Whether the file differs from `stamp`, which is brought up to date. A missing file's is zero. */
bool state_has_changed(const char *path, struct stat *stamp);

/* Makes a new file's name as durable as its contents. */
void state_sync_folder(const char *path);

/* Sets the error "cannot ACTION PATH: " and errno's text, and returns false. */
bool state_fail(GError **error, const char *action, const char *path);
