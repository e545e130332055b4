/* Answers every Report, and follows each up at a pace that a storm cannot raise. */
#pragma once

#include "backend/jobs/engine.h"

void reports_start(Engine *engine);

/* Reports are kept until there is a picture to make sense of them with. */
void reports_release(Engine *engine);
