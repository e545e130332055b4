/* The full-screen front end. */
#pragma once

#include "tui/session.h"

/* Configures and opens the session, and runs until the user leaves. Gives the exit status. */
int console_run(Session *session);

/* Runs a keymap over the bindings there are: one that is compiled in, by name, or a file. */
bool console_load_keymap(Session *session, const char *name, GError **error);
