#include "backend/commands/event_listing.h"

#include "backend/commands/fabrics.h"
#include "backend/fabric/event_log.h"
#include "backend/fabric/plural.h"
#include "backend/store/fabric_name.h"
#include "backend/store/journal_scan.h"
#include "backend/store/state.h"
#include "backend/subnet/past.h"
#include "backend/subnet/site.h"
#include "backend/tables/events.h"
#include "backend/tables/fabrics.h"

#include <errno.h>
#include <unistd.h>

#define SLICE (4 * G_TIME_SPAN_MILLISECOND)
#define STEPS_PER_CLOCK_CHECK 64

struct EventListing {
    Call *call;
    bool unfolded;
    int64_t since, until;
    unsigned limit, left_out;

    GPtrArray *folders;
    GPtrArray *names; /* of the fabric of each folder, interned; NULL where none is needed */
    unsigned folders_read;
    JournalScan *scan;
    int64_t reached; /* the time of the latest event read; INT64_MAX at the scan's end */
    EventLog *log;   /* the lines that later events may still change */
    GPtrArray *rows;
};

bool call_wants_event(Call *call, const Event *event)
{
    return event_is_wanted(event, call->query->filter, call_option(call, "all"), call->subnet);
}

static void take_saved_events(EventListing *listing);

/* A watcher of several fabrics lists each by itself; the console lists them all. */
static void keep_chosen_folder(EventListing *listing)
{
    Call *call = listing->call;
    const Settings *settings = &call->session->settings;
    g_autoptr(GError) error = NULL;

    if (call->session->first->next ? !call_is_one_of_several(call)
                                   : !settings_choose_a_fabric(settings) ||
                                         (listing->folders->len == 1 && !settings->fabric))
        return;

    char *folder = subnet_state_folder(call->subnet, &error);
    g_ptr_array_set_size(listing->folders, 0);
    if (folder) {
        g_ptr_array_add(listing->folders, folder);
    } else if (!call_option(call, "follow")) {
        call->status = error_status(error);
        call_say(call, SEVERITY_ERROR, "%s", error->message);
    }
}

static void name_folders(EventListing *listing)
{
    g_autoptr(GPtrArray) fabrics =
        listing->folders->len > 1 ? site_fabrics(&listing->call->session->settings, false) : NULL;

    FOR_EACH(const char, folder, listing->folders) {
        const SiteFabric *fabric = fabrics ? site_with_folder(fabrics, folder) : NULL;
        const char *name = fabric ? fabric->name : fabric_name_read(folder);

        g_ptr_array_add(listing->names, (char *)name);
        if (name)
            query_show_fabric(listing->call->query);
    }
}

EventListing *event_listing_new(Call *call, int64_t since, unsigned limit)
{
    g_autofree char *root = state_root(call->session->settings.state_dir);
    EventListing *listing = g_new(EventListing, 1);

    *listing = (EventListing){
        .call = call,
        .unfolded = call_option(call, "all"),
        .since = since,
        .until = INT64_MAX,
        .limit = limit,
        .folders = state_subnets(root),
        .names = g_ptr_array_new(),
        .log = event_log_new(0),
        .rows = g_ptr_array_new_with_free_func((GDestroyNotify)event_free),
    };
    if (call->subnet->state_folder) {
        g_ptr_array_set_size(listing->folders, 0);
        g_ptr_array_add(listing->folders, g_strdup(call->subnet->state_folder));
        listing->until = subnet_now(call->subnet);
    } else if (subnet_judging(call->subnet)) {
        g_ptr_array_set_size(listing->folders, 0);
        take_saved_events(listing);
    } else if (access(root, R_OK | X_OK) && errno != ENOENT) {
        call->status = ERROR_FABRIC;
        call_say(call, SEVERITY_ERROR, "cannot read %s: %s", root, g_strerror(errno));
    } else if (!listing->folders->len && !call_option(call, "follow")) {
        call_say(call, SEVERITY_INFO, "there is no journal in %s", root);
    } else {
        keep_chosen_folder(listing);
    }
    name_folders(listing);
    return listing;
}

void event_listing_free(EventListing *listing)
{
    journal_scan_free(listing->scan);
    event_log_free(listing->log);
    g_ptr_array_unref(listing->folders);
    g_ptr_array_unref(listing->names);
    g_ptr_array_unref(listing->rows);
    g_free(listing);
}

