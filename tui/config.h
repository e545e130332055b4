#pragma once

#include "tui/config/config.h"
