/* In a snapshot, `nodes` has two more columns. `position` keeps the order of discovery, which
 * settles ties in listings. `counters` has those of each port from 1 up, as LEB128 numbers. */
#include "backend/store/json_file.h"
#include "backend/store/loader.h"
#include "backend/store/numbers.h"
#include "backend/store/snapshot_tables.h"
#include "backend/store/stored_node.h"
#include "backend/text/text.h"

#include <math.h>
#include <pthread.h>

/* Nine times as many as 32,768 hosts and their switches have. */
#define MAX_SNAPSHOT_PORTS (1 << 21)
#define BATCH_BYTES (1 << 20)

/* One description of the format serves both ways: it writes if there is an `out`. */
typedef struct {
    GString *out;
    int64_t to_unix;
    NumberReader in;
} Coder;

static inline uint64_t code_number(Coder *coder, uint64_t number, uint64_t most)
{
    uint8_t bytes[LONGEST_NUMBER];

    if (!coder->out)
        return take_number(&coder->in, most);
    text_append(coder->out, (char *)bytes, put_number(bytes, number) - bytes);
    return number;
}

#define CODE(field, most) ((field) = (typeof(field))code_number(coder, field, most))

static void code_time(Coder *coder, int64_t *time)
{
    int64_t unix_time = (int64_t)code_number(coder, *time ? *time + coder->to_unix : 0,
                                             LAST_UNIX_SECOND * G_USEC_PER_SEC);

    if (!coder->out)
        *time = unix_time;
}

/* As the bits of an IEEE float. */
static void code_rate(Coder *coder, float *rate)
{
    union {
        float rate;
        uint32_t bits;
    } both = {*rate};

    CODE(both.bits, UINT32_MAX);
    coder->in.is_damaged |= both.rate < 0 || isinf(both.rate);
    *rate = both.rate;
}

static void code_errors(Coder *coder, ErrorTrack *errors)
{
    for (Counter counter = 0; counter < ERROR_COUNTERS; counter++) {
        code_rate(coder, &errors->rates[counter]);
        code_time(coder, &errors->bursts[counter].start);
        code_time(coder, &errors->bursts[counter].last_rise);
        CODE(errors->bursts[counter].count, UINT64_MAX);
        CODE(errors->bursts[counter].is_recalled, true);
    }
}

static void code_counters(Coder *coder, const Port *port)
{
    PortCounters *counters = &port->node->counters[port->number - 1];
    uint64_t totals[COUNTER_COUNT];

    if (!CODE(counters->status, READING_PARTITIONED))
        return;
    CODE(counters->known, COUNTER_BIT(COUNTER_COUNT) - 1);
    CODE(counters->saturated, COUNTER_BIT(COUNTER_COUNT) - 1);
    CODE(counters->reset_at, UINT32_MAX);
    code_time(coder, &counters->time);
    code_rate(coder, &counters->interval);
    counters_get_totals(counters, totals, COUNTER_COUNT);
    for (Counter counter = 0; counter < COUNTER_COUNT; counter++)
        CODE(totals[counter], UINT64_MAX);
    counters_set_totals(counters, totals);
    for (Counter counter = ERROR_COUNTERS; counter < COUNTER_COUNT; counter++)
        code_rate(coder, &counters->rates[counter - ERROR_COUNTERS]);
    for (unsigned age = CODE(counters->history_length, HISTORY_LENGTH); age; age--)
        for (Series series = 0; series < SERIES_COUNT; series++)
            CODE(port_rate_history(port)->steps[series][HISTORY_LENGTH - age], UINT8_MAX);
    if (code_number(coder, counters->baseline != NULL, true)) {
        counters->baseline = counters->baseline ?: g_new0(uint64_t, COUNTER_COUNT);
        for (Counter counter = 0; counter < COUNTER_COUNT; counter++)
            CODE(counters->baseline[counter], UINT64_MAX);
    }
    if (code_number(coder, counters->errors != NULL, true))
        code_errors(coder, counters->errors = counters->errors ?: g_new0(ErrorTrack, 1));
}