static void sort_and_trim(EventListing *listing)
{
    GPtrArray *rows = listing->rows;
    unsigned surplus = listing->limit ? rows->len - MIN(rows->len, listing->limit) : 0;

    rows_sort(rows->pdata, rows->len, table_column(&events_table, "time", NULL), false,
              listing->call->subnet);
    if (surplus)
        g_ptr_array_remove_range(rows, 0, surplus);
    listing->left_out += surplus;
}

static bool take_if_wanted(EventListing *listing, Event **event)
{
    if (!call_wants_event(listing->call, *event))
        return false;
    g_ptr_array_add(listing->rows, g_steal_pointer(event));
    if (listing->rows->len == 2 * listing->limit)
        sort_and_trim(listing);
    return true;
}

/* List an incident as one line, unless only some of its events pass the filter. */
static void take_line(EventListing *listing, LogLine *line)
{
    if (!take_if_wanted(listing, &line->event))
        for (unsigned i = 0; line->folded && i < line->folded->len; i++)
            take_if_wanted(listing, (Event **)&line->folded->pdata[i]);
    log_line_free(line);
}

static void take_saved_event(EventListing *listing, const Event *saved, bool is_folded)
{
    if (saved->time >= listing->since)
        event_log_restore(listing->log, event_copy(saved), is_folded && !listing->unfolded);
}

/* A snapshot's events, which are folded already. */
static void take_saved_events(EventListing *listing)
{
    for (const GList *item = listing->call->subnet->events->lines.head; item; item = item->next) {
        const LogLine *line = item->data;

        take_saved_event(listing, line->event, false);
        for (unsigned i = 0; line->folded && i < line->folded->len; i++)
            take_saved_event(listing, line->folded->pdata[i], line->event->time >= listing->since);
    }
    for (LogLine *line; (line = event_log_take_settled(listing->log, INT64_MAX));)
        take_line(listing, line);
}

static void read_event(EventListing *listing)
{
    g_autoptr(Event) event = NULL;
    bool goes_on = journal_scan_step(listing->scan, &event, NULL);

    if (event)
        event->fabric = listing->names->pdata[listing->folders_read];
    if (!goes_on) {
        listing->reached = INT64_MAX;
    } else if (event && event->time > listing->until) {
        return;
    } else if (event && listing->unfolded) {
        take_if_wanted(listing, &event);
    } else if (event) {
        listing->reached = event->time;
        event_log_add(listing->log, g_steal_pointer(&event));
    }
}

static void end_scan(EventListing *listing)
{
    g_autoptr(JournalScan) scan = g_steal_pointer(&listing->scan);
    const char *folder = listing->folders->pdata[listing->folders_read++];
    unsigned damaged = journal_scan_damaged(scan);
    Call *call = listing->call;

    if (journal_scan_error(scan)) {
        call->status = ERROR_FABRIC;
        call_say(call, SEVERITY_ERROR, "%s", journal_scan_error(scan)->message);
    }
    if (damaged)
        call_say(call, SEVERITY_WARNING, "%s: %u damaged line%s of the journal skipped", folder,
                 damaged, plural(damaged, "s"));
    listing->reached = 0;
}

/* False when nothing is left to do. */
static bool step(EventListing *listing)
{
    LogLine *settled = event_log_take_settled(listing->log, listing->reached);

    if (settled)
        take_line(listing, settled);
    else if (listing->reached == INT64_MAX)
        end_scan(listing);
    else if (listing->scan)
        read_event(listing);
    else if (listing->folders_read < listing->folders->len)
        listing->scan =
            journal_scan_new(listing->folders->pdata[listing->folders_read], listing->since, 0);
    else
        return false;
    return true;
}

GPtrArray *event_listing_advance(EventListing *listing)
{
    int64_t deadline = g_get_monotonic_time() + SLICE;

    for (unsigned steps = 1; step(listing); steps++)
        if (steps % STEPS_PER_CLOCK_CHECK == 0 && g_get_monotonic_time() > deadline)
            return NULL;
    sort_and_trim(listing);
    if (listing->left_out)
        call_say(listing->call, SEVERITY_WARNING,
                 "these are the latest %u of %u lines; a filter finds older ones", listing->limit,
                 listing->limit + listing->left_out);
    return listing->rows;
}
