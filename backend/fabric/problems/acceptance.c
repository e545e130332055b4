#include "backend/fabric/problems/acceptance.h"

#include "backend/fabric/margins.h"
#include "backend/fabric/port.h"
#include "backend/fabric/problems/checks/errors.h"
#include "backend/fabric/records.h"

#include <math.h>

typedef enum { OF_SUBNET, OF_NODES, OF_SWITCHES, OF_HOSTS, OF_LINKS } Unit;

/* What is known of something that has no finding. */
typedef enum { DOES_NOT_APPLY, NOT_READ, READ } Evidence;

typedef struct {
    const Fabric *fabric;
    const Problems *problems;
    const Criteria *criteria;
    GHashTable *chosen;
} Acceptance;

/* `port` is a link's key end, or port 0 of a node or of a host's first adapter. */
typedef Evidence Examine(const Acceptance *acceptance, const Port *port);

static Evidence read_if(bool condition)
{
    return condition ? READ : NOT_READ;
}

static Evidence examine_manager(const Acceptance *acceptance, const Port *port)
{
    FOR_EACH_NODE(acceptance->fabric, node)
        FOR_EACH_END_PORT(node, end)
            if (end->facts.sm_state == SM_MASTER)
                return READ;
    return NOT_READ;
}

static Evidence examine_node(const Acceptance *acceptance, const Port *port)
{
    return read_if(acceptance->criteria->live && node_is_present(port->node));
}

static Evidence examine_state(const Acceptance *acceptance, const Port *port)
{
    return read_if(port->peer && port->facts.state == STATE_ACTIVE &&
                   port->peer->facts.state == STATE_ACTIVE);
}

static bool at_both_ends(const Port *port, bool (*is_known)(const Port *end))
{
    return port->peer && is_known(port) && is_known(port->peer);
}

static bool knows_rates(const Port *end)
{
    return end->facts.speed && end->facts.speeds_supported && end->facts.widths_supported;
}

static Evidence examine_rate(const Acceptance *acceptance, const Port *port)
{
    return read_if(at_both_ends(port, knows_rates));
}

static bool was_watched(const Port *end)
{
    const PortCounters *counters = port_counters(end);

    return counters && counters->status == READING_GOOD && counters->interval > 0;
}

static Evidence examine_errors(const Acceptance *acceptance, const Port *port)
{
    return read_if(at_both_ends(port, was_watched) &&
                   counter_in_doubt(acceptance->criteria, port, true) == COUNTER_COUNT &&
                   counter_in_doubt(acceptance->criteria, port->peer, true) == COUNTER_COUNT);
}

static bool knows_module(const Port *end)
{
    return port_cable_grade(end) == GRADE_GOOD &&
           !(isnan(port_margin(end, GAUGE_RX_POWER).margin) &&
             isnan(port_margin(end, GAUGE_TEMPERATURE).margin));
}

static Evidence examine_ber(const Acceptance *acceptance, const Port *port)
{
    const BerLimits *limits = &acceptance->criteria->ber_limits;

    return read_if(port->peer && port_ber_grade(port, limits) == GRADE_GOOD &&
                   port_ber_grade(port->peer, limits) == GRADE_GOOD);
}

static Evidence examine_cable(const Acceptance *acceptance, const Port *port)
{
    if (port_cable(port) && port_cable(port)->type == CABLE_PASSIVE_COPPER)
        return DOES_NOT_APPLY;
    return read_if(at_both_ends(port, knows_module));
}

static Evidence examine_hardware(const Acceptance *acceptance, const Port *port)
{
    const Temperatures *temperatures = node_temperatures(port->node);
    const Fans *fans = node_fans(port->node);

    return read_if(temperatures && !isnan(temperatures->chip) && !isnan(temperatures->chip_limit) &&
                   fans && fans->knows_faults);
}

static Evidence examine_firmware(const Acceptance *acceptance, const Port *port)
{
    const Firmware *firmware = node_firmware(port->node);

    return read_if(firmware && *firmware->version && *firmware->psid);
}

