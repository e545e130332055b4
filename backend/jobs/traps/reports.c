#include "backend/jobs/traps/traps.h"

#include "backend/fabric/change/cut.h"
#include "backend/fabric/port.h"
#include "backend/jobs/event_builder/event_builder.h"
#include "backend/jobs/explore/survey.h"
#include "backend/jobs/patrol.h"
#include "backend/jobs/traps/describe.h"

#include <string.h>

/* The SM sends a Report up to four times within a second. A restarted SM reuses IDs, so they are
 * kept only briefly: in two sets, of which the older is dropped every AGING_MS. */
#define AGING_MS 2000

/* Following up costs SMPs, and each event costs as much as a few. */
#define BUDGET_PER_SECOND 500
#define BUDGET_BURST 3000
#define EVENT_COST 5

/* A notice that keeps coming is followed up at ever longer gaps, so that one bad link cannot take
 * the whole budget. Its Reports in between count as one. */
#define FIRST_GAP_MS 20
#define LONGEST_LINK_GAP_MS 2000
#define LONGEST_GAP_MS 8000
#define FORGET_AFTER (30 * G_TIME_SPAN_SECOND)
#define MAX_GROUPS 4096 /* past this, a storm's further notices are only counted */

/* Other notices make more sense after the link events have been logged. */
#define LINKS_GO_FIRST_FOR (2 * G_TIME_SPAN_SECOND)

/* A link that has just come up waits for the SM, which sends no trap for making it Active. */
#define ACTIVATION_MS 300

typedef struct Reports Reports;

/* All Reports that say the same. */
typedef struct {
    Notice notice;
    Reports *reports;
    unsigned waiting, taken, total;
    bool busy; /* ready, being followed up, or in the gap after that */
    unsigned gap_ms;
    int64_t last_at, ready_at, incident;
} ReportGroup;

struct Reports {
    Engine *engine;
    GHashTable *ids[2];
    GHashTable *groups;
    GQueue ready_links, ready_others;
    unsigned links_being_read, uncounted;
    double budget;
    int64_t budget_at;
    Timer *next_pass;
    bool released;
};

static void work_off(Reports *reports);

static guint notice_hash(const void *key)
{
    const Notice *notice = key;
    guint hash = notice->number * 65537U + notice->issuer_lid;

    for (unsigned i = 0; i < NOTICE_DETAILS_SIZE; i++)
        hash = hash * 33 + notice->details[i];
    return hash;
}

static gboolean notice_equal(const void *a, const void *b)
{
    const Notice *first = a, *second = b;

    return first->generic == second->generic && first->number == second->number &&
           first->issuer_lid == second->issuer_lid &&
           !memcmp(first->details, second->details, NOTICE_DETAILS_SIZE);
}

static bool is_link_change(const ReportGroup *group)
{
    return notice_trap(&group->notice) == TRAP_LINK_CHANGE;
}

static bool is_service_change(const ReportGroup *group)
{
    int trap = notice_trap(&group->notice);

    return trap == TRAP_IN_SERVICE || trap == TRAP_OUT_OF_SERVICE;
}

static void make_ready(ReportGroup *group)
{
    Reports *reports = group->reports;

    group->busy = true;
    group->ready_at = g_get_monotonic_time();
    g_queue_push_tail(is_link_change(group) ? &reports->ready_links : &reports->ready_others,
                      group);
    work_off(reports);
}

static void gap_ended(void *data)
{
    ReportGroup *group = data;
    unsigned longest = is_link_change(group) ? LONGEST_LINK_GAP_MS : LONGEST_GAP_MS;

    /* Keeps the group alive until read_rising_links() has run, even after a long suspension. */
    group->last_at = g_get_monotonic_time();
    group->busy = false;
    group->gap_ms = group->waiting ? MIN(2 * group->gap_ms, longest) : FIRST_GAP_MS;
    if (group->waiting)
        make_ready(group);
}

static void start_gap(ReportGroup *group)
{
    engine_after(group->reports->engine, group->gap_ms, gap_ended, group);
}

static Port *subject_of(const ReportGroup *group)
{
    return notice_subject(&group->notice, group->reports->engine->fabric);
}

static void log_group(ReportGroup *group)
{
    Engine *engine = group->reports->engine;
    Event *event = notice_describe(&group->notice, engine->fabric);

    event->count = group->taken;
    if (is_service_change(group)) {
        const Port *subject = subject_of(group);

        event->incident = subject ? event_builder_incident_of(engine, subject->node) : 0;
    } else {
        event->incident = group->incident;
        event->role = ROLE_SUMMARY;
    }
    if (event->role == ROLE_SUMMARY && group->total > 1) {
        g_autofree char *once = event->text;
        event->text = g_strdup_printf("%s (%u times)", once, group->total);
    }
    engine_emit(engine, event);
}

