#include "contrib/lab/programs/opensm.h"

#include "backend/fabric/error.h"
#include "backend/fabric/names.h"
#include "contrib/lab/kernel/umad.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* Locally administered, so that no real port has it: should the preloaded library ever fail,
 * OpenSM finds nothing to bind to. It goes by the port's true GUID once it has read NodeInfo. */
#define MADE_UP_GUID 0x021ab00000000000

typedef struct {
    Outcome *done;
    void *data;
} Waiter;

typedef struct {
    LabPort *port;
    Host *host;
    GPid pid;
    bool standing_by;
    Watch *output;
    GString *unread;
    char *last_error;
    GQueue waiters;
    Timer patience;
} Manager;

static GQueue managers;
static LabPort *home;

static char *unpack_folder(void)
{
    return g_build_filename(g_get_user_data_dir(), "ibconsole", "opensm", NULL);
}

char *opensm_find(GError **error)
{
    const char *chosen = g_getenv("IBCONSOLE_OPENSM");
    if (chosen && *chosen) {
        char *path = g_find_program_in_path(chosen);
        if (!path)
            error_set(error, ERROR_INPUT, "IBCONSOLE_OPENSM names %s, which is not a program",
                      chosen);
        return path;
    }

    g_autofree char *folder = unpack_folder();
    g_autofree char *unpacked = g_build_filename(folder, "usr/sbin/opensm", NULL);
    const char *places[] = {unpacked, "opensm", "/usr/sbin/opensm"};
    for (unsigned i = 0; i < G_N_ELEMENTS(places); i++) {
        char *path = g_find_program_in_path(places[i]);
        if (path)
            return path;
    }
    g_autofree char *quoted = g_shell_quote(folder);
    error_set(error, ERROR_FABRIC,
              "OpenSM was not found. Do not install its package, which starts a subnet manager\n"
              "on every real port. Unpack it instead; on Debian or Ubuntu:\n"
              "    sudo apt-get install libopensm9 libosmvendor5 libosmcomp5 libwrap0\n"
              "    apt-get download opensm\n"
              "    mkdir -p %s\n"
              "    dpkg -x opensm_*.deb %s",
              quoted, quoted);
    return NULL;
}

static void answer_waiters(Manager *manager, const char *failure)
{
    timer_stop(&manager->patience);
    for (unsigned count = manager->waiters.length; count--;) {
        g_autofree Waiter *waiter = g_queue_pop_head(&manager->waiters);
        waiter->done(failure, waiter->data);
    }
}

static void give_up(Manager *manager, const char *what)
{
    g_autofree char *failure = g_strjoin(": ", what, manager->last_error, NULL);
    answer_waiters(manager, failure);
}

static void time_out(void *manager)
{
    give_up(manager, "OpenSM does not get the subnet up");
}

static void add_waiter(Manager *manager, Outcome *done, void *data)
{
    Waiter *waiter = g_new(Waiter, 1);
    *waiter = (Waiter){done, data};
    g_queue_push_tail(&manager->waiters, waiter);
    timer_start(&manager->patience, 30 * SECOND + 50 * MILLISECOND * hardware_nodes()->len,
                time_out, manager);
}

static void forget(Manager *manager)
{
    g_queue_remove(&managers, manager);
    kernel_close_all(manager->host);
    host_set_removed(manager->host, true);
    give_up(manager, "OpenSM has ended");
    watch_close(manager->output);
    g_string_free(manager->unread, true);
    g_free(manager->last_error);
    g_free(manager);
}

static void take_line(Manager *manager, const char *line)
{
    if (strcasestr(line, "ERR ") || strcasestr(line, "error")) {
        g_free(manager->last_error);
        manager->last_error = g_strdup(line);
    }
    if (strstr(line, "Entering "))
        manager->standing_by = strstr(line, "STANDBY");
    if (strstr(line, "SUBNET UP") || strstr(line, "Entering STANDBY"))
        answer_waiters(manager, NULL);
}

static void append_to_log(const char *text, size_t size)
{
    g_autofree char *path = g_build_filename(lab.folder, "opensm/log", NULL);
    FILE *log = fopen(path, "ae");
    if (log) {
        fwrite(text, 1, size, log);
        fclose(log);
    }
}

