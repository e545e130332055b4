#include "backend/subnet/health.h"

#include "backend/fabric/problems/physical.h"
#include "backend/fabric/replaced.h"
#include "backend/files/expected_file.h"
#include "backend/files/thresholds_file.h"
#include "backend/jobs/counters.h"
#include "backend/jobs/dismiss.h"
#include "backend/jobs/flaps.h"
#include "backend/jobs/limits.h"
#include "backend/store/acks_file.h"
#include "backend/subnet/require.h"

/* Some problems come and go with time or totals alone, and colleagues acknowledge others. */
#define REVIEW_SECONDS 10
/* Finding problems may take at most 1/FACTOR of our time: while the fabric keeps changing, and
 * while it does not. */
#define REST_FACTOR 30
#define IDLE_REST_FACTOR 500
#define SHORTEST_REST (50 * G_TIME_SPAN_MILLISECOND)

typedef struct Health {
    Thresholds thresholds;
    bool has_thresholds;
    Expected *expected;
    Limits *limits;
    Acks *acks;
    bool has_warned_of_acks;

    Problems *problems;
    uint64_t revision, fabric_revision;
    int64_t rest_until, idle_until;
    unsigned watcher, review_timer;
} Health;

Health *health_new(void)
{
    return g_new0(Health, 1);
}

void health_free(Health *health)
{
    g_clear_handle_id(&health->watcher, g_source_remove);
    g_clear_handle_id(&health->review_timer, g_source_remove);
    problems_free(health->problems);
    expected_free(health->expected);
    limits_free(health->limits);
    acks_free(health->acks);
    g_free(health);
}

const Problems *health_problems(Subnet *subnet)
{
    return subnet->health->problems;
}

uint64_t health_revision(Subnet *subnet)
{
    return subnet->health->revision;
}

const Acks *health_acks(Subnet *subnet, GError **error)
{
    g_autofree char *path = acks_path(subnet->settings->state_dir);
    Health *health = subnet->health;

    if (subnet_judging(subnet))
        return subnet_judging(subnet)->acks;
    acks_free(health->acks);
    return health->acks = acks_read(path, error);
}

void health_take_limits(Subnet *subnet, Request *request)
{
    Health *health = subnet->health;

    limits_free(health->limits);
    health->limits = g_steal_pointer(&((LimitsRequest *)request)->limits);
    health->fabric_revision = 0;
}

void health_judge_again(Subnet *subnet)
{
    subnet->health->fabric_revision = 0;
}

static void on_limits_recalled(Request *request, void *subnet)
{
    health_take_limits(subnet, request);
}

void health_event(Subnet *subnet, const Event *event)
{
    Health *health = subnet->health;

    if (health->limits && limits_note(health->limits, event))
        health->fabric_revision = 0;
    if (event->kind == EVENT_LINK_VERIFIED) {
        counters_end_bursts(subnet->fabric, event_port(event, subnet->fabric));
        counters_end_bursts(subnet->fabric, event_peer(event, subnet->fabric));
    }
}

Criteria health_criteria(Subnet *subnet, bool brief)
{
    Health *health = subnet->health;
    const Judging *saved = subnet_judging(subnet);

    return (Criteria){saved && !health->has_thresholds ? &saved->thresholds : &health->thresholds,
                      health->expected,
                      saved ? saved->acks : health->acks,
                      saved ? saved->limits : health->limits,
                      subnet_knows(subnet, DATA_STATES),
                      saved ? saved->brief : brief,
                      subnet_now_in_seconds(subnet),
                      subnet_to_unix(subnet),
                      saved ? saved->recorded : NULL,
                      subnet->settings->ber_limits};
}

const Problems *health_update(Subnet *subnet, bool brief)
{
    Health *health = subnet->health;
    int64_t start = g_get_monotonic_time();
    g_autoptr(GError) error = NULL;

    health_acks(subnet, &error);
    if (error && !health->has_warned_of_acks)
        subnet_say(subnet, SEVERITY_WARNING, "%s", error->message);
    health->has_warned_of_acks = error != NULL;

    Criteria criteria = health_criteria(subnet, brief);
    health->problems = problems_renew(health->problems, subnet->fabric, &criteria);
    health->revision++;
    health->fabric_revision = subnet->fabric->revision;

    int64_t now = g_get_monotonic_time();
    health->rest_until = now + MAX((now - start) * REST_FACTOR, SHORTEST_REST);
    health->idle_until = now + (now - start) * IDLE_REST_FACTOR;
    return health->problems;
}

void health_forget_mended(Subnet *subnet)
{
    Health *health = subnet->health;

    if (!subnet_can_send(subnet) || !health->acks)
        return;

    Criteria criteria = health_criteria(subnet, !subnet->stays_current);
    g_autoptr(GPtrArray) mended = g_ptr_array_new(), recounted = g_ptr_array_new();
    g_autofree char *path = acks_path(subnet->settings->state_dir);

    acks_review(health->acks, subnet->fabric, health->problems, &criteria, mended, recounted);
    /* A user who cannot write the file leaves this to one who can. */
    if (mended->len || recounted->len)
        acks_update(path, &(AckEdits){.removed = mended, .recounted = recounted}, NULL);
}

