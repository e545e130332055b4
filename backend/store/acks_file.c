#include "backend/store/acks_file.h"

#include "backend/fabric/error.h"
#include "backend/fabric/names.h"
#include "backend/store/json_file.h"
#include "backend/store/state.h"

#include <time.h>
#include <unistd.h>

#define FORMAT_VERSION 1

char *acks_path(const char *state_dir)
{
    g_autofree char *root = state_root(state_dir);

    return g_build_filename(root, "acks.json", NULL);
}

static char *safe_copy(const json_t *string)
{
    return json_is_string(string)
               ? text_from_untrusted(json_string_value(string), json_string_length(string))
               : NULL;
}

static bool get_number(const json_t *object, const char *key, int64_t least, int64_t most,
                       int64_t *number)
{
    const json_t *value = json_object_get(object, key);

    *number = json_integer_value(value);
    return json_is_integer(value) && *number >= least && *number <= most;
}

static bool get_kind(const json_t *object, ProblemKind *kind)
{
    const char *name = json_string_value(json_object_get(object, "kind"));

    for (*kind = 0; *kind < PROBLEM_KIND_COUNT; ++*kind)
        if (!g_strcmp0(problem_kinds[*kind].name, name))
            return true;
    return false;
}

/* Where an entry has no list of counters, they are taken from its text. */
static uint32_t counters_in_text(const Ack *ack)
{
    /* Such entries were written when these had other names. */
    static const char *const old_words[COUNTER_COUNT] = {
        [COUNTER_LINK_DOWNED] = "falls of the link",
        [COUNTER_RCV_ERRORS] = "receive errors",
        [COUNTER_XMIT_DISCARDS] = "discarded packets",
        [COUNTER_XMIT_CONSTRAINT_ERRORS] = "P_Key violations outbound",
        [COUNTER_RCV_CONSTRAINT_ERRORS] = "P_Key violations inbound"};
    bool names_counters = ack->kind == PROBLEM_ERRORS_RISING || ack->kind == PROBLEM_SATURATED ||
                          ack->kind == PROBLEM_OVER_THRESHOLD;
    uint32_t set = ack->kind == PROBLEM_FLAPPING ? COUNTER_BIT(COUNTER_LINK_DOWNED) : 0;

    for (Counter counter = 0; counter < COUNTER_COUNT && names_counters; counter++)
        if (strstr(ack->text, old_words[counter] ?: counter_info[counter].words) ||
            strstr(ack->text, counter_info[counter].diags_name))
            set |= COUNTER_BIT(counter);
    return set;
}

static bool get_counters(const json_t *names, uint32_t *set)
{
    for (size_t i = 0; i < json_array_size(names); i++) {
        Counter counter = 0;

        while (counter < COUNTER_COUNT &&
               g_strcmp0(counter_info[counter].name, json_string_value(json_array_get(names, i))))
            counter++;
        if (counter == COUNTER_COUNT)
            return false;
        *set |= COUNTER_BIT(counter);
    }
    return json_is_array(names);
}

/* These may be missing. Gives the key whose value makes no sense, or NULL. */
static const char *fill_counting(Ack *ack, const json_t *object)
{
    const json_t *counters = json_object_get(object, "counters");
    const json_t *peer_guid = json_object_get(object, "peer_guid");

    if (!counters)
        ack->counters = counters_in_text(ack);
    else if (!get_counters(counters, &ack->counters))
        return "counters";
    if (peer_guid && !guid_from_text(json_string_value(peer_guid), &ack->peer_guid))
        return "peer_guid";
    if (!json_object_get(object, "total"))
        return NULL;
    if (!get_number(object, "total", 0, INT64_MAX, &ack->total))
        return "total";
    return get_number(object, "total_since", 0, LAST_UNIX_SECOND, &ack->total_since)
               ? NULL
               : "total_since";
}

/* Gives the key whose value is missing or makes no sense, or NULL. */
static const char *fill_ack(Ack *ack, const json_t *object)
{
    const json_t *measure = json_object_get(object, "measure");
    int64_t port, peer_port;

    ack->node = safe_copy(json_object_get(object, "node"));
    ack->peer = safe_copy(json_object_get(object, "peer"));
    ack->text = safe_copy(json_object_get(object, "text"));
    ack->user = safe_copy(json_object_get(object, "user"));
    ack->reason = safe_copy(json_object_get(object, "reason"));
    ack->measure = json_number_value(measure);
    if (!get_kind(object, &ack->kind))
        return "kind";
    if (!guid_from_text(json_string_value(json_object_get(object, "node_guid")), &ack->guid))
        return "node_guid";
    if (!get_number(object, "port", -1, MAX_PORTS, &port))
        return "port";
    if (!get_number(object, "peer_port", -1, MAX_PORTS, &peer_port))
        return "peer_port";
    ack->port = (int)port;
    ack->peer_port = (int)peer_port;
    if (!json_is_number(measure) || ack->measure < 0 || ack->measure > (double)UINT64_MAX)
        return "measure";
    if (!get_number(object, "time", 0, LAST_UNIX_SECOND, &ack->time))
        return "time";
    if (!get_number(object, "until", 0, LAST_UNIX_SECOND, &ack->until))
        return "until";
    return ack->text ? fill_counting(ack, object) : "text";
}

