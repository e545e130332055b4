#include "backend/jobs/part_check.h"

#include "backend/fabric/port.h"
#include "backend/jobs/explore/survey.h"
#include "backend/store/stored_node.h"

/* Silence only leads to a discovery, so the SA gets just this part of -t. */
#define TIMEOUT_DIVISOR 5

typedef struct {
    Engine *engine;
    GHashTable *before; /* a StoredNode for each node that is read */
    GHashTable *ports;  /* those that are read */
    uint64_t touches;
    unsigned pending;
    bool matches;
    void (*done)(bool matches, void *data);
    void *data;
} PartCheck;

static void part_check_free(void *service)
{
    PartCheck *check = service;

    g_hash_table_unref(check->before);
    g_hash_table_unref(check->ports);
    g_free(check);
}

static void *part_check_create(Engine *engine)
{
    PartCheck *check = g_new(PartCheck, 1);

    *check = (PartCheck){engine, g_hash_table_new_full(NULL, NULL, NULL, g_free),
                         g_hash_table_new(NULL, NULL)};
    return check;
}

static bool is_as_remembered(const PartCheck *check, const Node *node)
{
    const StoredNode *before = g_hash_table_lookup(check->before, node);
    g_autofree StoredNode *now = before ? stored_node_new(node, DATA_BIT(DATA_STATES)) : NULL;

    return before && stored_node_equal(before, now);
}

static void end_part(void *data)
{
    PartCheck *check = data;

    if (--check->pending)
        return;
    FOR_EACH_TOUCHED_NODE(check->engine->fabric, check->touches, node)
        check->matches &= is_as_remembered(check, node);
    FOR_EACH_KEY(Port, port, check->ports)
        check->matches &= port->facts.state != STATE_UNKNOWN && port->node->facts.read_at;
    check->done(check->matches, check->data);
}

static void add_node(PartCheck *check, Survey *survey, Port *port)
{
    Node *node = port->node;

    if (g_hash_table_contains(check->before, node))
        return;
    g_hash_table_insert(check->before, node, stored_node_new(node, DATA_BIT(DATA_STATES)));
    survey_add_description(survey, port_end_port(port));
    if (node_is_switch(node) && g_hash_table_add(check->ports, &node->ports[0]))
        survey_add_port(survey, &node->ports[0]);
}

static void add_port(PartCheck *check, Survey *survey, Port *port)
{
    add_node(check, survey, port);
    if (!g_hash_table_add(check->ports, port))
        return;
    /* PortInfo does not tell the two apart, so the remembered one would stand. */
    if (port->facts.speed == SPEED_QDR || port->facts.speed == SPEED_FDR10)
        port->facts.speed_uncertain = true;
    if (port->peer && port_key_end(port) == port)
        survey_add_peer(survey, port);
    else
        survey_add_port(survey, port);
}

static void on_unused_port(const MadReply *reply, void *data)
{
    PartCheck *check = data;

    check->matches &= reply && reply->outcome == MAD_ANSWERED &&
                      mad_get_field(reply->data, 0, IB_PORT_STATE_F) == STATE_DOWN;
    end_part(check);
}

/* No switch that we know of would show that it has been cabled since, so its adapter is asked. */
static void ask_about_unused_port(PartCheck *check, const Port *unused)
{
    FOR_EACH_PORT(unused->node, port) {
        if (port->peer) {
            check->pending++;
            explorer_ask(check->engine, port, PRIORITY_OPERATOR, IB_ATTR_PORT_INFO, unused->number,
                         on_unused_port, check);
            return;
        }
    }
    check->matches = false;
}

static void on_node_record(const MadReply *reply, void *data)
{
    PartCheck *check = data;

    check->matches &= reply->outcome == MAD_REJECTED && reply->status == SA_NO_RECORDS;
    end_part(check);
}

/* It may have come back anywhere, or another under its name. The SA knows, but hides limited
 * members from one another. */
static void ask_about_gone_node(PartCheck *check, const Node *node)
{
    static const unsigned masks[] = {BY_NODE_GUID, BY_DESCRIPTION};
    const Engine *engine = check->engine;
    uint8_t record[IB_SA_NR_RECSZ] = {0};
    char description[DESCRIPTION_SIZE + 1] = "";

    g_strlcpy(description, node->description ?: "", sizeof description);
    mad_set_field64(record, 0, IB_SA_NR_GUID_F, node->guid);
    mad_set_array(record, 0, IB_SA_NR_NODEDESC_F, description);
    check->matches &= !local_port_is_limited_member(device_port(engine->device));
    for (unsigned i = 0; check->matches && i < G_N_ELEMENTS(masks); i++) {
        MadRequest request = {
            .class = MAD_SA,
            .method = IB_MAD_METHOD_GET,
            .attribute = IB_SA_ATTR_NODERECORD,
            .key = engine->settings->sa_key,
            .component_mask = masks[i],
            .payload = record,
            .payload_size = sizeof record,
            .timeout_ms = MAX(engine->settings->timeout_ms / TIMEOUT_DIVISOR, 1),
        };

        check->pending++;
        scheduler_submit(engine->scheduler, &request, on_node_record, check);
    }
}

void part_check(Engine *engine, const GArray *ports, void (*done)(bool matches, void *data),
                void *data)
{
    static const ServiceType type = {part_check_create, NULL, part_check_free};
    PartCheck *check = engine_service(engine, &type);
    Fabric *fabric = engine->fabric;

    check->done = done;
    check->data = data;
    check->touches = fabric->touches;
    check->matches = true;
    check->pending = 1;
    if (!g_hash_table_size(check->ports)) /* from then on, the explorer keeps its routes true */
        explorer_adopt_fabric(engine);

    Survey *survey = survey_new(engine, PRIORITY_OPERATOR, 0, end_part, check);
    add_port(check, survey, fabric->origin);
    for (unsigned i = 0; i < ports->len; i++) {
        Port *port = fabric_port(fabric, g_array_index(ports, PortId, i));

        if (!port->number && !node_is_switch(port->node)) {
            ask_about_gone_node(check, port->node);
            continue;
        }
        if (!port->peer && !node_is_switch(port->node)) {
            ask_about_unused_port(check, port);
            continue;
        }
        add_port(check, survey, port);
        if (port->peer)
            add_port(check, survey, port->peer);
    }
}
