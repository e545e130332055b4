#include "contrib/lab/run/preload.h"

#include "backend/fabric/error.h"
#include "contrib/lab/programs/lab.h"

#include <infiniband/umad.h>
#include <string.h>
#include <unistd.h>

#define OWN_PROGRAM "/proc/self/exe"
#define PROBE_ADAPTER "lab-probe"

char *preload_find(void)
{
    /* Beside the program in the build tree, else where it is installed. */
    g_autofree char *program = g_file_read_link(OWN_PROGRAM, NULL);
    g_autofree char *folder = g_path_get_dirname(program ?: OWN_PROGRAM);
    g_autofree char *beside = g_build_filename(folder, PRELOAD_NAME, NULL);
    const char *path = access(beside, F_OK) ? PRELOAD_FOLDER "/" PRELOAD_NAME : beside;

    /* LD_PRELOAD has no way to quote its separators. */
    g_autofree char *link = g_build_filename(lab.folder, PRELOAD_NAME, NULL);
    return g_strdup(strpbrk(path, " :") && symlink(path, link) == 0 ? link : path);
}

int preload_probe(void)
{
    char names[2][UMAD_CA_NAME_LEN];
    return umad_get_cas_names(names, G_N_ELEMENTS(names)) != 1 ||
           strcmp(names[0], PROBE_ADAPTER) != 0;
}

bool preload_prove(GError **error)
{
    g_autofree char *folder = g_build_filename(lab.folder, "probe", NULL);
    g_autofree char *adapter = g_build_filename(folder, SYS_INFINIBAND, PROBE_ADAPTER, NULL);
    g_autofree char *type = g_build_filename(adapter, SYS_NODE_TYPE, NULL);
    g_auto(GStrv) environment = lab_environment(&(Host){folder});
    char *arguments[] = {OWN_PROGRAM, "probe", NULL};
    int status;

    g_mkdir_with_parents(adapter, 0700);
    if (!g_file_set_contents(type, "1: CA\n", -1, error) ||
        !g_spawn_sync(NULL, arguments, environment, G_SPAWN_DEFAULT, NULL, NULL, NULL, NULL,
                      &status, error))
        return false;
    if (status)
        error_set(error, ERROR_FABRIC, "preloading %s does not work, so nothing was started",
                  lab.preload);
    return !status;
}
