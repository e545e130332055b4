#include "backend/files/acks_file.h"

#include "backend/fabric/error.h"
#include "backend/fabric/names.h"
#include "backend/files/state.h"

#include <errno.h>
#include <jansson.h>
#include <string.h>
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

static Ack *ack_from_json(json_t *object)
{
    const char *kind, *guid;
    json_int_t time, until;
    Ack ack = {0};

    if (json_unpack(object, "{s:s, s:s, s:i, s:i, s:F, s:I, s:I}", "kind", &kind, "node_guid",
                    &guid, "port", &ack.port, "peer_port", &ack.peer_port, "measure", &ack.measure,
                    "time", &time, "until", &until))
        return NULL;
    while (strcmp(problem_kinds[ack.kind].name, kind) != 0)
        if (++ack.kind == PROBLEM_KIND_COUNT)
            return NULL;
    ack.guid = g_ascii_strtoull(guid, NULL, 16);
    ack.time = time;
    ack.until = until;
    ack.node = safe_copy(json_object_get(object, "node"));
    ack.peer = safe_copy(json_object_get(object, "peer"));
    ack.text = safe_copy(json_object_get(object, "text"));
    ack.user = safe_copy(json_object_get(object, "user"));
    ack.reason = safe_copy(json_object_get(object, "reason"));
    return memcpy(g_new(Ack, 1), &ack, sizeof ack);
}

static json_t *ack_to_json(const Ack *ack)
{
    g_autofree char *guid = g_strdup_printf(GUID_FORMAT, ack->guid);

    return json_pack("{s:s, s:s, s:i, s:i, s:f, s:I, s:I, s:s?, s:s?, s:s?, s:s?, s:s?}", "kind",
                     problem_kinds[ack->kind].name, "node_guid", guid, "port", ack->port,
                     "peer_port", ack->peer_port, "measure", ack->measure, "time",
                     (json_int_t)ack->time, "until", (json_int_t)ack->until, "node", ack->node,
                     "peer", ack->peer, "text", ack->text, "user", ack->user, "reason",
                     ack->reason);
}

/* Gives what is wrong with the file, or NULL. */
static const char *take_acks(json_t *root, Acks *acks)
{
    json_t *list = json_object_get(root, "acks");

    if (json_integer_value(json_object_get(root, "version")) > FORMAT_VERSION)
        return "it was written by a newer ibconsole";
    for (size_t i = 0; i < json_array_size(list); i++) {
        Ack *ack = ack_from_json(json_array_get(list, i));
        if (!ack)
            return "an entry is damaged; mend or remove the file";
        acks_add(acks, ack);
    }
    return json_is_array(list) ? NULL : "it is damaged; mend or remove the file";
}

Acks *acks_read(const char *path, GError **error)
{
    g_autoptr(Acks) acks = acks_new();
    FILE *file = fopen(path, "re");
    const char *fault = file || errno == ENOENT || errno == ENOTDIR ? NULL : g_strerror(errno);

    if (file) {
        json_t *root = json_loadf(file, 0, NULL);
        fault = take_acks(root, acks);
        json_decref(root);
        fclose(file);
    }
    if (fault)
        g_set_error(error, IBCONSOLE_ERROR, ERROR_INPUT, "cannot read %s: %s", path, fault);
    return fault ? NULL : g_steal_pointer(&acks);
}

static bool write_acks(const char *path, const Acks *acks, const GPtrArray *added, GError **error)
{
    g_autoptr(GPtrArray) kept = acks_list(acks, time(NULL));
    json_t *list = json_array();

    for (unsigned i = 0; i < kept->len; i++)
        json_array_append_new(list, ack_to_json(kept->pdata[i]));
    for (unsigned i = 0; added && i < added->len; i++)
        json_array_append_new(list, ack_to_json(added->pdata[i]));

    json_t *root = json_pack("{s:i, s:o}", "version", FORMAT_VERSION, "acks", list);
    char *text = json_dumps(root, JSON_INDENT(1));
    bool written = state_write(path, text, strlen(text), error);
    free(text);
    json_decref(root);
    return written;
}

bool acks_update(const char *path, const GPtrArray *added, const GPtrArray *removed, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(path);
    int lock = state_make_folder(folder, error) ? state_lock(path, error) : -1;
    g_autoptr(Acks) acks = lock < 0 ? NULL : acks_read(path, error);

    for (unsigned i = 0; acks && added && i < added->len; i++)
        acks_remove(acks, added->pdata[i]);
    for (unsigned i = 0; acks && removed && i < removed->len; i++)
        acks_remove(acks, removed->pdata[i]);

    bool written = acks && write_acks(path, acks, added, error);
    if (lock >= 0)
        close(lock);
    return written;
}
