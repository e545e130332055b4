#include "backend/fabric/problems/verdict.h"

#include "backend/fabric/change/plan_text.h"
#include "backend/fabric/port.h"

struct LinkProblems {
    Problems *problems;
    GHashTable *by_link; /* a Port to its findings */
    GPtrArray *none;
    bool has_expected_cabling;
};

const char *verdict_name(unsigned verdict)
{
    static const char *const names[VERDICT_COUNT] = {
        NULL, "good", "crossed", "missing", "inactive", "degraded", "faulty", "unchecked"};

    return verdict < VERDICT_COUNT ? names[verdict] : NULL;
}

char *verdicts_text(const unsigned *counts)
{
    GString *text = g_string_new(NULL);

    for (Verdict verdict = VERDICT_GOOD; verdict < VERDICT_COUNT; verdict++)
        if (counts[verdict])
            g_string_append_printf(text, "%s%u %s", text->len ? ", " : "", counts[verdict],
                                   verdict_name(verdict));
    return g_string_free(text, FALSE);
}

void verdict_set_why(LinkVerdict *link, const char *text)
{

    g_strlcpy(link->why, text, sizeof link->why);
    text_drop_half_character(link->why);
}

void verdict_add_fault(LinkVerdict *link, Verdict fault, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    g_autofree char *all = g_strconcat(link->why, *link->why ? "; " : "", text, NULL);
    verdict_set_why(link, all);
    link->verdict = link->verdict <= VERDICT_GOOD ? fault : MIN(link->verdict, fault);
}

static void file_at(LinkProblems *problems, const Place *place, Problem *finding)
{
    Port *port = place_port(place);
    GPtrArray *findings = g_hash_table_lookup(problems->by_link, port);

    if (!port || !port->number)
        return;
    if (!findings)
        g_hash_table_insert(problems->by_link, port, findings = g_ptr_array_new());
    g_ptr_array_add(findings, finding);
}

LinkProblems *link_problems_new(const Fabric *fabric, const Criteria *criteria)
{
    LinkProblems *problems = g_new(LinkProblems, 1);

    *problems =
        (LinkProblems){problems_renew(NULL, fabric, criteria),
                       g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref),
                       g_ptr_array_new(), criteria->expected != NULL};
    FOR_EACH(const Problem, row, problems->problems->rows) {
        FOR_EACH_FINDING(row, finding) {
            file_at(problems, &finding->at, finding);
            file_at(problems, &finding->peer, finding);
        }
    }
    return problems;
}

void link_problems_free(LinkProblems *problems)
{
    problems_free(problems->problems);
    g_hash_table_unref(problems->by_link);
    g_ptr_array_unref(problems->none);
    g_free(problems);
}

const GPtrArray *link_problems_at(const LinkProblems *problems, const Port *port)
{
    return g_hash_table_lookup(problems->by_link, port) ?: problems->none;
}

static Verdict fault_of(ProblemKind kind, bool physical)
{
    switch (kind) {
    case PROBLEM_MOVED_CABLE:
    case PROBLEM_CROSSED_RAILS:
        return VERDICT_CROSSED;
    case PROBLEM_FAILED_TO_TRAIN:
    case PROBLEM_DEGRADED:
    case PROBLEM_LIMITED_BY_CONFIG:
    case PROBLEM_RATE_CHANGED:
        return VERDICT_DEGRADED;
    case PROBLEM_DUPLICATE_GUID:
    case PROBLEM_DUPLICATE_LID:
        return VERDICT_FAULTY;
    case PROBLEM_HIGH_BER:
    case PROBLEM_CABLE_ALARM:
        return physical ? VERDICT_FAULTY : VERDICT_NONE;
    default:
        return VERDICT_NONE;
    }
}

bool verdict_rules_out(ProblemKind kind)
{
    return fault_of(kind, true) || kind == PROBLEM_ERRORS_RISING || kind == PROBLEM_FLAPPING ||
           kind == PROBLEM_LINK_DOWN || kind == PROBLEM_DISABLED || kind == PROBLEM_STUCK;
}

static void judge_without_peer(LinkVerdict *link, const LinkProblems *problems)
{
    const Port *port = link->port;
    g_autofree char *state = link_state_text(&port->facts);

    if (port->facts.obstacle)
        verdict_add_fault(link, VERDICT_UNCHECKED,
                          "the link is up, but what is behind it cannot be read: %s",
                          obstacle_text(port->facts.obstacle));
    else if (!port->facts.state && node_is_present(port->node) && node_is_switch(port->node))
        verdict_add_fault(link, VERDICT_UNCHECKED, "its state could not be read");
    else if (port_last_peer(port) || problems_expected_peer(problems->problems, port))
        verdict_add_fault(link, VERDICT_MISSING, "no link; the port is %s", state);
}

LinkVerdict link_verdict(const LinkProblems *problems, const Port *port, const char *move,
                         bool physical)
{
    LinkVerdict link = {port};

    if (!port->peer) {
        judge_without_peer(&link, problems);
        return link;
    }
    link.verdict = VERDICT_GOOD;
    if (move && !problems->has_expected_cabling)
        verdict_add_fault(&link, VERDICT_CROSSED, "%s", move);
    if (!port->facts.state) {
        verdict_add_fault(&link, VERDICT_UNCHECKED, "its state could not be read");
    } else if (port->facts.state != STATE_ACTIVE) {
        g_autofree char *state = link_state_text(&port->facts);

        verdict_add_fault(&link, VERDICT_INACTIVE, "it is %s, waiting for the SM", state);
    }
    FOR_EACH(const Problem, finding, link_problems_at(problems, port)) {
        /* Seen from the other end, "near" and "far" would be the wrong way round. */
        g_autofree char *named =
            place_port(&finding->at) == port ? NULL : problem_text_with_names(finding);

        if (fault_of(finding->kind, physical) && finding->severity > SEVERITY_INFO)
            verdict_add_fault(&link, fault_of(finding->kind, physical), "%s",
                              named ?: finding->text);
    }
    return link;
}
