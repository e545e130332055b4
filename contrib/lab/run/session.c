#include "contrib/lab/run/session.h"

#include "backend/fabric/error.h"
#include "contrib/lab/leftovers.h"
#include "contrib/lab/programs/opensm.h"
#include "contrib/lab/run/start.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define NOT_EXECUTABLE 126
#define NOT_FOUND 127

/* What the keeper gets when its parent dies, and how long the command then has to end. */
#define ORPHANED SIGUSR2
#define GRACE (2 * SECOND)

static sigset_t handled, original_mask;
static pid_t front, command_pid;
static int starter; /* a byte on it starts the command */
static int exit_status;
static bool interrupted; /* known to the front only */

int session_complain(const GError *error)
{
    g_printerr("ibconsole-lab: %s\n", error->message);
    if (error->domain == G_OPTION_ERROR || error->domain == G_SHELL_ERROR)
        return ERROR_INPUT;
    return error->domain == IBCONSOLE_ERROR ? error->code : ERROR_FABRIC;
}

static int shell_status(int wait_status)
{
    return WIFSIGNALED(wait_status) ? 128 + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}

static void become_command(char **command, int waiting)
{
    char go;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    sigprocmask(SIG_SETMASK, &original_mask, NULL);
    if (read(waiting, &go, 1) != 1)
        _exit(ERROR_FABRIC);
    execvpe(command[0], command, lab_environment(NULL));
    int error = errno;
    g_printerr("ibconsole-lab: cannot run %s: %s\n", command[0], g_strerror(error));
    _exit(error == ENOENT ? NOT_FOUND : NOT_EXECUTABLE);
}

/* Forked early, so that it stays in the terminal's process group when the keeper leaves that. */
static bool fork_command(char **command)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) || (command_pid = fork()) < 0)
        return false;
    close(ends[command_pid ? 0 : 1]);
    if (!command_pid)
        become_command(command, ends[0]);
    starter = ends[1];
    return true;
}

static void start_command(const char *failure, void *unused)
{
    if (!failure) {
        send(starter, "", 1, MSG_NOSIGNAL);
    } else if (command_pid) {
        g_printerr("ibconsole-lab: %s\n", failure);
        exit_status = ERROR_FABRIC;
        loop_quit();
    }
}

static void reap(void)
{
    int status;
    for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG | WUNTRACED)) > 0;) {
        if (pid != command_pid)
            continue;
        if (WIFSTOPPED(status)) {
            /* The user's shell watches only the front. */
            if (WSTOPSIG(status) == SIGTSTP && getppid() == front)
                kill(front, SIGTSTP);
            continue;
        }
        exit_status = shell_status(status);
        command_pid = 0;
        loop_quit();
    }
}

static void end_grace(void *unused)
{
    loop_quit();
}

static void take_signal(void *data)
{
    static Timer grace;
    struct signalfd_siginfo signal;
    if (read(GPOINTER_TO_INT(data), &signal, sizeof signal) != sizeof signal)
        return;
    if (signal.ssi_signo == SIGCHLD)
        reap();
    else if (command_pid)
        kill(command_pid, signal.ssi_signo == ORPHANED ? SIGTERM : (int)signal.ssi_signo);
    if (signal.ssi_signo == ORPHANED)
        timer_start(&grace, GRACE, end_grace, NULL);
}

static int keep(char **command)
{
    g_autoptr(GError) error = NULL;
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    prctl(PR_SET_PDEATHSIG, ORPHANED);
    if (getppid() != front || !fork_command(command))
        return ERROR_FABRIC;

    /* What kills the front by its group or its name must spare the keeper. */
    setsid();
    prctl(PR_SET_NAME, "lab-keeper");
    signal(SIGPIPE, SIG_IGN);
    int signals = signalfd(-1, &handled, SFD_CLOEXEC);
    watch_new(signals, take_signal, GINT_TO_POINTER(signals));

    if (!start_fabric(start_command, &error))
        return session_complain(error);
    loop_run();
    command_pid = 0;
    opensm_stop(NULL);
    return exit_status;
}

static int wait_for_keeper(pid_t keeper)
{
    int status;
    while (waitpid(keeper, &status, WNOHANG) == 0) {
        siginfo_t signal;
        if (sigwaitinfo(&handled, &signal) < 0 || signal.si_signo == SIGCHLD)
            continue;
        interrupted |= signal.si_signo == SIGINT;
        /* What comes from the terminal has reached the command too, unless it is a hang-up. */
        if (signal.si_code != SI_KERNEL || signal.si_signo == SIGHUP)
            kill(keeper, signal.si_signo);
    }
    return shell_status(status);
}

/* The dynamic loader would drop the preloaded library, and the program find the real adapters. */
static bool check_command(const char *name, GError **error)
{
    g_autofree char *path = g_find_program_in_path(name);
    struct stat status;
    if (!path || stat(path, &status) || !(status.st_mode & (S_ISUID | S_ISGID)))
        return true;
    return error_set(error, ERROR_INPUT,
                     "%s is a set-ID program, and would leave the lab for the real fabric", path);
}

static void block_signals(void)
{
    static const int signals[] = {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, ORPHANED};
    sigemptyset(&handled);
    for (unsigned i = 0; i < G_N_ELEMENTS(signals); i++)
        sigaddset(&handled, signals[i]);
    signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &handled, &original_mask);
}

/* Only that tells a calling script to stop too. */
static void die_of_interrupt(void)
{
    sigset_t interrupt;
    sigemptyset(&interrupt);
    sigaddset(&interrupt, SIGINT);
    raise(SIGINT);
    sigprocmask(SIG_UNBLOCK, &interrupt, NULL);
}

int session_run(const LabOptions *options, char **command)
{
    g_autoptr(GError) error = NULL;
    int status = ERROR_FABRIC;
    block_signals();
    front = getpid();
    prctl(PR_SET_CHILD_SUBREAPER, 1);

    if (check_command(command[0], &error) && start_folder(options, &error)) {
        pid_t keeper = fork();
        if (keeper < 0)
            g_printerr("ibconsole-lab: cannot start: %s\n", g_strerror(errno));
        else
            status = keeper ? wait_for_keeper(keeper) : keep(command);
    } else {
        status = session_complain(error);
    }

    leftovers_end_children();
    if (lab.folder)
        leftovers_remove_folder(lab.folder);
    if (status == 128 + SIGINT && interrupted)
        die_of_interrupt();
    return status;
}
