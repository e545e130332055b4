#include "backend/commands/metrics_file.h"

#include "backend/commands/background.h"
#include "backend/files/output_file.h"
#include "backend/subnet/health.h"
#include "backend/tables/export/export.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#define CHECK_MS 500
/* It is written when the problems have been found anew, and for the counters at this interval. */
#define USUAL_INTERVAL (15 * G_TIME_SPAN_SECOND)
/* But it rests in between, so that writing takes no more than one part in this of a core. What a
 * small fabric takes is not counted, and alerts must not come later than the longest rest. */
#define REST_FACTOR 250
#define FREE_CPU_SECONDS 0.05
#define SHORTEST_REST (2 * G_TIME_SPAN_SECOND)
#define LONGEST_REST (2 * G_TIME_SPAN_MINUTE)

typedef struct {
    char *path;

    unsigned timer;
    int lock;
    Background *writing;
    uint64_t revisions;
    int64_t rest_until, due; /* monotonic */
    bool has_failed, has_said_so;
} MetricsFile;

static const StateType metrics_state = {sizeof(MetricsFile)};

/* All fabrics share one file. */
static MetricsFile *metrics_file(Session *session)
{
    return session_state(session->first, &metrics_state);
}

static GPtrArray *watched_subnets(Session *session)
{
    GPtrArray *subnets = g_ptr_array_new();

    for (Session *each = session->first; each; each = each->next)
        g_ptr_array_add(subnets, each->present);
    return subnets;
}

static void write_metrics(FILE *out, const void *data)
{
    const GPtrArray *subnets = data;

    export_prometheus(out, (Subnet **)subnets->pdata, subnets->len,
                      &(MetricsChoice){.is_lean = true});
}

static int write_file(void *session)
{
    g_autoptr(GPtrArray) subnets = watched_subnets(session);
    g_autoptr(GError) error = NULL;

    if (output_file_write(metrics_file(session)->path, write_metrics, subnets, &error))
        return 0;
    if (!metrics_file(session)->has_failed)
        session_say(session, SEVERITY_ERROR, "metrics-file: %s", error->message);
    return ERROR_INPUT;
}

static void on_written(void *session, int status, double cpu_seconds)
{
    MetricsFile *file = metrics_file(session);
    int64_t now = g_get_monotonic_time(),
            rest = (int64_t)((cpu_seconds - FREE_CPU_SECONDS) * REST_FACTOR * G_USEC_PER_SEC);

    if (file->has_failed && !status)
        session_say(session, SEVERITY_INFO, "metrics-file: %s is being written again", file->path);
    file->writing = NULL;
    file->has_failed = status;
    file->rest_until = now + CLAMP(rest, SHORTEST_REST, LONGEST_REST);
    file->due = now + USUAL_INTERVAL;
}

/* A watcher that somebody starts by hand reads the same config as the service, so the first to
 * take the lock writes until it ends. If there can be no lock, writing will tell why. */
static bool another_watcher_writes(Session *session, MetricsFile *file)
{
    g_autofree char *path = g_strconcat(file->path, ".lock", NULL);

    if (file->lock < 0)
        file->lock = open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
    if (file->lock < 0 || !flock(file->lock, LOCK_EX | LOCK_NB) || errno != EWOULDBLOCK)
        return false;
    if (!file->has_said_so)
        session_say(session, SEVERITY_INFO, "metrics-file: another watcher writes %s", file->path);
    return file->has_said_so = true;
}

static gboolean write_if_due(void *session)
{
    MetricsFile *file = metrics_file(session);
    g_autoptr(GPtrArray) subnets = watched_subnets(session);
    int64_t now = g_get_monotonic_time();
    uint64_t revisions = 0;

    FOR_EACH(Subnet, subnet, subnets)
        revisions += health_revision(subnet);
    /* Until some fabric is known, the last watcher's file is the better one. */
    if (!revisions || file->writing || now < file->rest_until ||
        (revisions == file->revisions && now < file->due) || another_watcher_writes(session, file))
        return G_SOURCE_CONTINUE;
    file->revisions = revisions;
    file->writing = background_start(session, write_file, on_written, session);
    return G_SOURCE_CONTINUE;
}

void metrics_file_start(Session *session)
{
    MetricsFile *file = metrics_file(session);

    if (!file->path || file->timer || !session->settings.is_watcher)
        return;
    file->lock = -1;
    file->timer = g_timeout_add(CHECK_MS, write_if_due, session->first);
}

void metrics_file_stop(Session *session)
{
    MetricsFile *file = metrics_file(session);

    if (!file->timer)
        return;
    g_clear_handle_id(&file->timer, g_source_remove);
    g_clear_pointer(&file->writing, background_finish);
    if (file->lock >= 0)
        close(file->lock);
}

const Variable metrics_variables[] = {
    {"metrics-file", "A file in which `events --follow` keeps the lean metrics for Prometheus",
     VARIABLE_TEXT, &metrics_state, offsetof(MetricsFile, path), .fixed_once_open = true},
    {0},
};
