/* Starting and ending calls: what front ends and the session's hooks do, and commands do not. */
#pragma once

#include "backend/commands/call.h"
#include "backend/commands/invocation.h"
#include "backend/commands/session/session.h"

#define STATUS_UNFINISHED (-1)

/* Takes over the invocation. `where` is one of the IN_ flags. `status`, unless NULL, holds
 * STATUS_UNFINISHED until the call ends, and still does if it is dropped without having failed. */
void call_start(Session *session, Invocation *invocation, unsigned where, int *status);

/* Discovery has ended, well or not: the calls that wait for the fabric go on, or fail. */
void calls_resume(Session *session);

/* The session closes: the first comes before the worker stops, the second after. */
void calls_interrupt(Session *session);
void calls_drop(Session *session);

/* Whether a command that changes the fabric is under way. */
bool calls_are_writing(Session *session);

/* The name of a command that is under way and not idle, other than `except`; NULL if there is none.
 */
const char *calls_running(Session *session, const Call *except);

/* Ties the command groups and their running calls to a session's life. */
extern const SessionHooks command_hooks;
