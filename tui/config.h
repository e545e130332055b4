/* Config files and keymaps: lines of commands. A bad line is said as "FILE:LINE: why" and skipped.
 * The shell passes over commands that only the console has, such as `bind`. */
#pragma once

#include "tui/session.h"

/* `name` stands for the file in messages. */
void config_run_text(Session *session, const char *name, const char *text);

/* Fails only if the file cannot be read. */
bool config_run_file(Session *session, const char *path, GError **error);

bool config_is_being_read(Session *session);

/* How many lines have failed so far. */
unsigned config_bad_lines(Session *session);