static void log_and_pause(void *group)
{
    log_group(group);
    start_gap(group);
}

static void read_rising_links(void *data)
{
    ReportGroup *group = data;
    Port *subject = subject_of(group);
    Survey *survey = survey_new(group->reports->engine, PRIORITY_FOLLOW_UP, 0, NULL, NULL);

    if (!subject)
        return;
    FOR_EACH_PORT(subject->node, port)
        if (port->peer && port->facts.state < STATE_ACTIVE &&
            port->facts.changed_at + 2 > unix_now())
            survey_add_port(survey, port);
}

static void switch_was_read(void *data)
{
    ReportGroup *group = data;

    group->reports->links_being_read--;
    engine_after(group->reports->engine, ACTIVATION_MS, read_rising_links, group);
    start_gap(group);
    work_off(group->reports);
}

/* Trap 128 names no port, so the whole switch is read. */
static unsigned follow_link_change(ReportGroup *group, Node *node)
{
    Survey *survey =
        survey_new(group->reports->engine, PRIORITY_FOLLOW_UP, 0, switch_was_read, group);

    group->reports->links_being_read++;
    survey_set_trap(survey, TRAP_LINK_CHANGE, group->taken, node);
    if (node_is_present(node))
        survey_add_node(survey, node);
    else
        survey_add_neighbours(survey, node);
    return node->port_count + EVENT_COST;
}

/* Usually the picture shows it already; if not, the switch's trap was lost or held back. */
static unsigned follow_service_change(ReportGroup *group, Port *port)
{
    bool joined = group->notice.number == TRAP_IN_SERVICE;
    bool is_switch = node_is_switch(port->node);
    bool is_there = is_switch ? node_is_present(port->node) : port->peer != NULL;
    Survey *survey = survey_new(group->reports->engine, PRIORITY_FOLLOW_UP,
                                joined && is_there ? 0 : SURVEY_PEERS, log_and_pause, group);

    if (!joined && !is_there)
        return EVENT_COST;
    if (is_switch && joined && is_there)
        survey_add_node(survey, port->node);
    else if (is_switch)
        survey_add_neighbours(survey, port->node);
    else if (port_last_peer(port) && !(joined && is_there && link_is_active(port)))
        survey_add_port(survey, port_last_peer(port));
    return EVENT_COST + (is_switch ? port->node->port_count : 0);
}

static unsigned refresh(ReportGroup *group, Port *port)
{
    int trap = notice_trap(&group->notice);
    unsigned changes = trap == TRAP_LOCAL_CHANGE ? notice_changes(&group->notice) : 0;

    if (trap < TRAP_LINK_INTEGRITY || trap > TRAP_SYSTEM_GUID)
        return 0;

    Survey *survey = survey_new(group->reports->engine, PRIORITY_FOLLOW_UP, 0, NULL, NULL);
    survey_set_trap(survey, trap, 0, NULL);
    if (changes & CHANGED_DESCRIPTION)
        survey_add_description(survey, port);
    if (changes & (CHANGED_WIDTHS | CHANGED_SPEEDS)) {
        survey_add_node(survey, port->node);
        return port->node->port_count;
    }
    survey_add_port(survey, port);
    return 0;
}

/* Returns what it costs. */
static unsigned follow_up(ReportGroup *group)
{
    Port *port = subject_of(group);

    group->taken = group->waiting;
    group->total += group->waiting;
    group->waiting = 0;
    if (port && is_link_change(group))
        return follow_link_change(group, port->node);
    if (port && is_service_change(group))
        return follow_service_change(group, port);

    if (!port && (is_link_change(group) || is_service_change(group)))
        patrol_hasten(group->reports->engine); /* a node that we have yet to find */
    log_and_pause(group);
    return EVENT_COST + (port ? refresh(group, port) : 0);
}

static ReportGroup *next_ready(Reports *reports, int64_t now)
{
    const ReportGroup *other = g_queue_peek_head(&reports->ready_others);

    if (other && now - other->ready_at > LINKS_GO_FIRST_FOR && g_random_boolean())
        return g_queue_pop_head(&reports->ready_others);
    if (reports->ready_links.head)
        return g_queue_pop_head(&reports->ready_links);
    if (other && (!reports->links_being_read || now - other->ready_at > LINKS_GO_FIRST_FOR))
        return g_queue_pop_head(&reports->ready_others);
    return NULL;
}

static void pass_again(void *data)
{
    ((Reports *)data)->next_pass = NULL;
    work_off(data);
}