static Evidence examine_rails(const Acceptance *acceptance, const Port *port)
{
    const Host *host = hosts_find(acceptance->problems->hosts, port->node);

    return read_if(host->rails && host->usual_rails);
}

static Evidence examine_uplinks(const Acceptance *acceptance, const Port *port)
{
    const Tiers *tiers = acceptance->problems->tiers;
    unsigned level = tiers_level(tiers, port->node);

    return !level || level == tiers_height(tiers) ? DOES_NOT_APPLY
                                                  : read_if(node_is_present(port->node));
}

static Evidence examine_cabling(const Acceptance *acceptance, const Port *port)
{
    return read_if(acceptance->criteria->expected && port->peer);
}

#define KIND(name) (UINT64_C(1) << PROBLEM_##name)
G_STATIC_ASSERT(PROBLEM_KIND_COUNT <= 64);

/* The check of nodes takes every kind that no other does. */
static const struct {
    const char *name, *what;
    Unit unit;
    Examine *examine;
    uint64_t kinds;
} checks[] = {
    {"subnet_manager", "has one master", OF_SUBNET, examine_manager,
     KIND(NO_SM) | KIND(TWO_MASTERS)},
    {"presence", "answer, with a GUID and LID of their own", OF_NODES, examine_node},
    {"state", "are Active", OF_LINKS, examine_state,
     KIND(DISABLED) | KIND(LINK_DOWN) | KIND(STUCK) | KIND(PORT_RETURNED)},
    {"rate", "run at their full width and speed", OF_LINKS, examine_rate,
     KIND(FAILED_TO_TRAIN) | KIND(DEGRADED) | KIND(LIMITED_BY_CONFIG) | KIND(SLOWER_PEER)},
    {"errors", "have no rising errors and do not flap", OF_LINKS, examine_errors,
     KIND(ERRORS_RISING) | KIND(FLAPPING) | KIND(SATURATED) | KIND(OVER_THRESHOLD)},
    {"ber", "have bit error rates within limits", OF_LINKS, examine_ber, KIND(HIGH_BER)},
    {"modules", "have light and temperature within limits", OF_LINKS, examine_cable,
     KIND(CABLE_ALARM)},
    {"switch_hardware", "have temperatures and fans within limits", OF_SWITCHES, examine_hardware,
     KIND(SWITCH_HARDWARE)},
    {"firmware", "have the firmware of their like", OF_NODES, examine_firmware,
     KIND(FIRMWARE_MISMATCH)},
    {"rails", "have the rails of similar hosts", OF_HOSTS, examine_rails,
     KIND(MISSING_RAIL) | KIND(CROSSED_RAILS)},
    {"uplinks", "have the uplinks of similar switches", OF_SWITCHES, examine_uplinks,
     KIND(FEW_UPLINKS)},
    {"cabling", "are as --expect says", OF_LINKS, examine_cabling,
     KIND(MOVED_CABLE) | KIND(MISSING_CABLE) | KIND(NEW_CABLE) | KIND(RATE_CHANGED)},
};
enum { PRESENCE_CHECK = 1 };

bool acceptance_has_link(GHashTable *chosen, const Port *port)
{
    const Node *far = port_cabled_node(port);

    return far && port_key_end(port) == port && !node_is_sharp(far) &&
           (g_hash_table_contains(chosen, port->node) || g_hash_table_contains(chosen, far));
}

/* What the place counts as; NULL if it is nothing in the fabric. */
static const Port *subject_of(const Acceptance *acceptance, Unit unit, const Place *place)
{
    const Port *port = place_port(place);
    const Host *host = port ? hosts_find(acceptance->problems->hosts, port->node) : NULL;

    if (!port || unit == OF_SUBNET || (unit == OF_HOSTS && !host))
        return NULL;
    if (unit == OF_LINKS)
        return port->number ? port_key_end(port) : NULL;
    return (unit == OF_HOSTS ? host->adapters[0] : port->node)->ports;
}

