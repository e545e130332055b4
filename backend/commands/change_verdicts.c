/* How links came back from `enable`, `reset` and `undrain`. */
#include "backend/commands/change.h"

#include "backend/fabric/change/plan_text.h"
#include "backend/fabric/problems/verdict.h"
#include "backend/fabric/replaced.h"
#include "backend/jobs/dismiss.h"
#include "backend/jobs/repairs.h"
#include "backend/subnet/health.h"

static bool is_judged(const PlanStep *step)
{
    return step->outcome == OUTCOME_DONE || step->outcome == OUTCOME_UNCHANGED ||
           step->outcome == OUTCOME_NO_LINK;
}

/* Where the cable belongs now, which is on the new node if the old one was replaced. */
static const Port *expected_peer(const Fabric *fabric, const PlanStep *step)
{
    const Port *former = fabric_port(fabric, step->former_peer);
    const Node *successor = former ? node_successor(former->node) : NULL;

    return successor && former->number <= successor->port_count ? &successor->ports[former->number]
                                                                : former;
}

static LinkVerdict judge_step(const LinkProblems *problems, const Fabric *fabric,
                              const PlanStep *step)
{
    const Port *port = fabric_port(fabric, step->port), *expected = expected_peer(fabric, step);
    g_autofree char *move = expected && port->peer != expected
                                ? g_strconcat("it should lead to ", port_label(expected).text, NULL)
                                : NULL;

    return link_verdict(problems, port, move, false);
}

static void forget_replaced_switches(Call *call, const Plan *plan)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    GArray *guids = g_array_new(FALSE, FALSE, sizeof(uint64_t));

    FOR_EACH_STEP(plan, step) {
        Node *drained = fabric_node(call->subnet->fabric, step->disabling.drained);

        if (drained && g_hash_table_add(seen, drained) && node_successor(drained))
            g_array_append_val(guids, drained->guid);
    }
    if (guids->len)
        call_submit(call, dismiss_request_new(guids, true), call_ignore_error);
    else
        g_array_unref(guids);
}

static void log_undrain(Call *call, const Change *change, const char *summary, const char *rows)
{
    Event *event = drain_event_new(call->subnet->fabric, change, summary);

    event->severity = *rows ? SEVERITY_WARNING : SEVERITY_INFO;
    event->details = *rows ? g_strchomp(g_strdup(rows)) : NULL;
    call_submit(call, log_request_new(event), NULL);
}

static void show(Call *call, const Plan *plan, const char *summary, const char *rows)
{
    g_autofree char *text = g_strdup_printf("%s\n%s", summary, rows);

    if (call_wants_rows(call) || (call->session->front_end->is_console && !*rows))
        call_say(call, *rows ? SEVERITY_WARNING : SEVERITY_INFO, "%s: %s",
                 action_name(plan->action), summary);
    else
        call_show_text(call, action_name(plan->action), text);
}

/* For the line "reset A to B: done, but still runs at 1x". */
static void note_fault(PlanStep *step, const LinkVerdict *link)
{
    const PortFacts *now = &link->port->facts;
    bool is_as_before = link->verdict == VERDICT_DEGRADED && step->was_up &&
                        now->width == step->old_width && now->speed == step->old_speed;
    g_autofree char *note = g_strconcat(is_as_before ? "but still " : "but ", link->why, NULL);

    g_strlcpy(step->note, note, sizeof step->note);
}

bool change_report_verdicts(Call *call, const Change *change)
{
    const Fabric *fabric = call->subnet->fabric;
    Plan *plan = change->plan;

    if (!plan || !action_is_judged(plan->action) || call->session->quitting)
        return false;

    Criteria criteria = health_criteria(call->subnet, true);
    g_autoptr(LinkProblems) problems = link_problems_new(fabric, &criteria);
    g_autoptr(GString) rows = g_string_new(NULL), others = g_string_new(NULL);
    unsigned counts[VERDICT_COUNT] = {0};

    FOR_EACH_STEP(plan, step) {
        LinkVerdict link = is_judged(step) ? judge_step(problems, fabric, step) : (LinkVerdict){0};

        step->verdict = link.verdict;
        counts[link.verdict]++;
        if (!link.verdict) {
            g_autofree char *text = step_text(fabric, step);

            g_string_append_printf(others, "%s\n", text);
        } else if (link.verdict != VERDICT_GOOD) {
            if (link.verdict == VERDICT_MISSING && step->former_peer)
                step->peer = port_id(expected_peer(fabric, step));

            g_autofree char *ends = step_link_text(fabric, step);
            bool says_why = link.verdict == VERDICT_MISSING || link.verdict == VERDICT_INACTIVE;
            if (!says_why)
                g_strlcpy(step->note, link.why, sizeof step->note);
            g_string_append_printf(rows, "%-9s %s: %s\n", verdict_name(link.verdict), ends,
                                   step->note);
            if (!says_why && plan->steps->len == 1 && !call_wants_rows(call))
                note_fault(step, &link);
            step->severity = MAX(step->severity, SEVERITY_WARNING);
            call->status = STATUS_FOUND;
        }
    }
    if (counts[VERDICT_NONE] == plan->steps->len)
        return false;

    g_autofree char *summary = verdicts_text(counts);
    if (change->incident) {
        log_undrain(call, change, summary, rows->str);
        forget_replaced_switches(call, plan);
    }
    /* One port's own line says more than a count. */
    if (plan->steps->len == 1)
        return false;
    show(call, plan, summary, g_string_append(rows, others->str)->str);
    return true;
}
