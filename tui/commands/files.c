#include "tui/commands/command.h"

static const Command commands[] = {{0}};

const CommandGroup file_commands = {.title = "Files and addresses", .commands = commands};
