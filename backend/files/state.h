/* Where state is kept: one folder for each subnet, shared by a machine's admins. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* `chosen` unless NULL, else $IBCONSOLE_STATE_DIR, else /var/lib/ibconsole where writable, else
 * the user's own. */
char *state_root(const char *chosen);

/* The paths of all subnets' folders under the root, for commands that work without a fabric. */
GPtrArray *state_subnets(const char *root);

/* Replaces a state file atomically and durably. Its mode is never world-readable. */
bool state_write(const char *path, const char *contents, size_t size, GError **error);

/* Excludes other ibconsoles from a read-modify-write of `path` until the descriptor is closed.
 * Gives -1 on error, and gives up after two seconds. */
int state_lock(const char *path, GError **error);
