/* help, set and source, and the two commands that serve the manual and the shells. */
#include "backend/commands/config/config.h"
#include "backend/commands/config/variables.h"
#include "backend/commands/help.h"
#include "backend/text/text.h"

static void run_help(Call *call)
{
    const char *name = call_arg(call, 0);
    const Command *command = name ? command_find(name) : NULL;

    if (name && !command)
        return call_fail(call, ERROR_INPUT, "no command '%s'; see help", name);

    g_autofree char *text = command ? command_help(command) : help_overview(call->session);
    call_show_text(call, "Help", text);
}

static void show_variables(Call *call, const Variable *only)
{
    g_autoptr(GString) out = g_string_new(NULL);

    FOR_EACH(const Variable, variable, variables_all()) {
        g_autofree char *value = variable_text(call->session, variable);
        g_autofree char *quoted = text_quote(value);
        g_autofree char *setting = g_strconcat(variable->name, " ", quoted, NULL);

        if (!only || variable == only)
            help_append_entry(out, setting, variable->help);
    }
    call_show_text(call, "Variables", out->str);
}

/* "NAME VALUE", and as other programs have it, "NAME=VALUE" and "NAME = VALUE". */
static void run_set(Call *call)
{
    g_autofree char *line = g_strjoinv(" ", call->args);
    g_autofree char *name = g_strndup(line, strcspn(line, " ="));
    const Variable *variable = variable_find(name);
    char *value = line + strlen(name);
    GError *error = NULL;

    if (*line && !variable)
        return call_fail(call, ERROR_INPUT, "no variable '%s'; `set` alone lists them", name);
    if (!*value) {
        /* A bare `set read-only` in a config file sets nothing, so it is an error. */
        if (config_is_being_read(call->session))
            call_fail(call, ERROR_INPUT, "set needs a name and a value");
        else
            show_variables(call, variable);
        return;
    }
    value += strspn(value, " ");
    if (!variable_set(call->session, variable, g_strstrip(value + (*value == '=')), &error))
        call_fail_with(call, error);
}

static void complete_set(Completion *completion)
{
    static const char *const flags[] = {"on", "off", NULL};
    const GPtrArray *all = variables_all();
    const Variable *variable = completion->arg_count ? variable_find(completion->args[0]) : NULL;

    for (unsigned i = 0; !completion->arg_count && i < all->len; i++)
        completion_offer(completion, ((const Variable *)all->pdata[i])->name);
    if (variable && completion->arg_count == 1)
        completion_offer_all(completion,
                             variable->type == VARIABLE_FLAG ? flags : variable->choices);
}

static void run_source(Call *call)
{
    GError *error = NULL;
    unsigned bad_before = config_bad_lines(call->session);

    if (!config_run_file(call->session, call->args[0], &error))
        call_fail_with(call, error);
    else if (config_bad_lines(call->session) > bad_before)
        call->status = ERROR_INPUT;
}

static const Command commands[] = {
    {"help", "[COMMAND]", "List the commands, or explain one with its options and columns",
     .flags = ANYWHERE, .most = 1, .complete = complete_commands, .run = run_help},
    {"set", "[NAME [VALUE]]", "Set a variable; without a value, show it",
     .flags = ANYWHERE | IN_CONFIG | RAW_WORDS, .most = MANY, .complete = complete_set,
     .run = run_set},
    {"source", "FILE", "Run the lines of a config file",
     "A relative path in a config file starts beside that file.", ANYWHERE | IN_CONFIG, 1, 1,
     .complete = complete_files, .run = run_source},
    {"reference", "markdown|FILE", "Print the reference, alone or within a man page's source",
     .flags = IN_SHELL | UNLISTED, 1, 1, .run = run_reference},
    {"complete", "WORD...", "Complete the last word of a command line, for bash and zsh",
     .flags = IN_SHELL | UNLISTED | RAW_WORDS, 1, MANY, .run = run_complete},
    {0},
};

const CommandGroup general_commands = {.title = "Help and settings", .commands = commands};
