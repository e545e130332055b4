/* Turns what surveys find into events: one story for each incident. */
#pragma once

#include "backend/jobs/engine.h"

/* The link is about to change because somebody asked: the event that tells of it adds `cause`
 * ("disabled by root"), and does not count it as a flap. */
void narrator_expect(Engine *engine, const Port *port, const char *cause);