bool health_load_thresholds(Subnet *subnet, const char *chosen, GError **error)
{
    Health *health = subnet->health;
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    const char *path = chosen ? chosen : THRESHOLDS_PATH;

    health->thresholds.set = 0;
    health->fabric_revision = 0;
    health->has_thresholds = true;
    if (!chosen && !g_file_test(path, G_FILE_TEST_EXISTS))
        return true;

    bool is_read = thresholds_read(path, &health->thresholds, warnings, error);
    for (unsigned i = 0; i < warnings->len; i++)
        subnet_say(subnet, SEVERITY_WARNING, "%s", (char *)warnings->pdata[i]);
    return is_read;
}

Expected *health_read_expected(Subnet *subnet, const char *path, GError **error)
{
    g_autoptr(TextFile) file = saved_text_read(path, error);

    return file ? expected_read(file, subnet->settings->name_map, error) : NULL;
}

bool health_load(Subnet *subnet, GError **error)
{
    Health *health = subnet->health;

    if (subnet_knows(subnet, DATA_COUNTERS) && !subnet_judging(subnet) && !health->has_thresholds &&
        !health_load_thresholds(subnet, subnet->settings->threshold_file, error))
        return false;
    if (!subnet->settings->expect)
        return true;
    if (!health->expected) {
        health->expected = health_read_expected(subnet, subnet->settings->expect, error);
        if (health->expected && health->expected->note)
            subnet_say(subnet, SEVERITY_WARNING, "%s", health->expected->note);
    }
    return health->expected && expected_check(health->expected, subnet->fabric, error);
}

/* Fires when the fabric has changed and the pause is over, so an idle console is not woken. */
typedef struct {
    GSource source;
    Subnet *subnet;
} Watcher;

static gboolean watcher_prepare(GSource *source, int *timeout_ms)
{
    Subnet *subnet = ((Watcher *)source)->subnet;
    const Health *health = subnet->health;
    int64_t rest = MAX(health->rest_until - g_source_get_time(source), 0);
    /* A mere reading does not raise the revision, so watch for the one that completes the rates. */
    const Port *awaited = health->problems->without_rates;
    bool is_stale = health->fabric_revision != subnet->fabric->revision ||
                    (awaited && !port_lacks_rates(awaited));

    *timeout_ms = is_stale ? (int)(rest / G_TIME_SPAN_MILLISECOND) + 1 : -1;
    return is_stale && !rest;
}

static gboolean watcher_dispatch(GSource *source, GSourceFunc callback, void *data)
{
    health_update(((Watcher *)source)->subnet, false);
    return G_SOURCE_CONTINUE;
}

static gboolean review(void *data)
{
    Subnet *subnet = data;

    subnet_require(subnet, PROBLEM_DATA, NULL, NULL, NULL);
    subnet_submit(subnet, recall_dismissed_request_new(), NULL, NULL);
    if (subnet_can_send(subnet))
        fabric_free_replaced_readings(subnet->fabric);
    if (subnet->settings->counter_rate)
        subnet_require(subnet, TROUBLE_DATA, troubled_link_ends(subnet->health->problems->rows),
                       NULL, NULL);
    health_forget_mended(subnet);
    if (g_get_monotonic_time() >= subnet->health->idle_until)
        subnet->health->fabric_revision = 0;
    return G_SOURCE_CONTINUE;
}

void health_watch_counters(Subnet *subnet)
{
    if (subnet->stays_current)
        subnet_submit(subnet, watch_counters_request_new(subnet->settings->counter_rate), NULL,
                      NULL);
}

void health_start(Subnet *subnet)
{
    static GSourceFuncs functions = {watcher_prepare, NULL, watcher_dispatch};
    Health *health = subnet->health;
    g_autoptr(GError) error = NULL;

    if (health->watcher)
        return;
    if (!health_load(subnet, &error))
        subnet_say(subnet, SEVERITY_ERROR, "%s", error->message);
    health_update(subnet, false);
    subnet_require(subnet, PROBLEM_DATA, NULL, NULL, NULL);
    subnet_submit(subnet, recall_flaps_request_new(), NULL, NULL);
    subnet_submit(subnet, recall_limits_request_new(), on_limits_recalled, subnet);

    GSource *source = g_source_new(&functions, sizeof(Watcher));
    ((Watcher *)source)->subnet = subnet;
    health->watcher = g_source_attach(source, NULL);
    g_source_unref(source);
    health->review_timer = g_timeout_add_seconds(REVIEW_SECONDS, review, subnet);
}
