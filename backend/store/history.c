#include "backend/store/history.h"

#include "backend/fabric/records.h"
#include "backend/store/error_totals.h"
#include "backend/store/stored_node.h"

#define CHANGE_COLUMNS "time, guid, port, fact, old, new"

/* A watcher of a large fabric takes minutes to read all counters once. */
#define CHECK_LASTS (15 * G_TIME_SPAN_MINUTE)

/* So much goes at a time, lest each write have to prune again. */
#define SLACK G_TIME_SPAN_HOUR
#define SHARE_PRUNED 10

static const char *text_at(Rows *row, int column, GStringChunk *texts)
{
    if (sqlite3_column_type(row, column) != SQLITE_TEXT)
        return NULL;
    return g_string_chunk_insert_const(texts, (const char *)sqlite3_column_text(row, column));
}

/* Of a port that had not been read since it was cabled: it may have had that total for long. */
static bool is_first_total(Rows *row)
{
    return (unsigned)sqlite3_column_int(row, 3) - FACT_FIRST_COUNTER < ERROR_COUNTERS &&
           sqlite3_column_type(row, 4) == SQLITE_NULL;
}

static StoredChange change_at(Rows *row, GStringChunk *texts)
{
    StoredChange change = {sqlite3_column_int64(row, 0),
                           sqlite3_column_int64(row, 1),
                           .port = (int16_t)sqlite3_column_int(row, 2),
                           .fact = sqlite3_column_int(row, 3),
                           .old_text = text_at(row, 4, texts),
                           .new_text = text_at(row, 5, texts)};

    change.old = sqlite3_column_int64(row, 4);
    change.new = sqlite3_column_int64(row, 5);
    return change;
}

