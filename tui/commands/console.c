#include "tui/commands/command.h"

static const Command commands[] = {{0}};

const CommandGroup console_commands = {.title = "In the console", .commands = commands};
