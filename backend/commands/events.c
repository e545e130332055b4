/* events: the journal, and with --follow the headless watcher. */
#include "backend/tables/events.h"

#include "backend/commands/command.h"
#include "backend/commands/config/variables.h"
#include "backend/commands/event_listing.h"
#include "backend/commands/history.h"
#include "backend/commands/notify/notify.h"
#include "backend/tables/fabrics.h"
#include "backend/tables/history.h"
#include "backend/tables/write.h"

#include <glib-unix.h>
#include <unistd.h>

#define STATUS_CHECK_MS 50
/* More could not be sorted or filtered between two keys. */
#define LINES_IN_CONSOLE 5000

typedef struct {
    Call *call; /* NULL unless one follows */
    unsigned timer, output_source;
    TrapState traps;    /* as last printed */
    int64_t past_until; /* what is no later has been printed from the journal */
} Follower;

static const StateType follower_state = {sizeof(Follower)};

static Follower *follower(Session *session)
{
    return session_state(session, &follower_state);
}

static void print_event(Session *session, const Event *event)
{
    Call *call = follower(session)->call;

    if (!call || !call_wants_event(call, event) ||
        (event->origin != ORIGIN_STORED && event->time <= follower(session)->past_until))
        return;

    g_autoptr(GString) line = g_string_new(NULL);
    row_append(line, call->query, event, session->subnet);
    /* A line that has been printed cannot be replaced. */
    if (event->role == ROLE_AMENDMENT && event->origin != ORIGIN_STORED &&
        call->format == FORMAT_TEXT && !call->query->columns_named)
        g_string_insert(line, (gssize)line->len - 1, " (amends the earlier line)");
    call_show_text(call, NULL, line->str);
}

/* What the console's status line would show. */
static gboolean say_status(void *data)
{
    static const char *const texts[] = {
        [TRAPS_LIVE] = "traps are live",
        [TRAPS_FOLLOWING] = "traps are live, through another ibconsole",
        [TRAPS_NO_SM] = "no traps, since no subnet manager answers",
        [TRAPS_UNAVAILABLE] = "traps are unavailable",
    };
    Session *session = data;
    const FabricStatus *status = &session->subnet->fabric->status;

    if (texts[status->traps] && status->traps != follower(session)->traps) {
        follower(session)->traps = status->traps;
        session_say(session, SEVERITY_INFO, "watching from %s/%u: %s", status->adapter,
                    status->adapter_port, texts[status->traps]);
    }
    return G_SOURCE_CONTINUE;
}

/* As after `| head`. The next write would fail too, but a calm fabric may never cause one. */
static gboolean on_reader_gone(int fd, GIOCondition condition, void *session)
{
    ((Session *)session)->quitting = true;
    return G_SOURCE_CONTINUE;
}

/* A signal is the way to end a watcher, so it is no failure. */
static void stop_following(Call *call)
{
    g_source_remove(follower(call->session)->timer);
    g_source_remove(follower(call->session)->output_source);
    *follower(call->session) = (Follower){0};
    call_end_wait(call);
}

/* In one go, so that no new event comes between. */
static void print_past(Call *call)
{
    g_autoptr(EventListing) listing = g_steal_pointer(&call->data);
    const GPtrArray *past;

    call->free_data = NULL;
    while (!(past = event_listing_advance(listing)))
        continue;
    FOR_EACH(const Event, event, past)
        print_event(call->session, event);
    if (past->len)
        follower(call->session)->past_until =
            MIN(((Event *)past->pdata[past->len - 1])->time, g_get_real_time());
}

static void follow(Call *call)
{
    g_autoptr(GString) heading = g_string_new(NULL);

    subnet_watch(call->subnet);
    if (subnet_name(call->subnet))
        query_show_fabric(call->query);
    heading_append(heading, call->query);
    for (Session *other = call->session->first; other; other = other->next)
        if (follower(other)->call)
            g_string_truncate(heading, 0);
    call_show_text(call, NULL, heading->str);
    *follower(call->session) = (Follower){
        call, g_timeout_add(STATUS_CHECK_MS, say_status, call->session),
        g_unix_fd_add(STDOUT_FILENO, G_IO_ERR | G_IO_HUP, on_reader_gone, call->session)};
    call->interrupted = stop_following;
    call_begin_wait(call);
    if (call->data)
        print_past(call);
}

static const char *why_not_follow(const Call *call)
{
    if (call->session->front_end->is_console)
        return "is for the shell; the console's log follows by itself";
    if (!session_is_live(call->session))
        return "needs a live fabric, not a saved one";
    return call->query->sort ? "cannot go with --sort" : NULL;
}

/* Works in slices, so that keys and the screen are served in between. */
static void list_events(Call *call)
{
    GPtrArray *rows = event_listing_advance(call->data);

    if (rows)
        call_show_rows(call, rows);
    else
        call_after(call, 0, list_events);
}

static void start_events(Call *call)
{
    const char *since = call_option(call, "since");
    bool follows = call_option(call, "follow"), in_console = call->session->front_end->is_console;
    GError *error = NULL;
    int64_t start = 0;

    if (since && !moment_parse(since, &start, &error))
        return call_fail_with(call, error);
    if (!follows && call_option(call, "syslog"))
        return call_fail(call, ERROR_INPUT, "--syslog needs --follow");
    if (follows && why_not_follow(call))
        return call_fail(call, ERROR_INPUT, "--follow %s", why_not_follow(call));

    if (since || !follows) {
        call->data = event_listing_new(call, start, in_console ? LINES_IN_CONSOLE : 0);
        call->free_data = (GDestroyNotify)event_listing_free;
    }
    if (call_option(call, "syslog"))
        variable_set(call->session, variable_find("syslog"), "on", NULL);
    call->session->settings.is_watcher |= follows;
    if (follows)
        call_await_fabric(call, follow);
    else
        list_events(call);
}

/* A snapshot has its own events, so it is read first. */
static void run_events(Call *call)
{
    call_await_file(call, start_events);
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
    {"history", "[FILTER]", "List what changed, oldest first",
     "It needs no fabric. Naming hosts, as in gpu[001-016], includes their leaves and those "
     "leaves' uplinks.",
     ANYWHERE, .options = history_options, .table = &history_table, .filters = true,
     .run = run_history},
    {0},
};

const CommandGroup event_commands = {
    .title = "Events",
    .commands = commands,
    .variables = notify_variables,
    .closed = notify_stop,
    .event = on_event,
};
