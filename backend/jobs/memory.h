/* Loads each port's last peer after discovery, and keeps the stored ones up to date. */
#pragma once

#include "backend/jobs/engine.h"

void memory_start(Engine *engine);

/* Something was dismissed, so the store is out of date though no link has changed. */
void memory_outdate(Engine *engine);
