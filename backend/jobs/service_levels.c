#include "backend/jobs/service_levels.h"

#include <string.h>

#define SA_WINDOW 4
/* Each lost packet stalls a table for 2 s. This is as long as the kernel waits for the rest. */
#define TABLE_TIMEOUT_MS 40000
/* A hardened SA ignores table queries, so after this part of -t each path is asked for. */
#define TABLE_HEAD_START 5
#define TABLE_LIFETIME G_TIME_SPAN_HOUR
#define SILENCE_LIFETIME G_TIME_SPAN_MINUTE

#define PATH_REVERSIBLE_BYTE 49
enum { BY_DGID = 1 << 2, BY_SGID = 1 << 3, BY_REVERSIBLE = 1 << 11, BY_PATH_COUNT = 1 << 12 };

typedef struct {
    Engine *engine;
    uint8_t levels[MAX_UNICAST_LID + 1]; /* the SL plus 1; 0 until the SA has been asked */
    bool awaiting_table;
    Timer *head_start;
    unsigned table_sm_lid;
    int64_t table_expires, silent_until;
    GQueue waiting, asked; /* Question */
} Levels;

typedef struct {
    Levels *levels;
    unsigned lid;
    uint64_t guid;
    void (*known)(void *data);
    void *data;
} Question;

static void *levels_new(Engine *engine)
{
    Levels *levels = g_new0(Levels, 1);

    levels->engine = engine;
    return levels;
}

static void levels_free(void *service)
{
    Levels *levels = service;

    g_list_free_full(levels->waiting.head, g_free);
    g_list_free_full(levels->asked.head, g_free);
    g_free(levels);
}

static const ServiceType levels_type = {levels_new, NULL, levels_free};

static bool sa_may_answer(const Levels *levels)
{
    return device_port(levels->engine->device)->sm_lid &&
           g_get_monotonic_time() >= levels->silent_until;
}

static int level_of(const Levels *levels, unsigned lid)
{
    return levels->levels[lid] ? levels->levels[lid] - 1 : sa_may_answer(levels) ? -1 : 0;
}

/* One reversible path from the local port to one with this GUID, or to each for 0. OpenSM would
 * search all its ports for a destination that is given by LID. */
static void ask_sa(Levels *levels, uint64_t guid, MadHandler *handler, void *data)
{
    const LocalPort *local = device_port(levels->engine->device);
    uint64_t gid[] = {GUINT64_TO_BE(local->subnet_prefix), GUINT64_TO_BE(local->guid)};
    uint8_t record[IB_SA_PR_RECSZ] = {[PATH_REVERSIBLE_BYTE] = 0x80};
    MadRequest request = {
        .class = MAD_SA,
        .priority = PRIORITY_FOLLOW_UP,
        .method = guid ? IB_MAD_METHOD_GET : IB_MAD_METHOD_GET_TABLE,
        .attribute = IB_SA_ATTR_PATHRECORD,
        .key = levels->engine->settings->sa_key,
        .component_mask = BY_SGID | BY_REVERSIBLE | BY_PATH_COUNT | (guid ? BY_DGID : 0),
        .payload = record,
        .payload_size = sizeof record,
        .timeout_ms = guid ? 0 : TABLE_TIMEOUT_MS,
    };

    mad_set_array(record, 0, IB_SA_PR_SGID_F, gid);
    gid[1] = GUINT64_TO_BE(guid);
    if (guid)
        mad_set_array(record, 0, IB_SA_PR_DGID_F, gid);
    mad_set_field(record, 0, IB_SA_PR_NPATH_F, 1);
    scheduler_submit(levels->engine->scheduler, &request, handler, data);
}

static void on_path(const MadReply *reply, void *data);

/* The ports of a switch share a LID, and one answer serves them all. */
static bool is_being_asked(const Levels *levels, const Question *question)
{
    for (const GList *link = levels->asked.head; link; link = link->next)
        if (((const Question *)link->data)->lid == question->lid)
            return true;
    return false;
}