static void code_node(Coder *coder, Node *node)
{
    CODE(node->counters_of_note, true);
    FOR_EACH_PORT(node, port)
        code_counters(coder, port);
}

void snapshot_write_nodes(Database *database, const Snapshot *snapshot)
{
    g_autoptr(GString) bytes = g_string_new(NULL);

    database_run(database, "ALTER TABLE nodes ADD COLUMN position", "");
    database_run(database, "ALTER TABLE nodes ADD COLUMN counters", "");
    FOR_EACH_NODE(snapshot->fabric, node) {
        if (node->facts.presence == NODE_DISMISSED)
            continue;

        g_autofree StoredNode *record = stored_node_new(node, ALL_DATA);
        g_string_truncate(bytes, 0);
        if (node->counters)
            code_node(&(Coder){bytes, snapshot->to_unix}, node);
        stored_node_write(database, record);
        database_run(database, "UPDATE nodes SET position = ?, counters = ? WHERE guid = ?", "ibi",
                     (int64_t)node->index, bytes->str, bytes->len, node->guid);
    }
}

static void read_counters(Database *database, Node *node, Rows *row, int column)
{
    const uint8_t *bytes = sqlite3_column_blob(row, column);

    if (!bytes)
        return;

    Coder coder = {.in = {bytes, bytes + sqlite3_column_bytes(row, column)}};
    node->counters = g_new0(PortCounters, node->port_count);
    code_node(&coder, node);
    if (coder.in.is_damaged || coder.in.at != coder.in.end)
        database_set_damaged(database, "a node's counters make no sense");
}

/* Gives the bytes of its records. */
static size_t read_node(Loader *loader, int64_t guid)
{
    Database *database = loader->database;
    Rows *row = database_query(
        database, "SELECT " NODE_COLUMNS ", counters FROM nodes WHERE guid = ?", "i", guid);
    unsigned index = loader->deferred->len;

    if (database_next(database, row))
        loader_add(loader, stored_node_from_row(database, row));
    if (index == loader->deferred->len)
        return 0;

    const DeferredRecords *added = &g_array_index(loader->deferred, DeferredRecords, index);
    read_counters(database, added->node, row, sqlite3_column_count(row) - 1);
    return added->records.size;
}

/* Takes over an array of DeferredRecords. Gives NULL unless some make no sense. */
static void *add_records(void *data)
{
    g_autoptr(GArray) batch = data;
    Node *damaged = NULL;

    FOR_EACH_ELEMENT(const DeferredRecords, each, batch) {
        if (!stored_records_add_to(each->node, each->records))
            damaged = each->node;
        g_free(each->owner);
    }
    return damaged;
}

/* Cables and bit error rates are half of the work, so another thread unpacks each batch of them
 * while the next is read. */
static void read_in_batches(Loader *loader, Rows *order)
{
    pthread_t thread;
    bool is_running = false, has_more = true;

    while (has_more) {
        void *damaged = NULL;
        size_t bytes = 0;

        loader->deferred = g_array_new(FALSE, FALSE, sizeof(DeferredRecords));
        while (bytes < BATCH_BYTES && (has_more = database_next(loader->database, order)))
            bytes += read_node(loader, sqlite3_column_int64(order, 0));
        if (is_running)
            pthread_join(thread, &damaged);
        is_running = has_more && !pthread_create(&thread, NULL, add_records, loader->deferred);
        if ((!is_running && add_records(loader->deferred)) || damaged)
            database_set_damaged(loader->database, "a node's records make no sense");
    }
}

void snapshot_read_nodes(Database *database, Snapshot *snapshot)
{
    if (database_number(database, "SELECT total(max(0, port_count + 0) + 1) FROM nodes", "") >
        MAX_SNAPSHOT_PORTS)
        database_set_damaged(database, "it has more ports than the limit of 2,097,152");

    /* Sorting whole rows would copy most of the file. */
    Rows *order = database_query(database, "SELECT guid FROM nodes ORDER BY position", "");
    Loader loader = loader_new(database, snapshot->fabric, ALL_DATA);
    read_in_batches(&loader, order);
    loader_finish(&loader);
}
