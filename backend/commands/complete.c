/* Works out what kind of word is being typed, and asks the completer for that kind. */
#include "backend/commands/config/options.h"
#include "backend/text/text.h"

/* What the words before the last one amount to. */
typedef struct {
    const Command *command;
    const Option *awaits_value;
    GPtrArray *args;
    const char *dump;
    bool is_lost; /* the command is unknown */
} Context;

void completion_offer(Completion *completion, const char *candidate)
{
    if (!g_ascii_strncasecmp(candidate, completion->word, strlen(completion->word)))
        g_ptr_array_add(completion->matches, g_strdup(candidate));
}

void completion_offer_all(Completion *completion, const char *const *candidates)
{
    for (; candidates && *candidates; candidates++)
        completion_offer(completion, *candidates);
}

void complete_after(Completion *completion, size_t skipped, Completer *complete)
{
    g_autofree char *prefix = g_strndup(completion->word, skipped);
    GPtrArray *matches = completion->matches;
    unsigned first = matches->len;
    Completion rest = *completion;

    rest.word += skipped;
    complete(&rest);
    for (unsigned i = first; skipped && i < matches->len; i++) {
        g_autofree char *match = matches->pdata[i];

        matches->pdata[i] = g_strconcat(prefix, match, NULL);
    }
}

void complete_commands(Completion *completion)
{
    FOR_EACH_COMMAND(command)
        if (!(command->flags & UNLISTED) && command_is_available(completion->session, command))
            completion_offer(completion, command->name);
}

/* The option that "--name", "--name=..." or "-n" is. */
static const Option *option_of_word(const Command *command, const char *word)
{
    g_autofree char *name = word[1] == '-' ? g_strndup(word + 2, strcspn(word + 2, "=")) : NULL;
    const Option *own = name && command ? option_find(command->options, name) : NULL;
    const GPtrArray *all = options_all();

    for (unsigned i = 0; !own && i < all->len; i++) {
        const Option *option = all->pdata[i];

        if (name ? !strcmp(option->name, name) : word[1] && option->letter == word[1] && !word[2])
            return option;
    }
    return own;
}

static bool is_option(const Context *context, const char *word)
{
    return *word == '-' && !(context->command && context->command->flags & RAW_WORDS);
}

static void read_word(Context *context, char *word)
{
    if (context->awaits_value) {
        if (!strcmp(context->awaits_value->name, "load"))
            context->dump = word;
        context->awaits_value = NULL;
    } else if (is_option(context, word)) {
        const Option *option = option_of_word(context->command, word);

        if (g_str_has_prefix(word, "--load="))
            context->dump = word + strlen("--load=");
        if (option && option->value && !option->value_optional && !strchr(word, '='))
            context->awaits_value = option;
    } else if (context->command) {
        g_ptr_array_add(context->args, word);
    } else {
        context->command = command_find(word);
        context->is_lost |= !context->command;
    }
}

static void offer_options(Completion *completion, const Option *options)
{
    const Command *command = completion->command;

    for (const Option *option = options; option && option->name; option++) {
        g_autofree char *word = g_strconcat("--", option->name, NULL);

        if (options != common_options || !command || command_uses_option(command, option))
            completion_offer(completion, word);
    }
}

static void complete_option(Completion *completion)
{
    const Command *command = completion->command;
    const char *word = completion->word, *equals = strchr(word, '=');

    if (equals) {
        const Option *option = option_of_word(command, word);

        if (option && option->complete)
            complete_after(completion, equals + 1 - word, option->complete);
        return;
    }
    offer_options(completion, command ? command->options : NULL);
    offer_options(completion, common_options);
    offer_options(completion, completion->session->front_end->is_console ? NULL : program_options);
}

static Completer *completer_for(const Context *context, const char *word)
{
    const Command *command = context->command;

    if (context->is_lost)
        return NULL;
    if (context->awaits_value)
        return context->awaits_value->complete;
    if (is_option(context, word))
        return complete_option;
    if (!command)
        return complete_commands;
    if (command->filters && !command->complete)
        return complete_filter;
    return command->filters || context->args->len < command->most ? command->complete : NULL;
}

static GPtrArray *gather(Completion *completion, Completer *complete)
{
    GPtrArray *matches = g_ptr_array_new_with_free_func(g_free);

    completion->matches = matches;
    if (complete)
        complete(completion);
    names_sort_distinct(matches);
    return matches;
}

/* A shell's Tab key never sends MADs, but it may read a dump that the line names. */
static void open_dump(Session *session, const char *path)
{
    if (session->subnet->fabric || !session_is_live(session) ||
        !g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return;
    session->options.load = g_strdup(path);
    session_open(session, NULL);
}

GPtrArray *complete_words(Session *session, char *const *words)
{
    g_autoptr(GPtrArray) args = g_ptr_array_new();
    Context context = {.args = args};

    for (; words[0] && words[1]; words++)
        read_word(&context, *words);
    if (context.dump)
        open_dump(session, context.dump);

    const Command *command = context.command;
    const char *word = *words ? *words : "";
    Completer *complete = completer_for(&context, word);
    unsigned arg_count = args->len;

    g_ptr_array_add(args, NULL);
    return gather(&(Completion){session, command, command ? command->table : NULL,
                                (char **)args->pdata, arg_count, word},
                  complete);
}

/* The words of a line that may end inside a quote. The last, which may be empty, is at `*start`. */
static char **split_unfinished(const char *line, size_t *start)
{
    char quote = '\0';

    *start = 0;
    for (const char *c = line; *c; c++) {
        if (*c == '\\' && quote != '\'' && c[1])
            c++;
        else if (*c == quote)
            quote = '\0';
        else if (!quote && (*c == '\'' || *c == '"'))
            quote = *c;
        else if (!quote && g_ascii_isspace(*c))
            *start = c + 1 - line;
    }

    g_autofree char *closed = g_strconcat(line, line[*start] ? (char[]){quote, '\0'} : "''", NULL);
    char **words = text_split_words(closed, NULL);
    return words ? words : g_strsplit("", " ", 1);
}

static GPtrArray *quote_all(GPtrArray *matches)
{
    for (unsigned i = 0; i < matches->len; i++) {
        g_autofree char *match = matches->pdata[i];

        matches->pdata[i] = text_quote(match);
    }
    return matches;
}

GPtrArray *complete_line(Session *session, const char *line, size_t *start)
{
    g_auto(GStrv) words = split_unfinished(line, start);

    return *words ? quote_all(complete_words(session, words)) : g_ptr_array_new();
}

GPtrArray *complete_filter_line(Session *session, const Table *table, const char *line,
                                size_t *start)
{
    g_auto(GStrv) words = split_unfinished(line, start);

    if (!*words)
        return g_ptr_array_new();

    unsigned last = g_strv_length(words) - 1;
    return quote_all(
        gather(&(Completion){session, NULL, table, words, last, words[last]}, complete_filter));
}
