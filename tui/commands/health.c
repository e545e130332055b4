#include "tui/commands/command.h"

static const Command commands[] = {{0}};

const CommandGroup health_commands = {.title = "Finding faults", .commands = commands};
