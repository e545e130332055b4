/* The events of a watch that starts or stops. */
#pragma once

#include "backend/jobs/engine.h"
#include "backend/store/unwatched.h"

/* The first also logs what has changed while nobody watched; `unwatched` may be NULL. */
void watch_events_start(Engine *engine, const Unwatched *unwatched);
void watch_events_stop(Engine *engine);