static void work_off(Reports *reports)
{
    int64_t now = g_get_monotonic_time();
    double earned = (double)(now - reports->budget_at) * BUDGET_PER_SECOND / G_TIME_SPAN_SECOND;
    ReportGroup *group;

    if (!reports->released || reports->engine->stopping)
        return;
    reports->budget = MIN(reports->budget + earned, BUDGET_BURST);
    reports->budget_at = now;
    while (reports->budget > 0 && (group = next_ready(reports, now)))
        reports->budget -= follow_up(group);
    if (!reports->next_pass && (reports->ready_links.head || reports->ready_others.head))
        reports->next_pass = engine_after(reports->engine, 50, pass_again, reports);
}

static bool is_repeat(Reports *reports, uint64_t id, const Notice *notice)
{
    void *key = GSIZE_TO_POINTER(id ^ (uint64_t)notice_hash(notice) << 32);

    return g_hash_table_contains(reports->ids[1], key) || !g_hash_table_add(reports->ids[0], key);
}

/* On a part of the fabric, any other node would be called unknown, or by a name it once had. */
static bool can_be_described(const Notice *notice, const Fabric *fabric)
{
    const Port *subject = fabric->status.is_part ? notice_subject(notice, fabric) : NULL;

    return !fabric->status.is_part || (subject && subject->node == fabric->origin->node);
}

static void on_packet(const MadPacket *packet, void *data)
{
    Reports *reports = data;
    Notice notice;
    uint64_t id;

    if (!notice_decode_report(packet, &notice, &id))
        return;
    device_acknowledge(reports->engine->device);
    notice_normalize(&notice);
    if (is_repeat(reports, id, &notice) || !can_be_described(&notice, reports->engine->fabric))
        return;
    reports->engine->fabric->status.reports++;

    ReportGroup *group = g_hash_table_lookup(reports->groups, &notice);
    if (!group && g_hash_table_size(reports->groups) >= MAX_GROUPS) {
        reports->uncounted++;
        return;
    }
    if (!group) {
        group = g_new(ReportGroup, 1);
        *group = (ReportGroup){notice, reports, .gap_ms = FIRST_GAP_MS, .incident = incident_new()};
        g_hash_table_add(reports->groups, group);
    }
    group->waiting++;
    group->last_at = g_get_monotonic_time();
    if (!group->busy)
        make_ready(group);
}

static void log_overflow(Reports *reports)
{
    if (!reports->uncounted)
        return;

    Event *event = event_new(SEVERITY_WARNING, SOURCE_TRAP, EVENT_TRAP_STORM,
                             "%u more Reports were answered, but not followed up one by one",
                             reports->uncounted);
    event->count = reports->uncounted;
    reports->uncounted = 0;
    engine_emit(reports->engine, event);
    patrol_hasten(reports->engine);
}

static gboolean is_forgotten(void *key, void *value, void *now)
{
    const ReportGroup *group = key;

    return !group->busy && *(int64_t *)now - group->last_at > FORGET_AFTER;
}

static void age_seen_reports(void *data)
{
    Reports *reports = data;
    GHashTable *oldest = reports->ids[1];
    int64_t now = g_get_monotonic_time();

    g_hash_table_remove_all(oldest);
    reports->ids[1] = reports->ids[0];
    reports->ids[0] = oldest;
    g_hash_table_foreach_remove(reports->groups, is_forgotten, &now);
    log_overflow(reports);
    engine_after(reports->engine, AGING_MS, age_seen_reports, reports);
}

static void *reports_create(Engine *engine)
{
    Reports *reports = g_new0(Reports, 1);

    reports->engine = engine;
    reports->ids[0] = g_hash_table_new(NULL, NULL);
    reports->ids[1] = g_hash_table_new(NULL, NULL);
    reports->groups = g_hash_table_new_full(notice_hash, notice_equal, g_free, NULL);
    scheduler_set_listener(engine->scheduler, on_packet, reports);
    engine_after(engine, AGING_MS, age_seen_reports, reports);
    return reports;
}

static void count_waiting(void *key, void *value, void *reports)
{
    ((Reports *)reports)->uncounted += ((ReportGroup *)key)->waiting;
    ((ReportGroup *)key)->waiting = 0;
}

static void reports_stop(void *service)
{
    g_hash_table_foreach(((Reports *)service)->groups, count_waiting, service);
    log_overflow(service);
}

static void reports_destroy(void *service)
{
    Reports *reports = service;

    g_queue_clear(&reports->ready_links);
    g_queue_clear(&reports->ready_others);
    g_hash_table_unref(reports->ids[0]);
    g_hash_table_unref(reports->ids[1]);
    g_hash_table_unref(reports->groups);
    g_free(reports);
}

static const ServiceType reports_type = {reports_create, reports_stop, reports_destroy};

void reports_start(Engine *engine)
{
    engine_service(engine, &reports_type);
}

void reports_release(Engine *engine)
{
    Reports *reports = engine_service(engine, &reports_type);

    reports->released = true;
    work_off(reports);
}
