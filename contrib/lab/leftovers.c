#include "contrib/lab/leftovers.h"

#include <ftw.h>
#include <glib.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    remove(path);
    return 0;
}

void leftovers_remove_folder(const char *path)
{
    nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

static pid_t parent_of(const char *pid)
{
    g_autofree char *path = g_build_filename("/proc", pid, "stat", NULL);
    g_autofree char *text = NULL;
    if (!g_ascii_isdigit(*pid) || !g_file_get_contents(path, &text, NULL, NULL))
        return 0;
    /* "PID (NAME) STATE PARENT", where the name may hold anything. */
    const char *name_end = strrchr(text, ')');
    return name_end ? (pid_t)strtol(name_end + strlen(") S"), NULL, 10) : 0;
}

static unsigned kill_children(void)
{
    unsigned killed = 0;
    g_autoptr(GDir) processes = g_dir_open("/proc", 0, NULL);
    for (const char *pid; processes && (pid = g_dir_read_name(processes));)
        if (parent_of(pid) == getpid())
            killed += kill((pid_t)strtol(pid, NULL, 10), SIGKILL) == 0;
    return killed;
}

void leftovers_end_children(void)
{
    while (waitpid(-1, NULL, WNOHANG) >= 0) {
        unsigned killed = kill_children();
        if (!killed)
            return;
        while (killed--)
            wait(NULL);
    }
}
