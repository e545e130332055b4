#include "backend/commands/invocation.h"

#include "backend/commands/config/options.h"
#include "backend/text/text.h"

#include <getopt.h>
#include <string.h>

/* What getopt_long() returns for an argument, and from where it numbers long options. */
#define ARGUMENT 1
#define FIRST_LONG 256

static void complete_formats(Completion *completion)
{
    completion_offer_all(completion, format_names);
}

static void complete_force(Completion *completion)
{
    completion_offer(completion, "self");
}

enum { OPTION_FORMAT, OPTION_COLUMNS, OPTION_SORT, OPTION_YES, OPTION_FORCE };

const Option common_options[] = {
    {"format", "text|json|csv", "How to write rows", complete_formats},
    {"columns", "A,B", "Which columns to list; +A,B adds to the usual ones, all gives every one",
     complete_columns},
    {"sort", "[-]COLUMN", "The order of rows; a minus puts the largest first", complete_columns},
    {"yes", NULL, "Do not ask before a change"},
    {"force", "self", "Pass the guards; with =self also where that cuts off this machine or the SM",
     complete_force, .value_optional = true},
    {0},
};

const Option *option_find(const Option *options, const char *name)
{
    for (; options && options->name; options++)
        if (!strcmp(options->name, name))
            return options;
    return NULL;
}

static void add_options(GPtrArray *all, GHashTable *names, const Option *options)
{
    for (; options && options->name; options++)
        if (g_hash_table_add(names, (char *)options->name))
            g_ptr_array_add(all, (void *)options);
}

const GPtrArray *options_all(void)
{
    static GPtrArray *all;

    if (all)
        return all;

    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    all = g_ptr_array_new();
    add_options(all, names, program_options);
    add_options(all, names, common_options);
    FOR_EACH_COMMAND(command)
        add_options(all, names, command->options);
    return all;
}

static struct option *describe_to_getopt(const GPtrArray *all, GString *letters)
{
    struct option *longs = g_new0(struct option, all->len + 1);

    for (unsigned i = 0; i < all->len; i++) {
        const Option *option = all->pdata[i];
        int kind = !option->value           ? no_argument
                   : option->value_optional ? optional_argument
                                            : required_argument;

        longs[i] = (struct option){option->name, kind, NULL, FIRST_LONG + (int)i};
        if (option->letter)
            g_string_append_printf(letters, "%c%s", option->letter, option->value ? ":" : "");
    }
    return longs;
}

static const Option *option_for_code(const GPtrArray *all, int code)
{
    for (unsigned i = 0; i < all->len; i++) {
        const Option *option = all->pdata[i];

        if (code == FIRST_LONG + (int)i || (code && code == option->letter))
            return option;
    }
    return NULL;
}

/* Never repeats a value, which may be a key. */
static bool fail_option(int code, const char *word, GError **error)
{
    const Option *option = option_for_code(options_all(), optopt);

    if (option && code == ':')
        error_set(error, ERROR_INPUT, "--%s needs a value: %s%s", option->name, option->value,
                  optopt == 'y' ? ". To skip a question, say --yes" : "");
    else if (option)
        error_set(error, ERROR_INPUT, "--%s takes no value", option->name);
    else if (optopt)
        error_set(error, ERROR_INPUT, "no option -%c; see help", optopt);
    else
        error_set(error, ERROR_INPUT, "no option %.*s; see help", (int)strcspn(word, "= "), word);
    return false;
}

static bool take_word(Invocation *invocation, const char *word, GError **error)
{
    if (invocation->command) {
        g_ptr_array_add(invocation->args, g_strdup(word));
        return true;
    }
    invocation->command = command_find(word);
    if (!invocation->command)
        error_set(error, ERROR_INPUT, "no command '%.*s'; see help",
                  (int)MIN(strcspn(word, "= "), 80), word);
    return invocation->command != NULL;
}

static void take_option(Invocation *invocation, const Option *option, char *value)
{
    GivenOption given = {option, g_strdup(value ? value : "")};

    g_array_append_val(invocation->options, given);

    /* Other users can read a process's arguments. */
    if (option->secret && value)
        memset(value, 'x', strlen(value));
}

static bool take_words(Invocation *invocation, int count, char **argv, GError **error)
{
    g_autoptr(GString) letters = g_string_new("-:");
    g_autofree struct option *longs = describe_to_getopt(options_all(), letters);

    optind = 0;
    while (!invocation->command || !(invocation->command->flags & RAW_WORDS)) {
        int code = getopt_long(count, argv, letters->str, longs, NULL);

        if (code == -1)
            break;
        if (code == '?' || code == ':')
            return fail_option(code, argv[optind - 1], error);
        if (code != ARGUMENT)
            take_option(invocation, option_for_code(options_all(), code), optarg);
        else if (!take_word(invocation, optarg, error))
            return false;
    }
    for (int i = optind; i < count; i++)
        if (!take_word(invocation, argv[i], error))
            return false;
    return true;
}

