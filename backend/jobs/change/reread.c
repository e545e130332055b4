#include "backend/jobs/change/reread.h"

#include "backend/fabric/hosts.h"
#include "backend/jobs/explore/survey.h"
#include "backend/jobs/fetch.h"

typedef enum { READ_NODES, READ_LINKS, READ_KINDS } ReadKind;

struct Reread {
    Engine *engine;
    void (*done)(void *data);
    void *data;
    GHashTable *seen[READ_KINDS];
    Survey *surveys[READ_KINDS];
    Hosts *hosts; /* once needed */
    unsigned running;
    bool knows_managers;
};

Reread *reread_new(Engine *engine, void (*done)(void *data), void *data)
{
    Reread *reread = g_new(Reread, 1);

    *reread = (Reread){engine, done, data};
    for (ReadKind kind = 0; kind < READ_KINDS; kind++)
        reread->seen[kind] = g_hash_table_new(NULL, NULL);
    return reread;
}

void reread_free(Reread *reread)
{
    for (ReadKind kind = 0; kind < READ_KINDS; kind++)
        g_hash_table_unref(reread->seen[kind]);
    hosts_free(reread->hosts);
    g_free(reread);
}

void reread_forget(Reread *reread)
{
    for (ReadKind kind = 0; kind < READ_KINDS; kind++)
        g_hash_table_remove_all(reread->seen[kind]);
    reread->knows_managers = false;
}

bool reread_is_busy(const Reread *reread)
{
    return reread->running;
}

static void survey_done(void *data)
{
    Reread *reread = data;

    if (--reread->running)
        return;
    memset((void *)reread->surveys, 0, sizeof reread->surveys);
    reread->done(reread->data);
}

/* NULL if the thing has been read already. */
static Survey *survey_for(Reread *reread, ReadKind kind, void *thing)
{
    static const SurveyFlags flags[] = {0, SURVEY_PEERS | SURVEY_FDR10};

    if (!g_hash_table_add(reread->seen[kind], thing))
        return NULL;
    if (!reread->surveys[kind]) {
        reread->surveys[kind] =
            survey_new(reread->engine, PRIORITY_OPERATOR, flags[kind], survey_done, reread);
        reread->running++;
    }
    return reread->surveys[kind];
}

void reread_add_link(Reread *reread, Port *port)
{
    Survey *survey = survey_for(reread, READ_LINKS, port);

    if (survey)
        survey_add_link(survey, port);
}

void reread_add_node(Reread *reread, Node *node)
{
    Survey *survey = survey_for(reread, READ_NODES, node);

    if (survey)
        survey_add_node(survey, node);
}

static void add_route(Reread *reread, const Reach *reach, Port *exit)
{
    for (; exit; exit = reach_entry(reach, exit->node))
        reread_add_link(reread, exit);
}

/* Its other links decide whether the host keeps the fabric. */
static void add_host(Reread *reread, const Reach *after, Node *adapter)
{
    const Fabric *fabric = reread->engine->fabric;

    if (!reread->hosts || reread->hosts->size != fabric->nodes->len) {
        hosts_free(reread->hosts);
        reread->hosts = hosts_new(fabric);
    }

    const Host *host = hosts_find(reread->hosts, adapter);
    for (unsigned i = 0; i < (host ? host->adapter_count : 1); i++)
        FOR_EACH_PORT(host ? host->adapters[i] : adapter, port)
            if (port->peer)
                add_route(reread, after, port->peer);
}

/* The far end of a link may have become Active since it was read. */
static void add_switch(Reread *reread, Node *node)
{
    reread_add_node(reread, node);
    FOR_EACH_PORT(node, port)
        if (port->peer && port->peer->facts.state != STATE_ACTIVE &&
            port->facts.state == STATE_ACTIVE)
            reread_add_link(reread, port);
}

static void add_end(Reread *reread, const Reach *after, Port *end, bool whole_switch)
{
    if (!node_is_switch(end->node)) {
        add_host(reread, after, end->node);
        return;
    }
    if (whole_switch)
        add_switch(reread, end->node);
    add_route(reread, after, reach_entry(after, end->node));
}

static void add_step(Reread *reread, const Reach *after, const PlanStep *step, bool thorough)
{
    Port *port = fabric_port(reread->engine->fabric, step->port), *peer = port->peer;

    reread_add_link(reread, port);
    if (!edit_cuts(&step->edit))
        return;

    /* Only a link between switches makes the rest of their ports matter. */
    bool whole = thorough || link_joins_switches(port);
    add_end(reread, after, port, whole);
    if (peer)
        add_end(reread, after, peer, whole);
}

static void managers_read(Request *request, void *reread)
{
    survey_done(reread);
}

/* Last of all, so that an SM which has just started on the port of the SM's LID is asked too. */
static void add_managers(Reread *reread)
{
    const Fabric *fabric = reread->engine->fabric;
    Port *sm = fabric->status.sm_lid ? fabric_port_by_lid(fabric, fabric->status.sm_lid) : NULL;

    if (sm && !(sm->facts.capabilities & CAPABILITY_IS_SM))
        reread_add_node(reread, sm->node);
    if (reread->running || reread->knows_managers)
        return;
    reread->knows_managers = true;
    reread->running++;
    engine_start_within(reread->engine, fetch_request_new(NEEDS(SM_STATE), NULL), managers_read,
                        reread);
}

void reread_add_plan(Reread *reread, const Plan *plan, const Cut *cut, const PlanStep *only)
{
    const Fabric *fabric = reread->engine->fabric;

    if (only) {
        add_step(reread, cut->traffic, only, false);
        return;
    }
    FOR_EACH_STEP(plan, step)
        if (step->outcome == OUTCOME_PLANNED)
            add_step(reread, cut->traffic, step, !fabric->status.is_part);
    FOR_EACH_ELEMENT(const Loss, loss, plan->impact->lost) {
        const Port *lost = fabric_port(fabric, loss->port);

        if (node_is_switch(lost->node))
            reread_add_node(reread, lost->node);
    }
    if (plan_needs_sm(fabric, plan))
        add_managers(reread);
}