static void read_output(void *data)
{
    Manager *manager = data;
    char text[16384];
    ssize_t size = read(manager->output->fd, text, sizeof text);
    if (size <= 0) {
        forget(manager);
        return;
    }
    append_to_log(text, size);

    GString *unread = g_string_append_len(manager->unread, text, size);
    char *line = unread->str;
    for (char *end; (end = strchr(line, '\n')); line = end + 1) {
        *end = '\0';
        take_line(manager, line);
    }
    g_string_erase(unread, 0, line - unread->str);
}

/* Names every file that OpenSM would otherwise take from /etc or leave in /var. */
static bool write_configuration(const char *path, char **options, GError **error)
{
    g_autoptr(GString) text = g_string_new("log_file stdout\n"
                                           "force_log_flush TRUE\n"
                                           "fsync_high_avail_files FALSE\n"
                                           "exit_on_fatal FALSE\n"
                                           "sminfo_polling_timeout 500\n"
                                           "polling_retry_number 2\n"
                                           "partition_config_file partitions.conf\n"
                                           "qos_policy_file qos-policy.conf\n"
                                           "prefix_routes_file prefix-routes.conf\n"
                                           "per_module_logging_file logging.conf\n"
                                           "dump_files_dir .\n");
    char **lists[] = {lab.options->sm_options, options};
    for (unsigned i = 0; i < G_N_ELEMENTS(lists); i++)
        for (char **line = lists[i]; line && *line; line++)
            g_string_append_printf(text, "%s\n", *line);
    return g_file_set_contents(path, text->str, -1, error);
}

static void set_up_child(void *unused)
{
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(STDOUT_FILENO, STDERR_FILENO);
}

static bool spawn(const Host *host, char **options, GPid *pid, int *output, GError **error)
{
    g_autofree char *found = opensm_find(error);
    g_autofree char *program = found ? realpath(found, NULL) : NULL;
    g_autofree char *folder = g_build_filename(lab.folder, "opensm", NULL);
    g_autofree char *configuration = g_build_filename(host->folder, "opensm.conf", NULL);
    g_autofree char *guid = g_strdup_printf(GUID_FORMAT, host->kind.sm_guid);
    g_auto(GStrv) environment = lab_environment(host);
    char *arguments[] = {program, "--config", configuration, "--guid", guid, NULL};
    return found && write_configuration(configuration, options, error) &&
           g_spawn_async_with_pipes(folder, arguments, environment, G_SPAWN_DO_NOT_REAP_CHILD,
                                    set_up_child, NULL, pid, NULL, output, NULL, error);
}

bool opensm_start(LabPort *port, char **options, Outcome *ready, void *data, GError **error)
{
    for (GList *link = managers.head; link; link = link->next)
        if (((Manager *)link->data)->port == port)
            return error_set(error, ERROR_INPUT, "a subnet manager runs there already");

    HostKind kind = {.sm_guid = MADE_UP_GUID | g_random_int()};
    Host *host = lab_add_host((LabPort *[]){port, NULL}, kind);
    GPid pid;
    int output;
    if (!spawn(host, options, &pid, &output, error))
        return false;

    Manager *manager = g_new(Manager, 1);
    *manager = (Manager){port, host, pid, .unread = g_string_new(NULL)};
    manager->output = watch_new(output, read_output, manager);
    g_queue_push_tail(&managers, manager);
    add_waiter(manager, ready, data);
    return true;
}

/* A process that has been reaped may have left its number to another. */
static bool is_alive(const Manager *manager)
{
    return waitpid(manager->pid, NULL, WNOHANG) == 0;
}

unsigned opensm_stop(const LabNode *node)
{
    unsigned count = 0;
    for (GList *link = managers.head, *next; link; link = next) {
        Manager *manager = link->data;
        next = link->next;
        if (node && manager->port->node != node)
            continue;
        if (is_alive(manager)) {
            kill(manager->pid, SIGKILL);
            waitpid(manager->pid, NULL, 0);
        }
        forget(manager);
        count++;
    }
    return count;
}

bool opensm_sweep(Outcome *done, void *data, GError **error)
{
    for (GList *link = managers.head; link; link = link->next) {
        Manager *manager = link->data;
        if (!manager->standing_by && is_alive(manager)) {
            kill(manager->pid, SIGHUP);
            add_waiter(manager, done, data);
            return true;
        }
    }
    return error_set(error, ERROR_INPUT, "no subnet manager is master");
}

LabPort *opensm_home(void)
{
    return home;
}

void opensm_set_home(LabPort *port)
{
    home = port;
}
