/* Keeps a subscription with the SA alive, or follows the ibconsole that has this port's. */
#pragma once

#include "backend/jobs/engine.h"

/* To be called every second, with the local port freshly read. Keeps status.traps true. */
void subscription_tend(Engine *engine);
