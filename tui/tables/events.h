/* The table of events. Its rows are Events. */
#pragma once

#include "tui/tables/table.h"

extern const Table events_table;
