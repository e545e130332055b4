#include "backend/commands/calls.h"
#include "backend/commands/config/options.h"
#include "backend/commands/config/variables.h"
#include "backend/commands/help.h"
#include "backend/fabric/problems/problem.h"
#include "backend/files/text_file.h"

#define PART_MARK "; @"
#define MAX_PAGE_BYTES (1 << 20)

typedef struct {
    GString *out;
    bool is_markdown; /* else scdoc */
    bool in_list;
} Page;

static void append_escaped(Page *page, const char *text)
{
    const char *special = page->is_markdown ? "\\*<" : "\\*_";
    bool in_code = false;
    for (const char *c = text; *c; c++) {
        in_code ^= page->is_markdown && *c == '`';
        /* In scdoc, punctuation at the start of a line is markup. */
        bool opens_line = !page->is_markdown && c == text && g_ascii_ispunct(*c);
        if (opens_line || (!in_code && strchr(special, *c)))
            g_string_append_c(page->out, '\\');
        g_string_append_c(page->out, *c == '\n' ? ' ' : *c);
    }
}

static void add_heading(Page *page, const char *title)
{
    g_string_append_printf(page->out, "%s%s %s\n\n", page->in_list ? "\n" : "",
                           page->is_markdown ? "###" : "##", title);
    page->in_list = false;
}

/* A term and what it means; one at depth 1 belongs to the term before. */
static void add_entry(Page *page, int depth, const char *term, const char *text)
{
    if (page->is_markdown) {
        g_string_append_printf(page->out, "%s- `%s`: ", depth ? "  " : "", term);
    } else {
        g_string_append(page->out, depth ? "\t*" : "*");
        append_escaped(page, term);
        g_string_append(page->out, depth ? "*\n\t\t" : "*\n\t");
    }
    append_escaped(page, text);
    g_string_append(page->out, g_str_has_suffix(text, ".") ? "\n" : ".\n");
    page->in_list = page->is_markdown;
    if (!page->is_markdown)
        g_string_append_c(page->out, '\n');
}

static void add_option_list(Page *page, int depth, const Option *options)
{
    for (; options && options->name; options++) {
        g_autofree char *synopsis = option_synopsis(options);
        add_entry(page, depth, synopsis, option_help(options));
    }
}

static void add_options(Page *page)
{
    add_option_list(page, 0, program_options);
    add_option_list(page, 0, common_options);
}

static void add_command(Page *page, const Command *command)
{
    g_autofree char *usage = command_usage(command);
    g_autoptr(GString) text = g_string_new(command->help);
    g_string_append_c(text, '.');
    if (command->details)
        g_string_append_printf(text, " %s", command->details);
    if (command->flags & WRITES)
        g_string_append(text, " Changes the fabric.");
    if (!(command->flags & IN_CONSOLE))
        g_string_append(text, " Not in the console.");
    add_entry(page, 0, usage, text->str);
    add_option_list(page, 1, command->options);
}

static void add_commands(Page *page, bool of_shell)
{
    FOR_EACH_GROUP(group) {
        const char *title = group->title;
        for (const Command *command = group->commands; command->name; command++) {
            if (command->flags & UNLISTED || (bool)(command->flags & IN_SHELL) != of_shell)
                continue;
            if (title)
                add_heading(page, g_steal_pointer(&title));
            add_command(page, command);
        }
    }
}

static void add_shell_commands(Page *page)
{
    add_commands(page, true);
}

static void add_console_commands(Page *page)
{
    add_commands(page, false);
}

static void add_variables(Page *page)
{
    Session *fresh = session_new(&command_hooks);
    FOR_EACH(const Variable, variable, variables_all()) {
        g_autofree char *values = variable_values(variable);
        g_autofree char *initial = variable_text(fresh, variable);
        bool has_initial = *initial && variable->type != VARIABLE_KEY;
        g_autofree char *text =
            g_strdup_printf("%s. Takes %s%s%s", variable->help, values,
                            has_initial ? "; by default " : "", has_initial ? initial : "");
        add_entry(page, 0, variable->name, text);
    }
    session_free(fresh);
}

