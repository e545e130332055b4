#include "backend/jobs/problem_edits.h"

#include "backend/fabric/names.h"

char *problem_key(const Problem *finding)
{
    const Place *at = &finding->at;
    bool goes_by_name = at->is_host || !at->guid;

    return g_strdup_printf("%d %" PRIx64 " %d %" PRIx64 " %s", finding->kind,
                           goes_by_name ? 0 : at->guid, at->port, finding->peer.guid,
                           goes_by_name ? place_name(at) ?: "" : "");
}

static void append_place(GString *text, const char *before, const Port *port, const char *name,
                         int number)
{
    if (port)
        g_string_append_printf(text, "%s%s", before,
                               (port->number ? port_label(port) : node_label(port->node)).text);
    else if (name && number > 0)
        g_string_append_printf(text, "%s%s [%d]", before, name, number);
    else if (name)
        g_string_append_printf(text, "%s%s", before, name);
}

/* After the kind and before the evidence, by the short names that other events use. */
static void name_places(Event *event, const Fabric *fabric)
{
    size_t kind_length = strcspn(event->text, ":");
    GString *text = g_string_new_len(event->text, (gssize)kind_length);

    append_place(text, " at ", event_port(event, fabric), event->node, event->port);
    append_place(text, " to ", event_peer(event, fabric), event->peer, event->peer_port);
    g_string_append(text, event->text + kind_length);
    g_free(event->text);
    event->text = g_string_free(text, FALSE);
}

static Event *event_about(const Problem *finding, const ProblemEdit *edit)
{
    const char *kind = problem_kinds[finding->kind].name;
    Event *event = edit->finding ? event_new(finding->severity, SOURCE_POLL, EVENT_PROBLEM,
                                             "%s: %s", kind, finding->text)
                                 : event_new(SEVERITY_INFO, SOURCE_POLL, EVENT_PROBLEM_ENDED,
                                             "%s has ended", kind);

    event->node = g_strdup(finding->at.name);
    event->node_guid = finding->at.is_host ? 0 : finding->at.guid;
    event->port = finding->at.port;
    event->peer = g_strdup(finding->peer.name);
    event->peer_guid = finding->peer.guid;
    event->peer_port = finding->peer.port;
    event->details = edit->finding ? g_strdup(finding->next_step) : NULL;
    event->role = edit->is_echo ? ROLE_DETAIL : ROLE_LINE;
    return event;
}

/* The figures in a text about counters change all the time, so a new text is stored only when the
 * problem's age has doubled. */
static bool needs_new_row(const LoggedProblem *old, const LoggedProblem *new)
{
    if (old->inside != new->inside || old->is_told != new->is_told ||
        old->finding->severity != new->finding->severity ||
        old->finding->counters != new->finding->counters)
        return true;
    return !g_str_equal(old->finding->text, new->finding->text) &&
           (!new->finding->counters ||
            new->began - old->began >= MAX(G_TIME_SPAN_MINUTE, old->began - old->since));
}

static void put(Database *database, GHashTable *standing, ProblemEdit *edit, int64_t now,
                GPtrArray *events)
{
    const LoggedProblem *old = g_hash_table_lookup(standing, edit->key);
    const LoggedProblem *head = edit->head ? g_hash_table_lookup(standing, edit->head) : NULL;
    bool was_told = old && old->is_told,
         is_news = !was_told && !edit->head && !edit->finding->acked;
    LoggedProblem new = {.problem = old ? old->problem : 0,
                         .inside = head ? head->problem : 0,
                         .began = old ? MAX(now - edit->age, old->began) : now - edit->age,
                         .since = old ? old->since : 0,
                         .finding = edit->finding,
                         .is_told = was_told || is_news};

    if (old && !needs_new_row(old, &new))
        return;
    if (old)
        problem_log_end(database, old->id, new.began, false);
    problem_log_add(database, &new);
    if (is_news)
        g_ptr_array_add(events, event_about(edit->finding, edit));

    LoggedProblem *kept = g_new(LoggedProblem, 1);
    *kept = new;
    edit->finding = NULL;
    g_hash_table_insert(standing, g_strdup(edit->key), kept);
}

static void end(Database *database, GHashTable *standing, const ProblemEdit *edit, int64_t now,
                GPtrArray *events)
{
    const LoggedProblem *old = g_hash_table_lookup(standing, edit->key);

    if (!old)
        return;
    problem_log_end(database, old->id, MAX(now - edit->age, old->began), true);
    if (old->is_told)
        g_ptr_array_add(events, event_about(old->finding, edit));
    g_hash_table_remove(standing, edit->key);
}

static void apply(StoreRequest *store_request, Database *database, int64_t now, GPtrArray *events)
{
    ProblemEditsRequest *request = (ProblemEditsRequest *)store_request;
    g_autoptr(GPtrArray) standing = problem_log_standing(database);

    for (unsigned i = 0; i < standing->len; i++)
        g_hash_table_insert(request->standing,
                            problem_key(((LoggedProblem *)standing->pdata[i])->finding),
                            standing->pdata[i]);
    g_ptr_array_set_free_func(standing, NULL);
    for (unsigned i = 0; i < request->edits->len; i++) {
        ProblemEdit *edit = request->edits->pdata[i];

        if (edit->finding)
            put(database, request->standing, edit, now, events);
        else
            end(database, request->standing, edit, now, events);
    }
}

static void edit_free(void *data)
{
    ProblemEdit *edit = data;

    g_free(edit->key);
    g_free(edit->head);
    g_clear_pointer(&edit->finding, problem_free);
    g_free(edit);
}

static void clear(Request *request)
{
    g_ptr_array_unref(((ProblemEditsRequest *)request)->edits);
    g_hash_table_unref(((ProblemEditsRequest *)request)->standing);
}

ProblemEditsRequest *problem_edits_request_new(void)
{
    ProblemEditsRequest *request = g_new(ProblemEditsRequest, 1);

    *request = (ProblemEditsRequest){
        {{store_request_start, clear}, false, apply, name_places},
        g_ptr_array_new_with_free_func(edit_free),
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, logged_problem_free)};
    return request;
}

static Place without_node(const Place *place)
{
    return (Place){NULL, g_strdup(place_name(place)), place->guid, place->port, place->is_host};
}

void problem_edits_add(ProblemEditsRequest *request, const char *key, const Problem *finding,
                       const char *head, int64_t age, bool is_echo)
{
    ProblemEdit *edit = g_new(ProblemEdit, 1);

    *edit = (ProblemEdit){g_strdup(key), finding ? g_new(Problem, 1) : NULL, g_strdup(head), age,
                          is_echo};
    if (finding)
        *edit->finding = (Problem){finding->kind,
                                   finding->severity,
                                   without_node(&finding->at),
                                   without_node(&finding->peer),
                                   g_strdup(finding->text),
                                   g_strdup(finding->next_step),
                                   finding->measure,
                                   finding->counters,
                                   finding->acked};
    g_ptr_array_add(request->edits, edit);
    request->request.writes = true;
}
