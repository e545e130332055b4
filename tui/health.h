#pragma once

#include "tui/session/health.h"
