/* The completers that many commands share: files, nodes, ports, columns and filters. */
#include "backend/commands/command.h"
#include "backend/tables/events.h"
#include "backend/tables/ports.h"
#include "backend/text/text.h"

void complete_files(Completion *completion)
{
    const char *word = completion->word, *slash = strrchr(word, '/');
    g_autofree char *folder = g_strndup(word, slash ? slash + 1 - word : 0);
    g_autofree char *real_folder = text_expand_home(*folder ? folder : "./");
    g_autoptr(GDir) dir = g_dir_open(real_folder, 0, NULL);
    const char *typed = word + strlen(folder);

    for (const char *name; dir && (name = g_dir_read_name(dir));) {
        if (!g_str_has_prefix(name, typed) || (*name == '.' && !*typed))
            continue;

        g_autofree char *path = g_strconcat(real_folder, name, NULL);
        g_autofree char *match =
            g_strconcat(folder, name, g_file_test(path, G_FILE_TEST_IS_DIR) ? "/" : "", NULL);
        completion_offer(completion, match);
    }
}

/* A host or chassis comes first; its members once its name is typed out. */
void complete_nodes(Completion *completion)
{
    Session *session = completion->session;
    const char *offered = NULL;

    if (!session->subnet->fabric)
        return;

    g_autoptr(GPtrArray) nodes = nodes_by_name(session->subnet);
    FOR_EACH_NODE(session->subnet->fabric, node)
        if (node->facts.presence == NODE_GONE)
            g_ptr_array_add(nodes, node);
    FOR_EACH(const Node, node, nodes) {
        const char *system_name = node->system_name;

        if (system_name && g_strcmp0(system_name, offered))
            completion_offer(completion, system_name);
        offered = system_name;
        if (!system_name ||
            !g_ascii_strncasecmp(completion->word, system_name, strlen(system_name)))
            completion_offer(completion, node_indexed_label(session->subnet, node));
    }
}

/* What follows the last of `separators` is completed by itself. */
static void complete_last_part(Completion *completion, const char *separators, Completer *complete)
{
    size_t skipped = strlen(completion->word);

    while (skipped && !strchr(separators, completion->word[skipped - 1]))
        skipped--;
    complete_after(completion, skipped, complete);
}

static void complete_port(Completion *completion)
{
    const Fabric *fabric = completion->session->subnet->fabric;
    g_autoptr(Found) found = fabric ? find(fabric, completion->args[0], NULL, NULL) : NULL;

    for (unsigned i = 0; found && i < found->ports->len; i++) {
        char number[4];

        g_snprintf(number, sizeof number, "%u", ((Port *)found->ports->pdata[i])->number);
        completion_offer(completion, number);
    }
}

void complete_node_and_ports(Completion *completion)
{
    if (completion->arg_count == 0)
        complete_nodes(completion);
    else if (completion->arg_count == 1)
        complete_last_part(completion, ",-", complete_port);
}

static const Table *table_of(const Completion *completion)
{
    return completion->table ? completion->table : &ports_table;
}

static void offer_columns(Completion *completion, const char *suffix)
{
    g_autoptr(GPtrArray) columns = table_columns(table_of(completion));

    FOR_EACH(const Column, column, columns) {
        g_autofree char *word = g_strconcat(column->name, suffix, NULL);

        completion_offer(completion, word);
    }
}

static void complete_column(Completion *completion)
{
    offer_columns(completion, "");
}

void complete_columns(Completion *completion)
{
    complete_last_part(completion, ",+-", complete_column);
}

/* The one argument is the column's name. */
static void complete_value(Completion *completion)
{
    const Column *column = table_column(table_of(completion), completion->args[0], NULL);

    if (column && column->type == COLUMN_NAME)
        complete_nodes(completion);
    if (column && completion->table == &events_table && g_str_equal(column->name, "kind"))
        for (const GList *link = completion->session->subnet->events->lines.head; link;
             link = link->next)
            completion_offer(completion, ((const LogLine *)link->data)->event->kind_name);
    for (unsigned n = 0; column && n < MAX_CHOICES; n++)
        if (column_choice(column, n))
            completion_offer(completion, column_choice(column, n));
}

static void complete_term(Completion *completion)
{
    const char *word = completion->word;
    g_autofree char *column = g_strndup(word, strcspn(word, "!=<>"));

    if (*word == '@') {
        complete_after(completion, 1, complete_files);
    } else if (word[strlen(column)]) {
        completion->args = (char *[]){column, NULL};
        complete_last_part(completion, "=<>,", complete_value);
    } else {
        offer_columns(completion, "=");
        complete_last_part(completion, ",", complete_nodes);
    }
}

void complete_filter(Completion *completion)
{
    complete_after(completion, *completion->word == '!', complete_term);
}
