#include "backend/commands/history.h"

#include "backend/store/history.h"
#include "backend/store/store.h"
#include "backend/subnet/past.h"
#include "backend/tables/history.h"
#include "backend/text/text.h"
#include "backend/text/times.h"

/* More could not be sorted or filtered between two keys. */
#define ROWS_IN_CONSOLE 5000

const Option history_options[] = {
    {"since", "TIME", "Only from a while ago (2h) or from a date (2025-03-09T14:00) on"},
    {"until", "TIME", "Only up to then"},
    {0},
};

static bool read_time(Call *call, const char *option, int64_t *time, GError **error)
{
    return !call_option(call, option) || past_time_parse(call_option(call, option), time, error);
}

/* Months of a large fabric's changes would hold up the keys for seconds. */
static int64_t start_in_console(Call *call, const char *folder, int64_t since, int64_t until)
{
    if (!call->session->front_end->is_console || since || !filter_is_empty(call->query->filter))
        return since;

    g_autoptr(Database) database = store_open(folder);
    int64_t start = history_time_of_latest(database, until, ROWS_IN_CONSOLE);
    if (start)
        call_say(call, SEVERITY_INFO, "changes before %s are left out; give a filter or --until",
                 time_for_people(start).text);
    return start;
}

static void show_history(Call *call, const History *history)
{
    GPtrArray *rows = history_rows(history);
    unsigned surplus =
        call->session->front_end->is_console ? rows->len - MIN(rows->len, ROWS_IN_CONSOLE) : 0;

    /* history_new() has applied it. Applied again, it would drop the hosts' leaves and uplinks. */
    filter_lift(call->query->filter);
    if (surplus) {
        g_ptr_array_remove_range(rows, 0, surplus);
        call_say(call, SEVERITY_INFO, "%u older changes are left out; give a filter or --until",
                 surplus);
    }
    if (rows->len || call->format != FORMAT_TEXT)
        call_show_rows(call, rows);
    else
        call_say(call, SEVERITY_INFO, "no such change is recorded");
}

static void follow_filter_of_views(Call *call)
{
    const FrontEnd *front_end = call->session->front_end;
    const char *text = front_end->filter ? front_end->filter(call->session) : NULL;
    g_auto(GStrv) words = text && !call->arg_count ? text_split_words(text, NULL) : NULL;
    g_autoptr(GPtrArray) kept = g_ptr_array_new();

    for (char **word = words; word && *word; word++) {
        if (filter_word_suits(&history_table, *word))
            g_ptr_array_add(kept, *word);
        else
            call_say(call, SEVERITY_WARNING, "%s does not apply to the history", *word);
    }
    g_ptr_array_add(kept, NULL);

    Filter *filter = kept->len > 1 ? filter_new(&history_table, (char **)kept->pdata, NULL) : NULL;
    if (!filter)
        return;
    filter_free(call->query->filter);
    call->query->filter = filter;
}

void run_history(Call *call)
{
    /* The console lists changes after --at too, so that the user can go to them. */
    const char *at = call->session->front_end->is_console ? NULL : call->session->options.at;
    int64_t since = 0, until = TIME_LATEST;
    GError *error = NULL;

    if (call->session->options.load || call->session->options.load_cache)
        return call_fail(call, ERROR_INPUT, "a saved fabric has no history");
    if ((at && !past_time_parse(at, &until, &error)) || !read_time(call, "since", &since, &error) ||
        !read_time(call, "until", &until, &error))
        return call_fail_with(call, error);
    if (since > until)
        return call_fail(call, ERROR_INPUT, "--since is later than --until");
    follow_filter_of_views(call);

    g_autofree char *folder = subnet_state_folder(call->subnet, &error);
    g_autoptr(History) history =
        folder && store_check_begun(folder, &error)
            ? history_new(call->subnet, folder, call->query->filter,
                          start_in_console(call, folder, since, until), until, &error)
            : NULL;
    if (!history)
        return call_fail_with(call, error);

    g_autofree char *unknown = history_unknown_names(history);
    if (unknown) {
        call_say(call, SEVERITY_WARNING, "no node of this subnet has been seen with the name %s",
                 unknown);
        call->status = ERROR_INPUT;
    }
    show_history(call, history);

    g_autofree char *gaps = subnet_describe_gaps(folder, since, until);
    if (gaps && call->format == FORMAT_TEXT)
        call_say(call, SEVERITY_INFO, "%s", gaps);
}