static void answer_waiting(Levels *levels)
{
    while (!levels->awaiting_table && levels->waiting.length && levels->asked.length < SA_WINDOW &&
           !is_being_asked(levels, levels->waiting.head->data)) {
        Question *question = g_queue_pop_head(&levels->waiting);

        if (level_of(levels, question->lid) < 0) {
            g_queue_push_tail(&levels->asked, question);
            ask_sa(levels, question->guid, on_path, question);
        } else {
            question->known(question->data);
            g_free(question);
        }
    }
}

static void on_path(const MadReply *reply, void *data)
{
    Question *question = data;
    Levels *levels = question->levels;

    if (reply->outcome == MAD_ANSWERED)
        levels->levels[question->lid] = mad_get_field(reply->data, 0, IB_SA_PR_SL_F) + 1;
    else if (reply_is_from_sa(reply))
        levels->levels[question->lid] = reply->status == SA_NO_RECORDS ? NO_PATH + 1 : 1;
    else
        levels->silent_until = g_get_monotonic_time() + SILENCE_LIFETIME;
    g_queue_remove(&levels->asked, question);
    g_queue_push_head(&levels->waiting, question);
    answer_waiting(levels);
}

static void stop_waiting(void *data)
{
    Levels *levels = data;

    levels->head_start = NULL;
    levels->awaiting_table = false;
    answer_waiting(levels);
}

static void on_table(const MadReply *reply, void *data)
{
    Levels *levels = data;
    size_t step = reply->outcome == MAD_ANSWERED ? reply->record_size : 0;

    for (size_t at = 0; step >= IB_SA_PR_RECSZ && at + step <= reply->size; at += step) {
        unsigned lid = mad_get_field(reply->data + at, 0, IB_SA_PR_DLID_F);
        if (lid <= MAX_UNICAST_LID)
            levels->levels[lid] = mad_get_field(reply->data + at, 0, IB_SA_PR_SL_F) + 1;
    }
    engine_cancel(levels->engine, levels->head_start);
    stop_waiting(levels);
}

/* The table costs the SA much, so a quick question first shows whether it answers at all. */
static void on_probe(const MadReply *reply, void *data)
{
    Levels *levels = data;
    Engine *engine = levels->engine;

    engine_cancel(engine, levels->head_start);
    if (reply_is_from_sa(reply)) {
        memset(levels->levels, 0, sizeof levels->levels); /* LIDs and partitions change */
        ask_sa(levels, 0, on_table, levels);
        levels->head_start = engine_after(engine, engine->settings->timeout_ms / TABLE_HEAD_START,
                                          stop_waiting, levels);
        return;
    }
    levels->table_expires = levels->silent_until = g_get_monotonic_time() + SILENCE_LIFETIME;
    stop_waiting(levels);
}

void service_levels_prefetch(Engine *engine)
{
    Levels *levels = engine_service(engine, &levels_type);
    const LocalPort *local = device_port(engine->device);
    int64_t now = g_get_monotonic_time();

    if (levels->awaiting_table || local->state != STATE_ACTIVE || !sa_may_answer(levels) ||
        (local->sm_lid == levels->table_sm_lid && now < levels->table_expires))
        return;
    levels->awaiting_table = true;
    levels->table_sm_lid = local->sm_lid;
    levels->table_expires = now + TABLE_LIFETIME;
    ask_sa(levels, local->guid, on_probe, levels);
}

/* Where the SA knows no path, SL 0 is as good a try as any. But a limited member's MAD would count
 * as a P_Key violation at the far end, which sends the SM a trap. */
int service_level(Engine *engine, unsigned lid)
{
    int level = level_of(engine_service(engine, &levels_type), lid);

    if (level == NO_PATH && !local_port_is_limited_member(device_port(engine->device)))
        return 0;
    return level;
}

void service_level_ask(Engine *engine, unsigned lid, uint64_t guid, void (*known)(void *data),
                       void *data)
{
    Levels *levels = engine_service(engine, &levels_type);
    Question *question = g_new(Question, 1);

    *question = (Question){levels, lid, guid, known, data};
    g_queue_push_tail(&levels->waiting, question);
    answer_waiting(levels);
}
