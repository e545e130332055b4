/* ibconsole-lab: an emulated InfiniBand fabric for unmodified programs. */
#include "backend/fabric/error.h"
#include "backend/files/dump/dump.h"
#include "contrib/lab/actions/action.h"
#include "contrib/lab/channel.h"
#include "contrib/lab/demo.h"
#include "contrib/lab/night.h"
#include "contrib/lab/run/preload.h"
#include "contrib/lab/run/session.h"
#include "contrib/lab/topology.h"

#include <locale.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static const char usage[] =
    "usage: ibconsole-lab run [OPTIONS] TOPOLOGY -- COMMAND...\n"
    "       ibconsole-lab demo -- COMMAND...\n"
    "       ibconsole-lab do ACTION...    (or -, for a line each from standard input)\n"
    "       ibconsole-lab print TOPOLOGY\n"
    "TOPOLOGY is a dump from ibnetdiscover, or fattree:RADIXxPODS[:SPEED].\n";

static LabOptions options;

static const GOptionEntry entries[] = {
    {"at", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options.at,
     "Attach programs there; repeat it for more adapters", "NODE"},
    {"sm-at", 0, 0, G_OPTION_ARG_FILENAME, &options.sm_at, "Run OpenSM there", "NODE"},
    {"no-sm", 0, 0, G_OPTION_ARG_NONE, &options.no_sm, "Start no subnet manager"},
    {"sm-option", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options.sm_options,
     "Add a line to opensm.conf", "LINE"},
    {"latency", 0, 0, G_OPTION_ARG_INT64, &options.latency, "The round trip of a MAD",
     "MICROSECONDS"},
    {"ethernet", 0, 0, G_OPTION_ARG_NONE, &options.ethernet, "List an Ethernet adapter first"},
    {"split", 0, 0, G_OPTION_ARG_NONE, &options.split, "Give SMPs a device of their own"},
    {"do", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options.actions, "Do this before OpenSM starts",
     "ACTION"},
    {NULL},
};

static int bad_usage(void)
{
    g_printerr("%s`ibconsole-lab --help` says more.\n", usage);
    return ERROR_INPUT;
}

static int help(void)
{
    g_autoptr(GString) text = g_string_new(usage);
    g_string_append(text, "\nOptions of run:\n");
    for (const GOptionEntry *entry = entries; entry->long_name; entry++) {
        g_autofree char *form = g_strjoin(" ", entry->long_name, entry->arg_description, NULL);
        g_string_append_printf(text, "  --%-22s %s\n", form, entry->description);
    }
    g_string_append(text, "\nActions:\n");
    action_print_help(text);
    fputs(text->str, stdout);
    return 0;
}

/* The index of "--", if a command follows it; else 0. */
static int find_separator(char **words)
{
    for (int i = 1; words[i]; i++)
        if (!strcmp(words[i], "--"))
            return words[i + 1] ? i : 0;
    return 0;
}

static int run(char **words)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    int count = find_separator(words);
    char **command = words + count + 1;
    if (!count)
        return bad_usage();

    g_option_context_set_help_enabled(context, false);
    g_option_context_add_main_entries(context, entries, NULL);
    if (!g_option_context_parse(context, &count, &words, &error))
        return session_complain(error);
    if (count != 2 || options.latency < 0 || options.latency > 3600 * SECOND)
        return bad_usage();
    options.topology = words[1];
    return session_run(&options, command);
}

static int demo(char **words)
{
    bool with_night = words[1] && !strcmp(words[1], "--night");
    char **command = words + 2 + with_night;

    if (find_separator(words) != 1 + with_night)
        return bad_usage();
    if (demo_set_up(&options, with_night)) {
        /* Run the command through `night`, whose words overwrite "--night --". */
        *--command = "night";
        *--command = "/proc/self/exe";
    }
    return session_run(&options, command);
}

static int night(char **command)
{
    night_record(command[0]);
    execvp(command[0], command);
    g_printerr("ibconsole-lab: cannot run %s\n", command[0]);
    return ERROR_INPUT;
}

static int do_action(char **words)
{
    const char *host = g_getenv(HOST_VARIABLE);
    g_autofree char *folder = host ? g_path_get_dirname(host) : NULL;
    g_autoptr(GString) packed = action_pack(words);
    int socket = folder ? channel_connect(folder) : -1, attachment;
    Message answer;
    if (socket < 0 || !channel_send(socket, MESSAGE_ACTION, packed->str, packed->len, -1, 0) ||
        !channel_receive(socket, &answer, &attachment, 0)) {
        g_printerr("ibconsole-lab: %s\n",
                   host ? "the lab has ended" : "`do` works only inside `ibconsole-lab run`");
        return ERROR_FABRIC;
    }
    close(socket);

    g_autofree char *text = g_malloc0(answer.size + 1);
    channel_unpack(&answer, attachment, text);
    if (answer.kind == MESSAGE_FAILED) {
        g_printerr("ibconsole-lab: %s: %s\n", words[0], text);
        return ERROR_INPUT;
    }
    fputs(text, stdout);
    fflush(stdout);
    return 0;
}

static int do_lines(void)
{
    g_autofree char *line = NULL;
    size_t room = 0;
    int status = 0;
    while (!status && getline(&line, &room, stdin) > 0) {
        g_autoptr(GError) error = NULL;
        g_auto(GStrv) words = NULL;
        if (g_shell_parse_argv(g_strstrip(line), NULL, &words, &error))
            status = do_action(words);
        else if (error->code != G_SHELL_ERROR_EMPTY_STRING)
            status = session_complain(error);
    }
    return status;
}

static int print(const char *name)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(IbdiagnetRun) run = NULL;
    g_autoptr(Fabric) plan = topology_load(name, &run, &error);
    if (!plan)
        return session_complain(error);
    dump_write(stdout, plan);
    return fflush(stdout) || ferror(stdout) ? ERROR_INPUT : 0;
}

int main(int argc, char **argv)
{
    const char *verb = argc > 1 ? argv[1] : "";
    setlocale(LC_CTYPE, "");
    if (!strcmp(verb, "run"))
        return run(argv + 1);
    if (!strcmp(verb, "demo"))
        return demo(argv + 1);
    if (!strcmp(verb, "do") && argc > 2)
        return argc == 3 && !strcmp(argv[2], "-") ? do_lines() : do_action(argv + 2);
    if (!strcmp(verb, "print") && argc == 3)
        return print(argv[2]);
    if (!strcmp(verb, "night") && argc > 2 && g_getenv(HOST_VARIABLE))
        return night(argv + 2);
    if (!strcmp(verb, "probe"))
        return preload_probe();
    if (!strcmp(verb, "--help") || !strcmp(verb, "-h"))
        return help();
    if (!strcmp(verb, "--version") || !strcmp(verb, "-V"))
        return puts("ibconsole-lab " IBCONSOLE_VERSION) < 0;
    return bad_usage();
}
