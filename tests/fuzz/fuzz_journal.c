/* The input as each file of the state folder. What is read can be written and read again. */
#include "backend/store/acks_file.h"
#include "backend/store/event_json.h"
#include "backend/store/journal.h"
#include "backend/store/migration.h"
#include "backend/store/port_records.h"
#include "backend/store/update.h"
#include "backend/tables/events.h"
#include "backend/tables/health.h"
#include "tests/fuzz/fuzz.h"

#include <string.h>
#include <unistd.h>

#define SMALL_LOG 4

static void take_event(Event *event, void *log)
{
    int64_t writer;
    g_autofree char *line = event_to_json(event, 1);
    g_autoptr(Event) again = event_from_json(line, strlen(line), &writer);

    g_assert_nonnull(again);
    g_assert_cmpstr(again->text, ==, event->text);
    fuzz_check_text(event->details);
    event_log_add(log, event);
}

static void read_journal(const uint8_t *data, size_t size)
{
    g_autoptr(Session) session = fuzz_session(NULL, false);
    g_autoptr(EventLog) log = event_log_new(size % 2 ? SMALL_LOG : 0);
    g_autoptr(GPtrArray) events = g_ptr_array_new();
    unsigned damaged = 0, count = 0;

    fuzz_write_file("journal.jsonl", data, size);
    g_assert_true(journal_read(".", 0, size % 8, take_event, log, &damaged, NULL));
    g_assert_true(journal_read(".", INT64_MAX, 0, take_event, log, NULL, NULL));
    for (const GList *link = log->lines.head; link; link = link->next) {
        const LogLine *line = link->data;

        g_ptr_array_add(events, line->event);
        count += 1 + (line->folded ? line->folded->len : 0);
    }
    g_assert_cmpuint(count, ==, log->event_count);
    fuzz_check_table(&events_table, events, session, size);
}

static void read_last_seen(const uint8_t *data, size_t size)
{
    g_autoptr(Session) session = fuzz_session(fuzz_sample_fabric(), false);

    fuzz_write_file("last-seen", data, size);

    g_autoptr(Database) database = database_create(":memory:");
    migration_write(database, ".");

    g_autoptr(Remembered) remembered = remembered_read(database, NULL);
    remembered_restore(remembered, session->subnet->fabric);

    g_autoptr(StoreUpdate) update = store_update_whole(session->subnet->fabric, remembered);
    store_update_write(database, update, &(Look){0});
    g_assert_true(database_check(database, NULL));
    fuzz_check_fabric(session, size);
}

static void read_port_records(const uint8_t *data, size_t size)
{
    g_autoptr(GError) error = NULL;

    fuzz_write_file("ports.json", data, size);

    g_autoptr(PortRecords) records = port_records_read("ports.json", &error);
    g_assert_true(!records != !error);
    if (!records)
        return;
    g_assert_true(port_records_write("ports.json", records, NULL));

    g_autoptr(PortRecords) again = port_records_read("ports.json", &error);
    g_assert_no_error(error);
    g_assert_cmpuint(again->disabled->len, ==, records->disabled->len);
    g_assert_cmpuint(again->changes->len, ==, records->changes->len);
}

static void read_acks(const uint8_t *data, size_t size)
{
    fuzz_write_file("acks.json", data, size);

    g_autoptr(Acks) acks = acks_read("acks.json", NULL);
    if (acks) {
        g_autoptr(Session) session = fuzz_session(fuzz_sample_fabric(), false);
        g_autoptr(GPtrArray) rows = acks_list(acks, 0);
        Problems *problems = problems_renew(NULL, session->subnet->fabric, &(Criteria){0});

        fuzz_check_table(&acks_table, rows, session, size);
        acks_review(acks, session->subnet->fabric, problems, &(Criteria){0}, rows, rows);
        problems_free(problems);
        fuzz_check_fabric(session, size);
    }
    unlink("acks.json");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size && *data == 'i') {
        read_last_seen(data, size);
    } else {
        read_journal(data, size);
        read_port_records(data, size);
        read_acks(data, size);
    }
    return 0;
}
