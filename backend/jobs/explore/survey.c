#include "backend/fabric/port.h"
#include "backend/jobs/explore/explorer.h"
#include "backend/jobs/port_keys.h"
#include "backend/jobs/watch.h"

typedef struct {
    Explorer *explorer;
    Port *port;
    MadRequest request;
    MadHandler *handler;
    void *data;
} Question;

static void send_question(void *data)
{
    g_autofree Question *question = data;
    Engine *engine = question->explorer->engine;

    question->request.key = port_key(engine, KEY_MANAGEMENT, question->port);
    if (reach_route(question->explorer->reach, question->port, &question->request.route))
        scheduler_submit(engine->scheduler, &question->request, question->handler, question->data);
    else
        question->handler(NULL, question->data);
}

static void survey_free(void *data)
{
    Survey *survey = data;

    g_hash_table_unref(survey->route_checks);
    g_hash_table_unref(survey->link_changes);
    if ((survey->parent && survey->done) || survey->done == send_question)
        g_free(survey->data); /* the parent's probe or the question, which waited for it in vain */
    g_free(survey);
}

static void *explorer_create(Engine *engine)
{
    Explorer *explorer = g_new0(Explorer, 1);

    explorer->engine = engine;
    explorer->reach = reach_new(engine->fabric, engine->fabric->origin, NULL);
    explorer->surveys = g_hash_table_new_full(NULL, NULL, survey_free, NULL);
    explorer->moved_at = g_hash_table_new(NULL, NULL);
    probes_init(explorer);
    return explorer;
}

static void explorer_destroy(void *service)
{
    Explorer *explorer = service;

    probes_clear(explorer);
    g_hash_table_unref(explorer->surveys);
    g_hash_table_unref(explorer->moved_at);
    reach_free(explorer->reach);
    g_free(explorer);
}

static Explorer *explorer_of(Engine *engine)
{
    static const ServiceType type = {explorer_create, NULL, explorer_destroy};

    return engine_service(engine, &type);
}

void explorer_ask(Engine *engine, Port *port, Priority priority, uint16_t attribute,
                  uint32_t modifier, MadHandler *handler, void *data)
{
    Question *question = g_new(Question, 1);
    MadRequest request = {
        .class = MAD_DIRECTED,
        .priority = priority,
        .method = IB_MAD_METHOD_GET,
        .attribute = attribute,
        .modifier = modifier,
    };

    *question = (Question){explorer_of(engine), port, request, handler, data};
    survey_add_port(survey_new(engine, priority, 0, send_question, question), port);
}

bool explorer_route_through(Engine *engine, const Port *exit, Route *route)
{
    return reach_route_through(explorer_of(engine)->reach, exit, route);
}

void explorer_adopt_fabric(Engine *engine)
{
    Explorer *explorer = explorer_of(engine);
    g_autoptr(Reach) former = explorer->reach;

    explorer->reach = reach_new(engine->fabric, engine->fabric->origin, NULL);
    explorer->reroutes++;
    FOR_EACH_NODE(engine->fabric, node)
        if (reach_entry(former, node) != reach_entry(explorer->reach, node))
            g_hash_table_insert(explorer->moved_at, node, GUINT_TO_POINTER(explorer->reroutes));
    probes_reroute(explorer);
}

/* While watching, some survey is always under way, so go by the changes not yet logged. */
bool explorer_is_amid_change(Engine *engine)
{
    return watch_is_started(engine) ? event_builder_has_notes(engine)
                                    : g_hash_table_size(explorer_of(engine)->surveys);
}

static void end_if_done(void *data)
{
    Survey *survey = data;

    survey->ending = NULL;
    if (survey->open_probes)
        return;
    if (!survey->parent)
        event_builder_report(survey->explorer->engine, &survey->trigger);

    void (*done)(void *) = survey->done;
    survey->done = NULL;
    if (done)
        done(survey->data);
    g_hash_table_remove(survey->explorer->surveys, survey);
}

static void end_soon(Survey *survey)
{
    if (!survey->ending)
        survey->ending = engine_after(survey->explorer->engine, 0, end_if_done, survey);
}

void survey_probe_ended(Survey *survey)
{
    if (--survey->open_probes == 0)
        end_soon(survey);
}

Survey *survey_new(Engine *engine, Priority priority, SurveyFlags flags, void (*done)(void *data),
                   void *data)
{
    Survey *survey = g_new(Survey, 1);

    *survey = (Survey){
        .explorer = explorer_of(engine),
        .priority = priority,
        .flags = flags,
        .trigger = {.trap = NO_TRAP},
        .route_checks = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)route_check_free),
        .link_changes = g_hash_table_new(NULL, NULL),
        .done = done,
        .data = data,
    };
    g_hash_table_add(survey->explorer->surveys, survey);
    end_soon(survey);
    return survey;
}

Survey *survey_new_child(Survey *parent, SurveyFlags flags, void (*done)(void *data), void *data)
{
    Survey *survey = survey_new(parent->explorer->engine, parent->priority, flags, done, data);

    survey->parent = parent;
    return survey;
}

Survey *survey_root(Survey *survey)
{
    while (survey->parent)
        survey = survey->parent;
    return survey;
}

bool survey_wants_description(const Survey *survey, const Node *node)
{
    return survey->flags & SURVEY_NAMES || !node->description;
}

void survey_set_trap(Survey *survey, int trap, unsigned count, Node *node)
{
    survey->trigger = (Trigger){trap, count, node};
}

void survey_add_origin(Survey *survey)
{
    probe_queue(probe_new(survey, PROBE_IDENTITY, NULL));
}

void survey_add_port(Survey *survey, Port *port)
{
    if (node_is_present(port->node))
        route_check_quickly(probe_new(survey, PROBE_PORT, port));
}

void survey_add_peer(Survey *survey, Port *port)
{
    if (node_is_present(port->node)) {
        Probe *probe = probe_new(survey, PROBE_PORT, port);

        probe->ask_peer = true;
        route_check_quickly(probe);
    }
}

void survey_add_fdr10(Survey *survey, Port *port)
{
    if (port->number && !port->facts.fdr10 && port_is_up(port) &&
        survey->explorer->engine->settings->vendor_port_info)
        route_check_quickly(probe_new(survey, PROBE_FDR10, port));
}

void survey_add_link(Survey *survey, Port *port)
{
    Port *peer = port_last_peer(port);

    survey_add_port(survey, port);
    if (peer)
        survey_add_port(survey, peer);
}

void survey_add_description(Survey *survey, Port *port)
{
    if (node_is_present(port->node))
        route_check_quickly(probe_new(survey, PROBE_DESCRIPTION, port));
}

void survey_add_node(Survey *survey, Node *node)
{
    if (!node_is_present(node))
        return;
    if (node_is_switch(node)) {
        Probe *probe = probe_new(survey, PROBE_PORT, &node->ports[0]);

        probe->whole_node = true;
        route_check_quickly(probe);
        if (survey_wants_description(survey, node))
            survey_add_description(survey, &node->ports[0]);
        return;
    }
    FOR_EACH_PORT(node, port) {
        if (port->peer || port == survey->explorer->engine->fabric->origin)
            survey_add_port(survey, port);
    }
}

void survey_add_neighbours(Survey *survey, Node *node)
{
    FOR_EACH_PORT(node, port) {
        Port *peer = port_last_peer(port);

        if (peer &&
            (node_is_switch(peer->node) || peer == survey->explorer->engine->fabric->origin))
            survey_add_port(survey, peer);
    }
}