static void clear_given(void *given)
{
    g_free(((GivenOption *)given)->value);
}

Invocation *invocation_parse(char **words, GError **error)
{
    unsigned count = g_strv_length(words);
    g_autofree char **argv = g_new(char *, count + 2);
    g_autoptr(Invocation) invocation = g_new0(Invocation, 1);

    argv[0] = "ibconsole";
    memcpy(argv + 1, words, (count + 1) * sizeof *words);
    invocation->args = g_ptr_array_new_with_free_func(g_free);
    invocation->options = g_array_new(FALSE, FALSE, sizeof(GivenOption));
    g_array_set_clear_func(invocation->options, clear_given);
    if (!take_words(invocation, (int)count + 1, argv, error))
        return NULL;
    g_ptr_array_add(invocation->args, NULL);
    return g_steal_pointer(&invocation);
}

Invocation *invocation_copy(const Invocation *invocation)
{
    Invocation *copy = invocation_parse((char *[]){NULL}, NULL);

    copy->command = invocation->command;
    for (int i = 0; invocation->args->pdata[i]; i++)
        g_ptr_array_insert(copy->args, i, g_strdup(invocation->args->pdata[i]));
    FOR_EACH_ELEMENT(const GivenOption, given, invocation->options)
        g_array_append_vals(copy->options, &(GivenOption){given->option, g_strdup(given->value)},
                            1);
    return copy;
}

void invocation_free(Invocation *invocation)
{
    if (!invocation)
        return;
    g_ptr_array_unref(invocation->args);
    g_array_unref(invocation->options);
    g_free(invocation);
}

const char *invocation_option(const Invocation *invocation, const char *name)
{
    for (unsigned i = invocation->options->len; i--;) {
        const GivenOption *given = &g_array_index(invocation->options, GivenOption, i);

        if (!strcmp(given->option->name, name))
            return given->value;
    }
    return NULL;
}

static bool is_about_changes(const Option *option)
{
    return option == &common_options[OPTION_YES] || option == &common_options[OPTION_FORCE];
}

bool command_uses_option(const Command *command, const Option *option)
{
    if (option != option_find(common_options, option->name))
        return option_find(command->options, option->name) != NULL;
    return is_about_changes(option) ? command->flags & WRITES : command->table != NULL;
}

/* Harmless options are accepted even where they do nothing, so a script can pass the same to every
 * command. */
static bool command_takes(const Command *command, const GivenOption *given)
{
    return command_uses_option(command, given->option) || is_about_changes(given->option) ||
           (given->option == &common_options[OPTION_FORMAT] &&
            !g_ascii_strcasecmp(given->value, "text"));
}

static bool check_option(const Command *command, const GivenOption *given, bool on_command_line,
                         GError **error)
{
    const char *name = given->option->name;
    bool is_the_programs = option_find(program_options, name) != NULL;

    if ((is_the_programs && on_command_line) || (command && command_takes(command, given)))
        return true;
    if (is_the_programs)
        error_set(error, ERROR_INPUT, "--%s can only be given when ibconsole starts", name);
    else if (command)
        error_set(error, ERROR_INPUT, "%s does not take --%s", command->name, name);
    else
        error_set(error, ERROR_INPUT, "--%s needs a command", name);
    return false;
}

bool invocation_check(const Invocation *invocation, bool on_command_line, GError **error)
{
    const Command *command = invocation->command;
    unsigned count = invocation->args->len - 1;

    FOR_EACH_ELEMENT(const GivenOption, given, invocation->options)
        if (!check_option(command, given, on_command_line, error))
            return false;
    if (!command || (count >= command->least && (command->filters || count <= command->most)))
        return true;

    g_autofree char *usage = command_usage(command);
    return error_set(error, ERROR_INPUT, "too %s arguments; usage: %s",
                     count < command->least ? "few" : "many", usage);
}

Invocation *invocation_from_line(const char *line, GError **error)
{
    g_auto(GStrv) words = text_split_words(line, error);
    g_autoptr(Invocation) invocation = words ? invocation_parse(words, error) : NULL;

    if (!invocation || !invocation_check(invocation, false, error))
        return NULL;
    return g_steal_pointer(&invocation);
}
