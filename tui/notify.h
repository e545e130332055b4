#pragma once

#include "tui/notify/notify.h"
