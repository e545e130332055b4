/* SIGINT, SIGTERM and SIGHUP, which must not end a process that has changes to revert. */
#pragma once

#include "tui/session/session.h"

/* From now on they set the session's `quitting` and `signal`, and cut short any wait. */
void signals_catch(Session *session);

void signals_release(void);
