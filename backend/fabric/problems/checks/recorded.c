/* In the past, the other checks find again what the stored picture shows. What rested on readings
 * that are not kept comes from the record. */
#include "backend/fabric/problems/checks/checks.h"
#include "backend/fabric/problems/physical.h"

static bool rests_on_readings(ProblemKind kind)
{
    return kind == PROBLEM_FLAPPING || kind == PROBLEM_ERRORS_RISING || kind == PROBLEM_SATURATED ||
           kind == PROBLEM_OVER_THRESHOLD || kind == PROBLEM_PORT_RETURNED ||
           problem_is_physical(kind);
}

static void add_again(Checker *checker, const Problem *recorded, const Problem *row)
{
    const Port *port = place_port(&recorded->at);

    if (!port || !rests_on_readings(recorded->kind))
        return;

    Problem *problem = problem_new(recorded->kind, "%s", recorded->text);
    problem->severity = recorded->severity;
    problem->next_step = g_strdup(recorded->next_step);
    problem->measure = recorded->measure;
    problem->counters = recorded->counters;
    if (problem->kind == PROBLEM_FIRMWARE_MISMATCH) {
        problem_set_node(problem, port->node);
        findings_add(checker->findings, problem, firmware_subject(port->node),
                     row->at.node ? firmware_subject(row->at.node) : 0);
    } else if (port->number) {
        const Port *head = row->kind == PROBLEM_CABLE_ALARM ? place_port(&row->at) : NULL;

        findings_add_link(checker->findings, problem, port, head ? link_subject(head) : 0);
    } else {
        findings_add_node(checker->findings, problem, port->node, 0);
    }
}

void check_recorded(Checker *checker)
{

    if (!checker->criteria->recorded)
        return;
    FOR_EACH(const Problem, row, checker->criteria->recorded)
        FOR_EACH_FINDING(row, finding)
            add_again(checker, finding, row);
}
