/* problems, hosts and diff. */
#include "backend/files/expected_file.h"
#include "backend/requests/counters.h"
#include "backend/requests/flaps.h"
#include "backend/requests/managers.h"
#include "tui/commands/health/steps.h"
#include "tui/health.h"
#include "tui/tables/health.h"

/* In the shell, any listing can show who should be behind a down port. */
void prepare_expected(Call *call)
{
    Session *session = call->session;
    GError *error = NULL;

    if (!session->options.expect || session->front_end->is_console)
        return;
    if (health_load(session, &error))
        health_update(session, true);
    else
        call_fail_with(call, error);
}

static void keep_read_error(Call *call, Request *request)
{
    if (request->error) {
        call->data = g_error_copy(request->error);
        call->free_data = (GDestroyNotify)g_error_free;
    }
}

static void read_errors(Call *call, GArray *ports)
{
    unsigned interval_ms;

    if (read_interval(call, DEFAULT_INTERVAL_MS, &interval_ms))
        call_submit(call, counters_request_new(ports, true, interval_ms), keep_read_error);
    else if (ports)
        g_array_unref(ports);
}

/* The console has been reading counters all along. */
static bool reads_counters(const Call *call)
{
    return call->session->worker && !call->session->front_end->is_console;
}

void start_problems(Call *call)
{
    if (reads_counters(call) && !filter_names_nodes(call->query->filter))
        read_errors(call, NULL);
}

void call_examine(Call *call, Step *then)
{
    const char *thresholds = call_option(call, "threshold-file");
    GError *error = NULL;

    if ((thresholds && !health_load_thresholds(call->session, thresholds, &error)) ||
        !health_load(call->session, &error)) {
        call_fail_with(call, error);
        return;
    }
    if (call->session->worker)
        call_submit(call, managers_request_new(), NULL);
    if (reads_counters(call))
        call_submit(call, recall_flaps_request_new(), NULL);
    if (reads_counters(call) && filter_names_nodes(call->query->filter))
        read_errors(call, ports_in_scope(call->session, call->query->filter));
    call_when_idle(call, then);
}

/* The filter has done its work by now, on whole rows. */
static void show_findings(Call *call, const GPtrArray *rows)
{
    g_autoptr(GPtrArray) shown = g_ptr_array_new();
    Problem *finding;

    for (unsigned row = 0; row < rows->len; row++)
        for (unsigned i = 0; (finding = problem_finding(rows->pdata[row], i)); i++)
            if (!i || call_option(call, "related"))
                g_ptr_array_add(shown, finding);
    g_clear_pointer(&call->query->filter, filter_free);
    if (shown->len || call->format != FORMAT_TEXT)
        call_show_rows(call, shown);
}

/* A mistyped host must not pass for a healthy one. */
static bool names_some_node(Call *call)
{
    FOR_EACH_NODE(call->session->fabric, node)
        if (filter_matches_node(call->query->filter, node, call->session))
            return true;
    return false;
}

static void show_problems(Call *call)
{
    health_update(call->session, reads_counters(call));
    health_forget_mended(call->session);

    g_autoptr(GPtrArray) matching = problems_in_scope(call->session, call->query->filter),
                         rows = g_ptr_array_new();
    const GError *unread = call->data;
    unsigned open = 0;

    if (!matching->len && !names_some_node(call)) {
        call_fail(call, ERROR_INPUT, "no node of the fabric has such a name");
        return;
    }
    for (unsigned i = 0; i < matching->len; i++) {
        Problem *row = matching->pdata[i];
        open += !row->acked;
        if (!row->acked || call_option(call, "all"))
            g_ptr_array_add(rows, row);
    }
    show_findings(call, rows);
    if (unread)
        call_say(call, SEVERITY_WARNING, "%s", unread->message);
    if (matching->len > rows->len && call->format == FORMAT_TEXT)
        call_say(call, SEVERITY_INFO, "%u acknowledged; --all shows them",
                 matching->len - rows->len);
    else if (!rows->len && call->session->front_end->is_console)
        call_say(call, SEVERITY_INFO, "no problems");

    bool is_partial = (unread && !matching->len) || session_shortfall(call->session);
    call->status = open ? STATUS_FOUND : is_partial ? ERROR_FABRIC : 0;
}

void run_problems(Call *call)
{
    call_examine(call, show_problems);
}

void run_hosts(Call *call)
{
    health_update(call->session, false);
    call_list(call);
}

void run_diff(Call *call)
{
    Session *session = call->session;
    GError *error = NULL;
    g_autoptr(Expected) expected = expected_read(call->args[0], session->settings.name_map, &error);

    if (!expected || !expected_check(expected, session->fabric, &error)) {
        call_fail_with(call, error);
        return;
    }

    g_autoptr(GPtrArray) rows = diff_rows(expected, session->fabric);
    show_findings(call, rows);
    call_check_complete(call);
    if (rows->len)
        call->status = STATUS_FOUND;
    else if (session->front_end->is_console)
        call_say(call, SEVERITY_INFO, "no differences");
}
