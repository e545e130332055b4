#pragma once

#include "tui/text/text.h"
