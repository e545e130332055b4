#pragma once

#include "tui/config/variables.h"
