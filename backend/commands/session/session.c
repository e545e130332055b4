#include "backend/commands/session/session.h"

#include "backend/commands/session/heap.h"
#include "backend/fabric/error.h"
#include "backend/subnet/past.h"
#include "backend/subnet/site.h"
#include "backend/text/text.h"

typedef struct {
    const StateType *type;
    void *state;
} StateSlot;

typedef struct SessionPrivate {
    const SessionHooks *hooks;
    GArray *states; /* StateSlot */
    const char *location;
} SessionPrivate;

static void on_remark(void *session, Severity severity, const char *text)
{
    session_say(session, severity, "%s", text);
}

static void on_discovery_ended(void *data)
{
    Session *session = data;

    if (!session->present->discovered && session->front_end->is_console)
        session_say(session, SEVERITY_ERROR, "%s", session->present->shortfall->message);
    session->private->hooks->discovery_ended(session);
}

static void on_event(void *data, const Event *event, bool is_news)
{
    Session *session = data;

    if (is_news)
        session->private->hooks->news(session, event);
    if (session->front_end->event)
        session->front_end->event(session, event);
}

static Subnet *new_subnet(Session *session)
{
    static const SubnetListener listener = {on_remark, on_discovery_ended, on_event};

    return subnet_new(&session->settings, &listener, session);
}

Session *session_new(const SessionHooks *hooks)
{
    Session *session = g_new0(Session, 1);

    session->first = session;
    session->settings = (Settings)SETTINGS_DEFAULTS;
    session->subnet = session->present = new_subnet(session);
    session->private = g_new0(SessionPrivate, 1);
    session->private->states = g_array_new(FALSE, FALSE, sizeof(StateSlot));
    session->private->hooks = hooks;
    hooks->created(session);
    return session;
}

Session *session_new_beside(Session *first)
{
    Session *session = session_new(first->private->hooks), *last = first;
    g_autoptr(GPtrArray) told_already = g_ptr_array_new_with_free_func(g_free);

    while (last->next)
        last = last->next;
    last->next = session;
    session->first = first;
    session->front_end = first->front_end;
    session->options.rescan = first->options.rescan;
    if (first->settings.name_map)
        session->settings.name_map = g_hash_table_ref(first->settings.name_map);
    /* Each worker needs its own. */
    session->settings.keys = key_files_read(first->options.key_paths, told_already, NULL);
    return session;
}

static void session_close(Session *session)
{
    session_show(session, session->present);
    session->private->hooks->closing(session);
    subnet_stop(session->subnet);
    session->private->hooks->closed(session);
    subnet_free(session->subnet);
    session->subnet = session->present = new_subnet(session);
}

void sessions_close(Session *session)
{
    for (Session *each = session->first; each; each = each->next)
        session_close(each);
}

void session_free(Session *session)
{
    GArray *states = session->private->states;

    session_close(session);
    if (session->next) {
        session->next->front_end = session->front_end;
        session_free(session->next);
        session->next = NULL;
    }
    signals_release();
    for (unsigned i = states->len; i--;) {
        StateSlot slot = g_array_index(states, StateSlot, i);

        if (slot.type->clear)
            slot.type->clear(slot.state);
    }
    session->private->hooks->freeing(session);
    FOR_EACH_ELEMENT(const StateSlot, slot, states)
        g_free(slot->state);
    g_array_unref(states);
    g_clear_pointer(&session->settings.name_map, g_hash_table_unref);
    g_clear_pointer(&session->settings.keys, key_files_free);
    subnet_free(session->subnet);
    g_free(session->private);
    g_free(session);
}

void *session_state(Session *session, const StateType *type)
{
    GArray *states = session->private->states;

    FOR_EACH_ELEMENT(const StateSlot, slot, states)
        if (slot->type == type)
            return slot->state;

    StateSlot slot = {type, g_malloc0(type->size)};
    g_array_append_val(states, slot);
    return slot.state;
}

void session_say(Session *session, Severity severity, const char *format, ...)
{
    const char *location = session->private->location;
    g_autoptr(GString) text = g_string_new(location);
    va_list arguments;

    if (location)
        g_string_append(text, ": ");
    va_start(arguments, format);
    g_string_append_vprintf(text, format, arguments);
    va_end(arguments);

    g_autofree char *safe = text_safe_lines(text->str);
    session->front_end->say(session, severity, safe);
}

const char *session_set_location(Session *session, const char *location)
{
    const char *former = session->private->location;

    session->private->location = location;
    return former;
}

bool session_is_live(const Session *session)
{
    return !session->options.load && !session->options.load_cache && !session->options.at &&
           session->subnet == session->present;
}

static bool quit_together(Session *session)
{
    bool quitting = false;

    for (Session *each = session->first; each; each = each->next)
        quitting |= each->quitting;
    for (Session *each = session->first; quitting && each; each = each->next)
        each->quitting = true;
    return quitting;
}

