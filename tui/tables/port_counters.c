#include "tui/tables/ports.h"

const Column port_counter_columns[] = {{0}};