Ack *ack_from_json(const json_t *object, const char **bad_key)
{
    Ack *ack = g_new0(Ack, 1);

    *bad_key = fill_ack(ack, object);
    if (*bad_key)
        g_clear_pointer(&ack, ack_free);
    return ack;
}

json_t *ack_to_json(const Ack *ack)
{
    json_t *counters = json_array();

    for (Counter counter = 0; counter < COUNTER_COUNT; counter++)
        if (ack->counters & COUNTER_BIT(counter))
            counters = json_appended(counters, json_string(counter_info[counter].name));
    return json_pack(
        "{s:s, s:o, s:i, s:i, s:f, s:I, s:I, s:s?, s:s?, s:s, s:s?, s:s?, s:o, s:o, s:I, s:I}",
        "kind", problem_kinds[ack->kind].name, "node_guid", json_from_guid(ack->guid), "port",
        ack->port, "peer_port", ack->peer_port, "measure",
        CLAMP(ack->measure, 0, (double)UINT64_MAX), "time", (json_int_t)ack->time, "until",
        (json_int_t)ack->until, "node", ack->node, "peer", ack->peer, "text", ack->text, "user",
        ack->user, "reason", ack->reason, "peer_guid", json_from_guid(ack->peer_guid), "counters",
        counters, "total", (json_int_t)ack->total, "total_since", (json_int_t)ack->total_since);
}

static bool take_acks(const char *path, const json_t *list, Acks *acks, GError **error)
{
    for (size_t i = 0; i < json_array_size(list); i++) {
        const char *key;
        Ack *ack = ack_from_json(json_array_get(list, i), &key);

        if (!ack)
            return json_file_fail(path, error, "the \"%s\" of entry %zu makes no sense", key,
                                  i + 1);
        acks_add(acks, ack);
    }
    return json_is_array(list) || json_file_fail(path, error, "it has no list of \"acks\"");
}

Acks *acks_read(const char *path, GError **error)
{
    g_autoptr(Acks) acks = acks_new();
    GError *failure = NULL;
    json_auto_t *root = json_file_read(path, FORMAT_VERSION, &failure);

    if (root)
        take_acks(path, json_object_get(root, "acks"), acks, &failure);
    if (!failure)
        return g_steal_pointer(&acks);
    failure->code = ERROR_INPUT;
    g_propagate_error(error, failure);
    return NULL;
}

static bool write_acks(const char *path, const Acks *acks, const GPtrArray *added, GError **error)
{
    g_autoptr(GPtrArray) kept = acks_list(acks, time(NULL));
    json_t *list = json_array();

    FOR_EACH(const Ack, ack, kept)
        list = json_appended(list, ack_to_json(ack));
    for (unsigned i = 0; added && i < added->len; i++)
        list = json_appended(list, ack_to_json(added->pdata[i]));
    return json_file_write(path, json_pack("{s:i, s:o}", "version", FORMAT_VERSION, "acks", list),
                           error);
}

bool acks_update(const char *path, const AckEdits *edits, GError **error)
{
    const GPtrArray *added = edits->added, *removed = edits->removed;
    g_autofree char *folder = g_path_get_dirname(path);
    int lock = state_make_folder(folder, error) ? state_lock(path, error) : -1;
    g_autoptr(Acks) acks = lock < 0 ? NULL : acks_read(path, error);

    for (unsigned i = 0; acks && added && i < added->len; i++)
        acks_remove(acks, added->pdata[i]);
    for (unsigned i = 0; acks && removed && i < removed->len; i++)
        acks_remove(acks, removed->pdata[i]);
    for (unsigned i = 0; acks && edits->recounted && i < edits->recounted->len; i++) {
        const Ack *newer = edits->recounted->pdata[i];
        Ack *stored = acks_find(acks, newer);

        if (stored && stored->counters == newer->counters) {
            stored->total = newer->total;
            stored->total_since = newer->total_since;
        }
    }

    bool written = acks && write_acks(path, acks, added, error);
    if (lock >= 0)
        close(lock);
    return written;
}
