#pragma once

#include "tui/text/times.h"