static bool is_chosen(const Acceptance *acceptance, const Place *place)
{
    return g_hash_table_contains(acceptance->chosen, place->node);
}

/* A node's drain or loss is found at each of its links too, and counted there. */
static void add_failure(const Acceptance *acceptance, unsigned check, Problem *finding,
                        CheckResult *result, GHashTable *failed)
{
    Unit unit = checks[check].unit;
    bool blames_peer = unit != OF_LINKS && finding->peer.node;
    const Port *subject = subject_of(acceptance, unit, blames_peer ? &finding->peer : &finding->at);

    if (unit != OF_SUBNET && finding->at.node && !is_chosen(acceptance, &finding->at) &&
        !is_chosen(acceptance, &finding->peer))
        return;
    g_ptr_array_add(result->failures, finding);
    if (subject || !(unit == OF_LINKS && finding->at.node && finding->related))
        result->failed += g_hash_table_add(failed, subject ? (void *)subject : finding);
}

static unsigned check_of(ProblemKind kind)
{
    for (unsigned i = 0; i < G_N_ELEMENTS(checks); i++)
        if (checks[i].kinds >> kind & 1)
            return i;
    return PRESENCE_CHECK;
}

/* A new array of its Ports. */
static GPtrArray *subjects(const Acceptance *acceptance, Unit unit)
{
    GPtrArray *ports = g_ptr_array_new();
    g_autoptr(GHashTable) hosts = g_hash_table_new(NULL, NULL);

    if (unit == OF_SUBNET)
        g_ptr_array_add(ports, NULL);
    FOR_EACH_NODE(acceptance->fabric, node) {
        Host *host = hosts_find(acceptance->problems->hosts, node);

        FOR_EACH_PORT(node, port)
            if (unit == OF_LINKS && acceptance_has_link(acceptance->chosen, port))
                g_ptr_array_add(ports, port);
        if (!g_hash_table_contains(acceptance->chosen, node) || node_is_sharp(node))
            continue;
        if (unit == OF_NODES || (unit == OF_SWITCHES && node_is_switch(node)))
            g_ptr_array_add(ports, node->ports);
        else if (unit == OF_HOSTS && host && !host_has_factory_name(host) &&
                 g_hash_table_add(hosts, host))
            g_ptr_array_add(ports, host->adapters[0]->ports);
    }
    return ports;
}

static CheckResult run_check(const Acceptance *acceptance, unsigned check)
{
    static const char *const units[] = {"subnet", "nodes", "switches", "hosts", "links"};
    Unit unit = checks[check].unit;
    CheckResult result = {checks[check].name, units[unit], checks[check].what,
                          .failures = g_ptr_array_new()};
    g_autoptr(GHashTable) failed = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) all = subjects(acceptance, unit);

    FOR_EACH(const Problem, row, acceptance->problems->rows)
        FOR_EACH_FINDING(row, finding)
            if (check_of(finding->kind) == check)
                add_failure(acceptance, check, finding, &result, failed);
    FOR_EACH(const Port, port, all) {
        if (port ? g_hash_table_contains(failed, port) : result.failed > 0)
            continue;

        Evidence evidence = checks[check].examine(acceptance, port);
        result.passed += evidence == READ;
        result.unchecked += evidence == NOT_READ;
    }
    return result;
}

static void result_clear(void *result)
{
    g_ptr_array_unref(((CheckResult *)result)->failures);
}

GArray *acceptance_check(const Fabric *fabric, const Problems *problems, const Criteria *criteria,
                         GHashTable *chosen)
{
    Acceptance acceptance = {fabric, problems, criteria, chosen};
    GArray *results = g_array_new(FALSE, FALSE, sizeof(CheckResult));

    g_array_set_clear_func(results, result_clear);
    for (unsigned check = 0; check < G_N_ELEMENTS(checks); check++) {
        CheckResult result = run_check(&acceptance, check);

        g_array_append_val(results, result);
    }
    return results;
}
