#include "backend/commands/session/variable.h"

#include "backend/fabric/error.h"
#include "backend/files/setting_lines.h"

#include <string.h>

typedef union {
    bool flag;
    unsigned number;
    char *text;
    uint64_t key;
    double ratio;
} Value;

static void *place_of(Session *session, const Variable *variable)
{
    char *base = variable->state ? session_state(session, variable->state) : (void *)session;

    return base + variable->offset;
}

static size_t size_of(const Variable *variable)
{
    switch (variable->type) {
    case VARIABLE_FLAG:
        return sizeof(bool);
    case VARIABLE_TEXT:
        return sizeof(char *);
    case VARIABLE_KEY:
        return sizeof(uint64_t);
    case VARIABLE_RATIO:
        return sizeof(double);
    default:
        return sizeof(unsigned);
    }
}

static int index_of(const char *const *choices, const char *text)
{
    for (int i = 0; choices[i]; i++)
        if (!g_ascii_strcasecmp(choices[i], text))
            return i;
    return -1;
}

static bool parse_amount(const Variable *variable, const char *text, unsigned *amount)
{
    guint64 number;
    int64_t microseconds;

    if (variable->type == VARIABLE_NUMBER) {
        if (!g_ascii_string_to_unsigned(text, 10, 0, G_MAXUINT64, &number, NULL))
            return false;
    } else if (duration_parse(text, &microseconds, NULL)) {
        number = (microseconds + G_USEC_PER_SEC - 1) / G_USEC_PER_SEC;
    } else {
        return false;
    }
    *amount = (unsigned)number;
    return number >= variable->least && number <= (variable->most ? variable->most : INT_MAX);
}

static bool parse_value(const Variable *variable, const char *text, Value *value)
{
    static const char *const flags[] = {"off", "on", "no", "yes", "false", "true", "0", "1", NULL};
    int index;
    char *end;

    switch (variable->type) {
    case VARIABLE_FLAG:
        index = index_of(flags, text);
        value->flag = index % 2;
        return index >= 0;
    case VARIABLE_CHOICE:
        index = index_of(variable->choices, text);
        value->number = index;
        return index >= 0;
    case VARIABLE_TEXT:
        value->text = *text ? g_strdup(text) : NULL;
        return true;
    case VARIABLE_KEY:
        return setting_number(text, UINT64_MAX, &value->key);
    case VARIABLE_RATIO:
        value->ratio = g_ascii_strtod(text, &end);
        return !*end && value->ratio > 0 && value->ratio < 1;
    default:
        return parse_amount(variable, text, &value->number);
    }
}

char *variable_values(const Variable *variable)
{
    bool is_duration = variable->type == VARIABLE_DURATION;
    const char *kind = is_duration ? "a duration" : "a number", *unit = is_duration ? "s" : "";

    switch (variable->type) {
    case VARIABLE_FLAG:
        return g_strdup("on or off");
    case VARIABLE_CHOICE:
        return g_strjoinv(" or ", (char **)variable->choices);
    case VARIABLE_TEXT:
        return g_strdup("text");
    case VARIABLE_KEY:
        return g_strdup("a 64-bit number, decimal or after 0x");
    case VARIABLE_RATIO:
        return g_strdup("a number between 0 and 1, such as 1e-13");
    default:
        if (!variable->most)
            return g_strdup_printf("%s from %u%s up", kind, variable->least, unit);
        return g_strdup_printf("%s from %u%s to %u%s", kind, variable->least, unit, variable->most,
                               unit);
    }
}

static void swap(void *place, Value *value, size_t size)
{
    Value former;

    memcpy(&former, place, size);
    memcpy(place, value, size);
    memcpy(value, &former, size);
}

static bool store(Session *session, const Variable *variable, const char *text, bool notify,
                  GError **error)
{
    void *place = place_of(session, variable);
    Value value;

    if (!parse_value(variable, text, &value)) {
        g_autofree char *values = variable_values(variable);

        return error_set(error, ERROR_INPUT, "%s must be %s", variable->name, values);
    }
    if (variable->stays_on && *(bool *)place && !value.flag)
        return error_set(error, ERROR_INPUT, "%s cannot be turned off once it is on",
                         variable->name);
    swap(place, &value, size_of(variable));

    bool accepted = !notify || !variable->changed || variable->changed(session, error);
    if (!accepted)
        swap(place, &value, size_of(variable));
    if (variable->type == VARIABLE_TEXT)
        g_free(value.text);
    return accepted;
}

bool variable_set(Session *session, const Variable *variable, const char *text, GError **error)
{
    if (variable->fixed_once_open && session->subnet->fabric)
        return error_set(error, ERROR_INPUT,
                         "%s is read at the start only; set it in a config file", variable->name);
    if (!store(session, variable, text, true, error))
        return false;
    for (Session *other = session->first; other; other = other->next)
        if (other != session && !variable->is_for_first_fabric)
            variable_copy(other, session, variable);
    return true;
}

void variable_copy(Session *to, Session *from, const Variable *variable)
{
    void *place = place_of(to, variable), *source = place_of(from, variable);
    bool is_text = variable->type == VARIABLE_TEXT;

    if (is_text ? !g_strcmp0(*(char **)place, *(char **)source)
                : !memcmp(place, source, size_of(variable)))
        return;
    variable_clear(to, variable);
    if (is_text)
        *(char **)place = g_strdup(*(char **)source);
    else
        memcpy(place, source, size_of(variable));
    if (variable->changed)
        variable->changed(to, NULL);
}

char *variable_text(Session *session, const Variable *variable)
{
    Value value;

    memcpy(&value, place_of(session, variable), size_of(variable));
    switch (variable->type) {
    case VARIABLE_FLAG:
        return g_strdup(value.flag ? "on" : "off");
    case VARIABLE_CHOICE:
        return g_strdup(variable->choices[value.number]);
    case VARIABLE_TEXT:
        return g_strdup(value.text ? value.text : "");
    case VARIABLE_KEY:
        return g_strdup(value.key ? "(hidden)" : "");
    case VARIABLE_RATIO:
        return g_strdup_printf("%g", value.ratio);
    case VARIABLE_DURATION:
        return g_strdup_printf("%us", value.number);
    default:
        return value.number > INT_MAX ? g_strdup("") : g_strdup_printf("%u", value.number);
    }
}

void variable_init(Session *session, const Variable *variable)
{
    GError *error = NULL;

    if (variable->initial && !store(session, variable, variable->initial, false, &error))
        g_error("%s", error->message);
}

void variable_clear(Session *session, const Variable *variable)
{
    if (variable->type == VARIABLE_TEXT)
        g_clear_pointer((char **)place_of(session, variable), g_free);
}
