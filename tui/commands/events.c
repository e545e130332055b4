/* events: the journal, and with --follow the headless watcher. */
#include "tui/tables/events.h"

#include "backend/fabric/event_log.h"
#include "backend/files/journal.h"
#include "backend/files/state.h"
#include "tui/commands/command.h"
#include "tui/notify.h"
#include "tui/tables/write.h"

#define STATUS_CHECK_MS 50

typedef struct {
    Call *call; /* NULL unless one follows */
    unsigned timer;
    TrapState traps; /* as last told */
} Follower;

static const StateType follower_state = {sizeof(Follower)};

static Follower *follower(Session *session)
{
    return session_state(session, &follower_state);
}

static bool is_wanted(Call *call, const Event *event)
{
    return event_is_wanted(event, call->query->filter, call_option(call, "all"), call->session);
}

static void add_to_log(Event *event, void *log)
{
    event_log_add(log, event);
}

static void add_to_array(Event *event, void *events)
{
    g_ptr_array_add(events, event);
}

/* A line stands for what is folded into it, unless only some of that passes the filter. */
static void take_lines(Call *call, const EventLog *log, GPtrArray *rows)
{
    for (const GList *link = log->lines.head; link; link = link->next) {
        const LogLine *line = link->data;

        if (is_wanted(call, line->event)) {
            g_ptr_array_add(rows, event_copy(line->event));
            continue;
        }
        for (unsigned i = 0; line->folded && i < line->folded->len; i++)
            if (is_wanted(call, line->folded->pdata[i]))
                g_ptr_array_add(rows, event_copy(line->folded->pdata[i]));
    }
}

static void read_subnet(Call *call, const char *folder, int64_t since, GPtrArray *rows)
{
    bool unfolded = call_option(call, "all");
    g_autoptr(EventLog) log = event_log_new(0);
    g_autoptr(GError) error = NULL;
    unsigned damaged = 0;

    if (!journal_read(folder, since, 0, unfolded ? add_to_array : add_to_log,
                      unfolded ? (void *)rows : log, &damaged, &error)) {
        call->status = ERROR_FABRIC;
        call_say(call, SEVERITY_ERROR, "%s", error->message);
    }
    if (damaged)
        call_say(call, SEVERITY_WARNING, "%s: %u damaged line%s of the journal skipped", folder,
                 damaged, damaged == 1 ? "" : "s");
    take_lines(call, log, rows);
}

/* Of every subnet that this machine has seen, oldest first. */
static GPtrArray *read_journals(Call *call, int64_t since)
{
    g_autofree char *root = state_root(call->session->settings.state_dir);
    g_autoptr(GPtrArray) folders = state_subnets(root);
    GPtrArray *rows = g_ptr_array_new_with_free_func((GDestroyNotify)event_free);

    if (!folders->len && !call_option(call, "follow"))
        call_say(call, SEVERITY_INFO, "there is no journal in %s", root);
    for (unsigned i = 0; i < folders->len; i++)
        read_subnet(call, folders->pdata[i], since, rows);
    rows_sort(rows->pdata, rows->len, table_column(&events_table, "time", NULL), false,
              call->session);
    return rows;
}

static void print_event(Session *session, const Event *event)
{
    Call *call = follower(session)->call;

    if (!call || !is_wanted(call, event))
        return;

    g_autoptr(GString) line = g_string_new(NULL);
    row_append(line, call->query, event, session);
    /* A line that has been printed cannot be replaced. */
    if (event->role == ROLE_AMENDMENT && event->origin != ORIGIN_STORED &&
        call->format == FORMAT_TEXT && !call->query->columns_named)
        g_string_insert(line, (gssize)line->len - 1, " (amends the earlier line)");
    call_show_text(call, NULL, line->str);
}

/* What the console's status line would show. */
static gboolean tell_status(void *data)
{
    static const char *const texts[] = {
        [TRAPS_LIVE] = "traps are live",
        [TRAPS_FOLLOWING] = "traps are live, through another ibconsole",
        [TRAPS_NO_SM] = "no traps, since no subnet manager answers",
        [TRAPS_UNAVAILABLE] = "traps are unavailable",
    };
    Session *session = data;
    const FabricStatus *status = &session->fabric->status;

    if (texts[status->traps] && status->traps != follower(session)->traps) {
        follower(session)->traps = status->traps;
        session_say(session, SEVERITY_INFO, "watching from %s/%u: %s", status->adapter,
                    status->adapter_port, texts[status->traps]);
    }
    return G_SOURCE_CONTINUE;
}

/* A signal is the way to end a watcher, so it is no failure. */
static void stop_following(Call *call)
{
    g_source_remove(follower(call->session)->timer);
    *follower(call->session) = (Follower){0};
    call_release(call);
}

static void follow(Call *call)
{
    g_autoptr(GString) heading = g_string_new(NULL);

    session_watch(call->session);
    heading_append(heading, call->query);
    call_show_text(call, NULL, heading->str);
    *follower(call->session) =
        (Follower){call, g_timeout_add(STATUS_CHECK_MS, tell_status, call->session)};
    call->interrupted = stop_following;
    call_hold(call);
    if (!call_option(call, "since"))
        return;

    g_autoptr(GPtrArray) past = read_journals(call, *(int64_t *)call->data);
    for (unsigned i = 0; i < past->len; i++)
        print_event(call->session, past->pdata[i]);
}

static const char *why_not_follow(const Call *call)
{
    if (call->session->front_end->is_console)
        return "is for the shell; the console's log follows by itself";
    if (session_is_offline(call->session))
        return "needs a live fabric, not a saved one";
    return call->query->sort ? "cannot go with --sort" : NULL;
}

static void run_events(Call *call)
{
    const char *since = call_option(call, "since");
    GError *error = NULL;

    call->data = g_new0(int64_t, 1);
    call->free_data = g_free;
    if (since && !moment_parse(since, call->data, &error)) {
        call_fail_with(call, error);
    } else if (!call_option(call, "follow") && call_option(call, "syslog")) {
        call_fail(call, ERROR_INPUT, "--syslog needs --follow");
    } else if (!call_option(call, "follow")) {
        g_autoptr(GPtrArray) rows = read_journals(call, *(int64_t *)call->data);

        call_show_rows(call, rows);
    } else if (why_not_follow(call)) {
        call_fail(call, ERROR_INPUT, "--follow %s", why_not_follow(call));
    } else {
        if (call_option(call, "syslog"))
            variable_set(call->session, variable_find("syslog"), "on", NULL);
        call_await_fabric(call, follow);
    }
}

static void on_event(Session *session, const Event *event)
{
    notify_event(session, event);
    print_event(session, event);
}

static const Option options[] = {
    {"since", "TIME", "Only from a while ago (2h) or from a date (2025-03-09T14:00) on"},
    {"all", NULL, "Also multicast notices, and each event that is folded into an incident"},
    {"follow", NULL, "Watch the fabric, and print events as they come", .letter = 'f'},
    {"syslog", NULL, "With --follow, send events to syslog too"},
    {0},
};

static const Command commands[] = {
    {"events", "[FILTER]", "List the journal, or watch the fabric",
     "Listing needs no fabric. An incident, such as a switch that died with its hosts, is one "
     "line. With --follow it subscribes to traps, patrols, writes the journal and runs the hook, "
     "as the console does, until it is interrupted.",
     ANYWHERE, .options = options, .table = &events_table, .filters = true, .run = run_events},
    {0},
};

const CommandGroup event_commands = {
    .title = "Events",
    .commands = commands,
    .variables = notify_variables,
    .closed = notify_stop,
    .event = on_event,
};
