#include "tui/commands/command.h"

static const Command commands[] = {{0}};

const CommandGroup change_commands = {.title = "Changing ports", .commands = commands};
