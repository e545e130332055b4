#include "backend/netdisc/netdisc.h"

#include "backend/fabric/error.h"
#include "backend/fabric/names.h"
#include "backend/files/dump/dump.h"
#include "backend/netdisc/child.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define DISCOVERY_SECONDS 900
#define CACHE_SECONDS 10
#define CACHE_SECONDS_PER_MIB 10 /* libibnetdisc's time grows quadratically */
#define POLL_MS 2

/* The child's standard streams are memory files, which never fill up as pipes would. */
struct Netdisc {
    int streams[3];
    pid_t pid; /* 0 once it has ended */
    int status;
    int64_t deadline;
    bool overran, from_cache, asks_fdr10;
    GMappedFile *output;
    Decoder *decoder;
};

static int spawn_child(Netdisc *netdisc, int cache_fd)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int stream = 0; stream < 3; stream++)
        posix_spawn_file_actions_adddup2(&actions, netdisc->streams[stream], stream);
    if (cache_fd >= 0)
        posix_spawn_file_actions_adddup2(&actions, cache_fd, NETDISC_CACHE_FD);

    /* In a process group of its own, the terminal's signals pass it by. */
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);

    /* On ibsim a program must pose as an SM to get Reports, and a port takes only one such. */
    g_auto(GStrv) environment = g_environ_unsetenv(g_get_environ(), "SIM_SET_ISSM");
    char *argv[] = {"ibconsole", NETDISC_CHILD_ARGUMENT, NULL};
    int failure =
        posix_spawn(&netdisc->pid, "/proc/self/exe", &actions, &attributes, argv, environment);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return failure;
}

static Netdisc *start(const NetdiscOrder *order, int cache_fd, int64_t seconds, GError **error)
{
    g_autoptr(Netdisc) netdisc = g_new0(Netdisc, 1);
    netdisc->deadline = g_get_monotonic_time() + seconds * G_USEC_PER_SEC;
    netdisc->from_cache = order->from_cache;
    netdisc->asks_fdr10 = order->vendor_port_info;
    int failure = 0;
    for (int stream = 0; stream < 3; stream++)
        if ((netdisc->streams[stream] = memfd_create("libibnetdisc", MFD_CLOEXEC)) < 0)
            failure = errno;
    if (!failure && pwrite(netdisc->streams[STDIN_FILENO], order, sizeof *order, 0) < 0)
        failure = errno;
    if (!failure && !(failure = spawn_child(netdisc, cache_fd)))
        return g_steal_pointer(&netdisc);
    error_set(error, ERROR_FABRIC, "cannot start a process for libibnetdisc: %s",
              g_strerror(failure));
    return NULL;
}

static void end_child(Netdisc *netdisc)
{
    kill(netdisc->pid, SIGKILL);
    TEMP_FAILURE_RETRY(waitpid(netdisc->pid, &netdisc->status, 0));
    netdisc->pid = 0;
}

/* A child that overruns its time is ended. */
static bool child_has_ended(Netdisc *netdisc)
{
    if (netdisc->pid && waitpid(netdisc->pid, &netdisc->status, WNOHANG))
        netdisc->pid = 0;
    if (netdisc->pid && g_get_monotonic_time() > netdisc->deadline) {
        end_child(netdisc);
        netdisc->overran = true;
    }
    return !netdisc->pid;
}

void netdisc_free(Netdisc *netdisc)
{
    if (netdisc->pid)
        end_child(netdisc);
    for (int stream = 0; stream < 3; stream++)
        if (netdisc->streams[stream] >= 0)
            close(netdisc->streams[stream]);
    g_clear_pointer(&netdisc->decoder, decoder_free);
    g_clear_pointer(&netdisc->output, g_mapped_file_unref);
    g_free(netdisc);
}

/* The first complaint is the cause. */
static bool explain_failure(const Netdisc *netdisc, GError **error)
{
    if (netdisc->overran)
        return error_set(error, ERROR_FABRIC, "libibnetdisc did not finish in time");
    if (WIFSIGNALED(netdisc->status))
        return error_set(error, ERROR_FABRIC, "libibnetdisc crashed: %s",
                         g_strsignal(WTERMSIG(netdisc->status)));
    char said[200] = "";
    if (pread(netdisc->streams[STDERR_FILENO], said, sizeof said - 1, 0) <= 0)
        return error_set(error, ERROR_FABRIC, "libibnetdisc failed");
    g_autofree char *complaint = text_from_untrusted(said, strcspn(said, "\n"));
    return error_set(error, ERROR_FABRIC, "libibnetdisc failed: %s", complaint);
}

static bool open_output(Netdisc *netdisc, GError **error)
{
    if (!netdisc->status)
        netdisc->output = g_mapped_file_new_from_fd(netdisc->streams[STDOUT_FILENO], false, NULL);
    if (!netdisc->output || !g_mapped_file_get_length(netdisc->output))
        return explain_failure(netdisc, error);
    netdisc->decoder = decoder_new(g_mapped_file_get_contents(netdisc->output),
                                   g_mapped_file_get_length(netdisc->output), netdisc->asks_fdr10,
                                   netdisc->from_cache ? 0 : unix_now());
    return true;
}

int netdisc_advance(Netdisc *netdisc, Fabric *fabric, GError **error)
{
    if (!child_has_ended(netdisc))
        return POLL_MS;
    if (!netdisc->decoder && !open_output(netdisc, error))
        return NETDISC_DONE;
    if (decoder_advance(netdisc->decoder, fabric))
        return decoder_is_done(netdisc->decoder) ? NETDISC_DONE : 0;
    error_set(error, ERROR_FABRIC, "libibnetdisc gave nodes or links that contradict each other");
    return NETDISC_DONE;
}

Netdisc *netdisc_discover(const char *adapter, int port, uint64_t m_key, const Settings *settings,
                          GError **error)
{
    NetdiscOrder order = {
        .port = port,
        .timeout_ms = settings->timeout_ms,
        .window = settings->window,
        .vendor_port_info = settings->vendor_port_info,
        .m_key = m_key,
    };
    g_strlcpy(order.adapter, adapter, sizeof order.adapter);
    return start(&order, -1, DISCOVERY_SECONDS, error);
}

static void load_cache(int fd, Fabric *fabric, GError **error)
{
    struct stat status;
    if (fstat(fd, &status) || (size_t)status.st_size > DUMP_MAX_BYTES) {
        error_set(error, ERROR_INPUT, "larger than any subnet's");
        return;
    }
    int64_t seconds = CACHE_SECONDS + CACHE_SECONDS_PER_MIB * (status.st_size >> 20);
    g_autoptr(Netdisc) netdisc = start(&(NetdiscOrder){.from_cache = true}, fd, seconds, error);
    for (int ms; netdisc && (ms = netdisc_advance(netdisc, fabric, error)) != NETDISC_DONE;)
        g_usleep(ms * G_TIME_SPAN_MILLISECOND);
}

Fabric *netdisc_load_cache(const char *path, GHashTable *name_map, GError **error)
{
    int fd = open(path, O_RDONLY);
    if (fd < 0) {
        error_set(error, ERROR_INPUT, "%s: %s", path, g_strerror(errno));
        return NULL;
    }
    g_autoptr(Fabric) fabric = fabric_new(name_map);
    g_autoptr(GError) failure = NULL;
    load_cache(fd, fabric, &failure);
    close(fd);
    if (!failure)
        return g_steal_pointer(&fabric);
    error_set(error, ERROR_INPUT,
              "%s: damaged, or not a cache from ibnetdiscover --cache (%s); text dumps are for "
              "--load",
              path, failure->message);
    return NULL;
}