static bool is_scanning(const Subnet *subnet)
{
    return subnet->fabric && subnet->fabric->status.scanning;
}

/* Runs each fabric's worker in turn on this thread. While one is discovering, the others do not
 * wait for MADs. */
static void take_turns(Session *session)
{
    bool any_scans = false;

    for (Session *each = session->first; each; each = each->next)
        any_scans |= is_scanning(each->present);
    for (Session *each = session->first; each; each = each->next)
        subnet_take_turn(each->present, !any_scans || is_scanning(each->present));
    g_main_context_iteration(NULL, FALSE);
}

void session_pump(Session *session)
{
    bool takes_turns = false;

    if (quit_together(session))
        return;
    for (Session *each = session->first; each; each = each->next)
        takes_turns |= subnet_can_send(each->present) && !each->present->stays_current;
    if (takes_turns && session->first->next)
        take_turns(session);
    else
        subnet_pump(session->present);
    quit_together(session);
}

static void announce_fabric(Session *session)
{
    if (session->front_end->opened)
        session->front_end->opened(session);
    session->private->hooks->opened(session);
}

static bool open_adapter(Session *session, Subnet *subnet, const char *adapter, int port,
                         GError **error)
{
    signals_catch(session);
    subnet->stays_current = session->front_end->is_console || session->settings.is_watcher;
    return subnet_open_adapter(subnet, adapter, port, error);
}

bool session_attach(Session *session, const char *adapter, int port, GError **error)
{
    Subnet *subnet = new_subnet(session);

    if (!open_adapter(session, subnet, adapter, port, error)) {
        subnet_free(subnet);
        return false;
    }
    session_close(session);
    subnet_free(session->subnet);
    session->subnet = session->present = subnet;
    g_clear_pointer(&session->options.at, g_free);
    g_clear_pointer(&session->options.load, g_free);
    g_clear_pointer(&session->options.load_cache, g_free);
    announce_fabric(session);
    subnet_discover(subnet);
    return true;
}

static bool open_past(Subnet *subnet, const char *at, GError **error)
{
    int64_t time;
    g_autofree char *folder =
        past_time_parse(at, &time, error) ? subnet_state_folder(subnet, error) : NULL;

    return folder && subnet_open_past(subnet, folder, time, error);
}

static bool open_file(Session *session, GError **error)
{
    const Options *options = &session->options;
    Subnet *subnet = session->subnet;

    subnet->stays_current = session->front_end->is_console;
    if (!(options->at     ? open_past(subnet, options->at, error)
          : options->load ? subnet_open_file(subnet, options->load, error)
                          : subnet_open_cache(subnet, options->load_cache, error)))
        return false;
    if (session->front_end->is_console)
        signals_catch(session);
    if (subnet->shortfall)
        session_say(session, SEVERITY_WARNING, "%s", subnet->shortfall->message);
    return true;
}

static bool open_live(Session *session, GError **error)
{
    const Settings *settings = &session->settings;

    if (!settings->fabric || settings_ask_for_all_fabrics(settings))
        return open_adapter(session, session->subnet, settings->adapter, settings->adapter_port,
                            error);

    g_autoptr(GPtrArray) fabrics = site_fabrics(settings, true);
    const SiteFabric *fabric = site_find(fabrics, settings->fabric, error);
    const LocalPort *port = fabric ? site_fabric_port(fabric) : NULL;

    if (fabric && !port)
        error_set(error, ERROR_FABRIC,
                  "no port of this machine is on %s; --at now shows it as it was last seen",
                  fabric->name);
    if (!port)
        return false;
    session->subnet->label = fabric->name;
    return open_adapter(session, session->subnet, port->adapter, port->number, error);
}

bool session_open_source(Session *session, GError **error)
{
    const Settings *settings = &session->settings;

    if (session->front_end->is_console || settings->is_watcher)
        heap_keep_trimming();
    else
        heap_use_huge_pages();
    if (!(session_is_live(session) ? open_live(session, error) : open_file(session, error)))
        return false;
    announce_fabric(session);
    return true;
}

bool session_open(Session *session, GError **error)
{
    if (!session_open_source(session, error))
        return false;
    subnet_discover(session->subnet);
    return true;
}

static void ignore_discovery(void *session)
{
}

Subnet *session_open_past(Session *session, int64_t time, GError **error)
{
    static const SubnetListener listener = {on_remark, ignore_discovery, on_event};
    g_autofree char *folder = subnet_state_folder(session->present, error);
    Subnet *past = subnet_new(&session->settings, &listener, session);

    past->stays_current = true;
    if (!folder || !subnet_open_past(past, folder, time, error)) {
        subnet_free(past);
        return NULL;
    }
    subnet_discover(past);
    return past;
}

void session_show(Session *session, Subnet *subnet)
{
    if (session->subnet != session->present && session->subnet != subnet) {
        subnet_free(session->subnet);
        heap_trim();
    }
    session->subnet = subnet;
}