/* A bit for each fact that is read with FDR10. */
static int64_t facts_of_fdr10(void)
{
    int64_t facts = 0;

#define PORT_FACT(number, type, name, of, ...) \
    facts |= (int64_t)(DATA_##of == DATA_FDR10) << number;
#include "backend/fabric/data.def"
    return facts;
}

/* The first reading of such a fact or of a record is no news, and there is one for every port. */
#define WANTED                                                         \
    "rowid >= ?1 AND NOT (old IS 0 AND"                                \
    " (port >= 0 AND ?2 >> fact & 1 OR fact >= ?7 AND fact % 10 = 0))" \
    " AND (time <= ?3 OR fact BETWEEN ?4 AND ?5) ORDER BY rowid"

void history_read(Database *database, uint64_t guid, int64_t first_row, int64_t until,
                  GArray *changes, GStringChunk *texts)
{
    Rows *rows =
        database_query(database,
                       guid ? "SELECT " CHANGE_COLUMNS " FROM changes WHERE guid = ?6 AND " WANTED
                            : "SELECT " CHANGE_COLUMNS " FROM changes WHERE ?6 = 0 AND " WANTED,
                       "iiiiiii", first_row, facts_of_fdr10(), until, (int64_t)FACT_PEER,
                       (int64_t)FACT_LINKED, guid, (int64_t)record_types[DATA_FIRMWARE].number);

    while (database_next(database, rows)) {
        if (!is_first_total(rows))
            g_array_append_vals(changes, (StoredChange[]){change_at(rows, texts)}, 1);
    }
}

StoredChange history_change_before(Database *database, const StoredChange *like, int64_t row,
                                   GStringChunk *texts)
{
    StoredChange found = {0};
    Rows *rows = database_query(database,
                                "SELECT " CHANGE_COLUMNS " FROM changes WHERE guid = ? AND port = ?"
                                " AND fact = ? AND rowid < ? ORDER BY rowid DESC LIMIT 1",
                                "iiii", like->guid, (int64_t)like->port, (int64_t)like->fact, row);

    while (database_next(database, rows))
        found = change_at(rows, texts);
    return found;
}

void history_former_peers(Database *database, uint64_t guid, GArray *guids)
{
    Rows *rows =
        database_query(database, "SELECT DISTINCT old FROM changes WHERE guid = ? AND fact = ?",
                       "ii", guid, (int64_t)FACT_PEER);

    database_collect(database, rows, guids);
}

/* Rows are in the order of their times, so halving finds the first that is later. An index would
 * make the store a third larger. */
int64_t history_row_after(Database *database, int64_t time)
{
    int64_t low = database_number(database, "SELECT min(rowid) FROM changes", "");
    int64_t high = database_number(database, "SELECT max(rowid) + 1 FROM changes", "");

    while (low < high) {
        int64_t middle = low + (high - low) / 2;

        if (database_number(database, "SELECT time FROM changes WHERE rowid >= ? LIMIT 1", "i",
                            middle) > time)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

int64_t history_step(Database *database, int64_t time, bool forwards)
{
    if (forwards)
        return database_number(database, "SELECT time FROM changes WHERE rowid >= ? LIMIT 1", "i",
                               history_row_after(database, time));
    return database_number(database,
                           "SELECT time FROM changes WHERE rowid < ? ORDER BY rowid DESC LIMIT 1",
                           "i", history_row_after(database, time - 1));
}

/* Of the store's own facts and of counters, 0 is a value; of all others it means unknown. */
#define IS_NEWS "(old != 0 OR old = 0 AND fact BETWEEN ? AND ?)"

int64_t history_step_to_news(Database *database, int64_t time, bool forwards)
{
    return database_number(database,
                           forwards ? "SELECT time FROM changes WHERE rowid >= ? AND " IS_NEWS
                                      " ORDER BY rowid LIMIT 1"
                                    : "SELECT time FROM changes WHERE rowid < ? AND " IS_NEWS
                                      " ORDER BY rowid DESC LIMIT 1",
                           "iii", history_row_after(database, time - !forwards), (int64_t)FACT_PEER,
                           (int64_t)FACT_FIRST_COUNTER + ERROR_COUNTERS - 1);
}

int64_t history_time_of_latest(Database *database, int64_t until, unsigned count)
{
    return database_number(database,
                           "SELECT time FROM changes WHERE rowid < ? AND " IS_NEWS
                           " ORDER BY rowid DESC LIMIT 1 OFFSET ?",
                           "iiii", history_row_after(database, until), (int64_t)FACT_PEER,
                           (int64_t)FACT_FIRST_COUNTER + ERROR_COUNTERS - 1, (int64_t)count);
}

Coverage history_coverage(Database *database, int64_t time)
{
    int64_t kept_since = database_property(database, "kept_since");
    int64_t before = database_number(
        database, "SELECT min(max(ended), ?1) FROM looks WHERE began <= ?1 AND ended >= ?2", "ii",
        time, kept_since);

    return (Coverage){
        kept_since,
        database_property(database, "was_pruned"),
        before,
        database_number(database, "SELECT min(began) FROM looks WHERE began > ? AND ended >= ?",
                        "ii", time, kept_since),
        database_property(database, "errors_since"),
        database_number(database,
                        "SELECT count(*) FROM error_checks WHERE began <= ? AND ended >= ?", "ii",
                        time, before - CHECK_LASTS),
    };
}

void history_note_errors_read(Database *database, int64_t now, bool were_judged)
{
    if (!database_property(database, "errors_since"))
        database_set_property(database, "errors_since", now);
    if (!were_judged)
        return;
    database_run(database,
                 "UPDATE error_checks SET ended = ?1 WHERE rowid = (SELECT max(rowid) FROM "
                 "error_checks) AND ended >= ?1 - ?2",
                 "ii", now, CHECK_LASTS);
    if (!database_number(database, "SELECT changes()", ""))
        database_run(database, "INSERT INTO error_checks VALUES (?1, ?1)", "i", now);
}

GArray *history_gaps(Database *database, int64_t since, int64_t until, int64_t shortest)
{
    GArray *gaps = g_array_new(FALSE, FALSE, sizeof(Gap));
    Gap gap = {since ?: database_property(database, "kept_since")};
    Rows *rows = database_query(
        database, "SELECT began, ended FROM looks WHERE ended > ? AND began < ? ORDER BY began",
        "ii", gap.since, until);

    for (bool has_more = gap.since; has_more;) {
        has_more = database_next(database, rows);
        gap.until = has_more ? sqlite3_column_int64(rows, 0) : until;
        if (gap.until - gap.since >= shortest)
            g_array_append_val(gaps, gap);
        gap.since = has_more ? MAX(gap.since, sqlite3_column_int64(rows, 1)) : until;
    }
    return gaps;
}

static void forget_until(Database *database, int64_t time)
{
    database_run(database, "DELETE FROM changes WHERE rowid < ?", "i",
                 history_row_after(database, time));
    database_run(database,
                 "DELETE FROM looks WHERE ended < ? AND rowid < (SELECT max(rowid) FROM looks)",
                 "i", time);
    database_run(database, "DELETE FROM error_checks WHERE ended < ?", "i", time);
    database_run(database, "DELETE FROM problems WHERE ended < ?", "i", time);
    database_run(database,
                 "DELETE FROM nodes WHERE presence = ? AND guid NOT IN (SELECT guid FROM changes)",
                 "i", (int64_t)NODE_DISMISSED);
    database_run(database, "DELETE FROM names WHERE guid NOT IN (SELECT guid FROM nodes)", "");
    database_set_property(database, "kept_since",
                          MAX(time, database_property(database, "kept_since")));
    database_set_property(database, "was_pruned", true);
}

static int64_t bytes_used(Database *database)
{
    return (database_number(database, "PRAGMA page_count", "") -
            database_number(database, "PRAGMA freelist_count", "")) *
           database_number(database, "PRAGMA page_size", "");
}

void history_prune(Database *database, int64_t now, unsigned days, int64_t bytes)
{
    int64_t oldest = now - days * G_TIME_SPAN_DAY;
    int64_t kept_since = database_property(database, "kept_since");

    if (kept_since && kept_since < oldest - SLACK)
        forget_until(database, oldest);
    for (int64_t time;
         bytes_used(database) > bytes &&
         (time = database_number(
              database,
              "SELECT time FROM changes WHERE rowid >= (SELECT min(rowid) FROM changes) +"
              " (SELECT count(*) FROM changes) / ? LIMIT 1",
              "i", (int64_t)SHARE_PRUNED));)
        forget_until(database, time);
}
