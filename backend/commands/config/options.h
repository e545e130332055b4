/* The program's own options, and the variables behind the worker's settings. */
#pragma once

#include "backend/commands/invocation.h"

extern const Option program_options[];
extern const Variable setting_variables[];

/* An option without help of its own has that of the variable it sets. */
const char *option_help(const Option *option);

/* Takes the program's options from the command line, and keeps them for options_override(). */
bool options_apply(Session *session, const Invocation *invocation, GError **error);

/* Sets them again, over what config files have said since. */
void options_override(Session *session);

void options_clear(Session *session);
