#include "contrib/lab/programs/lab.h"

#include "contrib/lab/channel.h"

Lab lab;

static char *host_folder(unsigned number)
{
    return g_strdup_printf("%s/host%u", lab.folder, number);
}

Host *lab_add_host(LabPort *const *ports, HostKind kind)
{
    static unsigned count;
    g_autofree char *folder = host_folder(count++);
    return host_new(folder, ports, kind);
}

static char **prepend(char **environment, const char *name, const char *value)
{
    const char *old = g_environ_getenv(environment, name);
    g_autofree char *joined = g_strjoin(":", value, old && *old ? old : NULL, NULL);
    return g_environ_setenv(environment, name, joined, true);
}

char **lab_environment(const Host *host)
{
    g_autofree char *folder = host ? g_strdup(host->folder) : host_folder(0);
    g_autofree char *state = g_build_filename(lab.folder, "state", NULL);
    g_autofree char *opensm = g_build_filename(lab.folder, "opensm", NULL);
    const char *own_state = g_getenv("IBCONSOLE_STATE_DIR");

    char **environment = prepend(g_get_environ(), "LD_PRELOAD", lab.preload);
    /* AddressSanitizer would insist on being the first library. */
    environment = prepend(environment, "ASAN_OPTIONS", "verify_asan_link_order=0");
    environment = g_environ_setenv(environment, HOST_VARIABLE, folder, true);
    environment =
        g_environ_setenv(environment, "IBCONSOLE_STATE_DIR", state, !own_state || !*own_state);
    environment = g_environ_setenv(environment, "OSM_CACHE_DIR", opensm, true);
    return g_environ_setenv(environment, "OSM_TMP_DIR", opensm, true);
}