/* `seen` maps each array of columns that has been listed to the heading that it stands under. */
static void add_table(Page *page, const Table *table, GHashTable *seen)
{
    add_heading(page, table->name);
    append_escaped(page, table->help);
    g_string_append_c(page->out, '.');
    const char *cited = NULL;
    for (const Column *const *columns = table->columns; *columns; columns++) {
        const char *heading = g_hash_table_lookup(seen, *columns);
        if (heading && heading != cited)
            g_string_append_printf(page->out, " It has the columns of %s.", cited = heading);
    }
    g_string_append(page->out, "\n\n");

    for (const Column *const *columns = table->columns; *columns; columns++) {
        if (g_hash_table_contains(seen, *columns))
            continue;
        g_hash_table_insert(seen, (void *)*columns, (void *)table->name);
        for (const Column *column = *columns; column->name; column++) {
            g_autofree char *help = column_help(column);
            add_entry(page, 0, column->name, help);
        }
    }
}

static void add_columns(Page *page)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    FOR_EACH_COMMAND(command)
        if (command->table && g_hash_table_add(seen, (void *)command->table))
            add_table(page, command->table, seen);
}

static void add_problem_kinds(Page *page)
{
    for (int severity = SEVERITY_ERROR; severity >= SEVERITY_INFO; severity--) {
        g_autoptr(GString) names = g_string_new(NULL);
        for (unsigned kind = 0; kind < PROBLEM_KIND_COUNT; kind++)
            if ((int)problem_kinds[kind].severity == severity)
                g_string_append_printf(names, "%s%s", names->len ? ", " : "",
                                       problem_kinds[kind].name);
        if (names->len)
            add_entry(page, 0, severity_name(severity), names->str);
    }
}

static const struct {
    const char *name, *title;
    void (*add)(Page *page);
} parts[] = {
    {"options", "Options", add_options},
    {"commands", "Commands", add_shell_commands},
    {"console-commands", "Commands of the console only", add_console_commands},
    {"variables", "Variables", add_variables},
    {"columns", "Columns", add_columns},
    {"problems", "Kinds of problem and difference, by severity", add_problem_kinds},
};

static void write_markdown(Page *page)
{
    g_string_append(page->out,
                    "<!-- Made by: ibconsole reference markdown > docs/reference.md -->\n"
                    "# Reference\n\n"
                    "`man ibconsole` has the same, and also how to name nodes and write filters.\n"
                    "The kinds of event are in [events.md](events.md).\n\n");
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        g_string_append_printf(page->out, "%s## %s\n\n", page->in_list ? "\n" : "", parts[i].title);
        page->in_list = false;
        parts[i].add(page);
    }
}

static void expand_line(Page *page, const char *line)
{
    for (size_t i = 0; g_str_has_prefix(line, PART_MARK) && i < G_N_ELEMENTS(parts); i++)
        if (!strcmp(line + strlen(PART_MARK), parts[i].name))
            return parts[i].add(page);
    g_string_append_printf(page->out, "%s\n", line);
}

void run_reference(Call *call)
{
    g_autoptr(GString) out = g_string_new(NULL);
    Page page = {out, .is_markdown = !strcmp(call->args[0], "markdown")};
    if (page.is_markdown) {
        write_markdown(&page);
    } else {
        GError *error = NULL;
        g_autoptr(TextFile) source = text_file_read(call->args[0], MAX_PAGE_BYTES, &error);
        if (!source)
            return call_fail_with(call, error);
        g_auto(GStrv) lines = g_strsplit(source->text, "\n", -1);
        for (char **line = lines; *line; line++)
            expand_line(&page, *line);
    }
    call_show_text(call, "Reference", out->str);
}

void run_complete(Call *call)
{
    g_autoptr(GPtrArray) matches = complete_words(call->session, call->args);
    g_autoptr(GString) out = g_string_new(NULL);
    FOR_EACH(const char, match, matches)
        g_string_append_printf(out, "%s\n", match);
    call_show_text(call, "Completions", out->str);
}
