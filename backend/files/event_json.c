#include "backend/files/event_json.h"

#include "backend/fabric/names.h"

#include <jansson.h>

#define FORMAT_VERSION 1
#define LONGEST_KIND 40
#define LAST_SECOND INT64_C(253402300799) /* of the year 9999, where GLib's calendar ends */

static const char *const role_names[] = {"line", "summary", "amendment", "detail"};
static const char *const effect_names[] = {"none", "lasting", "until_retrained"};

static char *format_seconds(int64_t time)
{
    g_autoptr(GDateTime) date =
        g_date_time_new_from_unix_utc(CLAMP(time / G_USEC_PER_SEC, 0, LAST_SECOND));

    return g_date_time_format(date, "%Y-%m-%dT%H:%M:%S");
}

char *event_json_prefix(int64_t time)
{
    g_autofree char *seconds = format_seconds(time);

    return g_strconcat("{\"time\":\"", seconds, NULL);
}

static void put_text(json_t *object, const char *key, const char *text)
{
    if (text) {
        g_autofree char *valid = g_utf8_make_valid(text, -1);
        json_object_set_new(object, key, json_string(valid));
    }
}

static void put_number(json_t *object, const char *key, int64_t number, int64_t absent)
{
    if (number != absent)
        json_object_set_new(object, key, json_integer(number));
}

static void put_guid(json_t *object, const char *key, uint64_t guid)
{
    g_autofree char *text = guid ? g_strdup_printf(GUID_FORMAT, guid) : NULL;

    put_text(object, key, text);
}

char *event_to_json(const Event *event, int64_t writer)
{
    json_t *object = json_object();
    g_autofree char *seconds = format_seconds(event->time);
    g_autofree char *time =
        g_strdup_printf("%s.%06dZ", seconds, (int)(event->time % G_USEC_PER_SEC));

    put_text(object, "time", time);
    put_number(object, "version", FORMAT_VERSION, 0);
    put_text(object, "severity", severity_name(event->severity));
    put_text(object, "source", event_source_name(event->source));
    put_text(object, "kind", event->kind);
    put_number(object, "trap", event->trap, NO_TRAP);
    put_number(object, "count", event->count, 1);
    put_text(object, "node", event->node);
    put_guid(object, "node_guid", event->node_guid);
    put_number(object, "port", event->port, -1);
    put_text(object, "peer", event->peer);
    put_guid(object, "peer_guid", event->peer_guid);
    put_number(object, "peer_port", event->peer_port, -1);
    put_text(object, "text", event->text);
    put_text(object, "details", event->details);
    put_text(object, "user", event->user);
    put_text(object, "reason", event->reason);
    put_number(object, "falls", event->falls, 0);
    put_text(object, "effect", event->effect ? effect_names[event->effect] : NULL);
    put_text(object, "width", width_name(event->width));
    put_text(object, "speed", speed_name(event->speed));
    put_number(object, "incident", event->incident, 0);
    put_text(object, "role", event->role ? role_names[event->role] : NULL);
    put_number(object, "writer", writer, 0);

    char *line = json_dumps(object, JSON_COMPACT | JSON_PRESERVE_ORDER);
    json_decref(object);
    return line;
}

static const char *raw_text(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

static char *get_text(const json_t *object, const char *key)
{
    const char *text = raw_text(object, key);

    return text ? text_from_untrusted(text, SIZE_MAX) : NULL;
}

static char *get_lines(const json_t *object, const char *key)
{
    if (!raw_text(object, key))
        return NULL;

    g_auto(GStrv) lines = g_strsplit(raw_text(object, key), "\n", -1);
    for (char **line = lines; *line; line++) {
        g_autofree char *untrusted = *line;
        *line = text_from_untrusted(untrusted, SIZE_MAX);
    }
    return g_strjoinv("\n", lines);
}

static int64_t get_number(const json_t *object, const char *key, int64_t most, int64_t absent)
{
    const json_t *value = json_object_get(object, key);
    int64_t number = json_integer_value(value);

    return json_is_integer(value) && number >= 0 && number <= most ? number : absent;
}

static uint64_t get_guid(const json_t *object, const char *key)
{
    return raw_text(object, key) ? g_ascii_strtoull(raw_text(object, key), NULL, 16) : 0;
}

static void get_choices(const json_t *object, Event *event)
{
    for (Severity severity = 0; severity <= SEVERITY_ERROR; severity++)
        if (!g_strcmp0(raw_text(object, "severity"), severity_name(severity)))
            event->severity = severity;
    for (EventSource source = 0; source <= SOURCE_CONSOLE; source++)
        if (!g_strcmp0(raw_text(object, "source"), event_source_name(source)))
            event->source = source;
    for (EventRole role = 0; role < G_N_ELEMENTS(role_names); role++)
        if (!g_strcmp0(raw_text(object, "role"), role_names[role]))
            event->role = role;
    for (EventEffect effect = 0; effect < G_N_ELEMENTS(effect_names); effect++)
        if (!g_strcmp0(raw_text(object, "effect"), effect_names[effect]))
            event->effect = effect;
    event->width = width_from_name(raw_text(object, "width") ?: "");
    event->speed = speed_from_name(raw_text(object, "speed") ?: "");
}

static Event *event_from_object(const json_t *object)
{
    const char *time = raw_text(object, "time");
    g_autoptr(GDateTime) date = time ? g_date_time_new_from_iso8601(time, NULL) : NULL;
    g_autofree char *kind = get_text(object, "kind");

    if (!date || !kind || strlen(kind) > LONGEST_KIND || !raw_text(object, "text") ||
        g_date_time_to_unix(date) < 0 || g_date_time_to_unix(date) > LAST_SECOND)
        return NULL;

    Event *event = g_new(Event, 1);
    *event = (Event){
        .time = g_date_time_to_unix(date) * G_USEC_PER_SEC + g_date_time_get_microsecond(date),
        .kind = g_intern_string(kind),
        .trap = (int)get_number(object, "trap", UINT16_MAX, NO_TRAP),
        .count = get_number(object, "count", UINT32_MAX, 1),
        .node_guid = get_guid(object, "node_guid"),
        .peer_guid = get_guid(object, "peer_guid"),
        .port = (int)get_number(object, "port", MAX_PORTS, -1),
        .peer_port = (int)get_number(object, "peer_port", MAX_PORTS, -1),
        .node = get_text(object, "node"),
        .peer = get_text(object, "peer"),
        .text = get_text(object, "text"),
        .details = get_lines(object, "details"),
        .user = get_text(object, "user"),
        .reason = get_text(object, "reason"),
        .falls = get_number(object, "falls", UINT32_MAX, 0),
        .incident = get_number(object, "incident", INT64_MAX, 0),
        .origin = ORIGIN_STORED,
    };
    get_choices(object, event);
    return event;
}

Event *event_from_json(const char *line, size_t size, int64_t *writer)
{
    json_t *object = json_loadb(line, size, 0, NULL);
    Event *event = event_from_object(object);

    *writer = get_number(object, "writer", INT64_MAX, 0);
    json_decref(object);
    return event;
}
