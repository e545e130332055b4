/* What a follower of the journal sees at one look, which no second process can be timed to show. */
#include "backend/store/journal.h"
#include "backend/store/journal_scan.h"

#include <glib/gstdio.h>

#define TWO_LINES 200 /* bytes at which a file is full */

typedef struct {
    char *folder;
    Journal *writer, *follower;
} Pair;

static void note(Event *event, void *texts)
{
    g_string_append(texts, event->text);
    event_free(event);
}

static void assert_follower_sees(Pair *pair, unsigned history, const char *expected)
{
    g_autoptr(GString) texts = g_string_new(NULL);

    journal_follow(pair->follower, history, note, texts);
    g_assert_cmpstr(texts->str, ==, expected);
}

/* An event for each letter. */
static void append(Journal *journal, const char *letters)
{
    for (; *letters; letters++) {
        g_autoptr(Event) event =
            event_new(SEVERITY_INFO, SOURCE_POLL, EVENT_MESSAGE, "%c", *letters);

        g_assert_true(journal_append(journal, event, NULL));
    }
}

static void set_up(Pair *pair, const void *unused)
{
    pair->folder = g_dir_make_tmp(NULL, NULL);
    pair->writer = journal_new(pair->folder, TWO_LINES);
    pair->follower = journal_new(pair->folder, TWO_LINES);
}

static void tear_down(Pair *pair, const void *unused)
{
    g_autoptr(GDir) listing = g_dir_open(pair->folder, 0, NULL);

    for (const char *name; (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(pair->folder, name, NULL);
        g_unlink(path);
    }
    g_rmdir(pair->folder);
    journal_free(pair->writer);
    journal_free(pair->follower);
    g_free(pair->folder);
}

static void test_new_files_are_read_at_once(Pair *pair, const void *unused)
{
    assert_follower_sees(pair, 1, "");
    append(pair->writer, "a");
    assert_follower_sees(pair, 1, "a");
    append(pair->writer, "bcdef");
    append(pair->follower, "-");
    append(pair->writer, "g");
    assert_follower_sees(pair, 1, "bcdefg");
    assert_follower_sees(pair, 1, "");
}

static void test_history_spans_files(Pair *pair, const void *unused)
{
    append(pair->writer, "abcdefg");
    for (unsigned history = 1; history <= 8; history++) {
        journal_free(pair->follower);
        pair->follower = journal_new(pair->folder, TWO_LINES);
        assert_follower_sees(pair, history, &"abcdefg"[7 - MIN(history, 7)]);
    }
}

static void test_a_removed_file_brings_no_old_events_back(Pair *pair, const void *unused)
{
    g_autofree char *path = journal_file_path(pair->folder, 0);

    append(pair->writer, "abc");
    assert_follower_sees(pair, 9, "abc");
    g_unlink(path);
    assert_follower_sees(pair, 9, "");
    append(pair->writer, "d");
    assert_follower_sees(pair, 9, "d");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add("/journal/new-files", Pair, NULL, set_up, test_new_files_are_read_at_once,
               tear_down);
    g_test_add("/journal/history", Pair, NULL, set_up, test_history_spans_files, tear_down);
    g_test_add("/journal/removed", Pair, NULL, set_up,
               test_a_removed_file_brings_no_old_events_back, tear_down);
    return g_test_run();
}
