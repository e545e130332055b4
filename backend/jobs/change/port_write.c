#include "backend/jobs/change/change.h"

#include "backend/fabric/change/plan_text.h"
#include "backend/fabric/names.h"
#include "backend/fabric/port.h"
#include "backend/jobs/port_keys.h"
#include "backend/mad/attributes.h"
#include "backend/mad/port_edit.h"

/* A managed switch passes a Set to its processor, and may take a while to show it. */
#define READ_BACK_TIMEOUTS 4 /* MAD timeouts */
#define READ_BACK_PAUSE_MS 100

typedef struct Write Write;
typedef enum { READ_OK, READ_SILENT, READ_NONSENSE, READ_STRANGER } ReadResult;

struct Write {
    Engine *engine;
    PlanStep *step;
    Port *port;
    unsigned pauses;
    void (*done)(void *data);
    void *data;

    Route route;
    void (*after_read)(Write *write, ReadResult result);
    uint8_t info[ATTRIBUTE_SIZE], vendor_info[ATTRIBUTE_SIZE];
    PortFacts facts; /* decoded from those */
    uint64_t answered_by;

    PortFacts before;
    MadOutcome set_outcome; /* of the last Set */
    uint16_t set_status;
    bool link_set_sent; /* not only the FDR10 Set */
    bool crossed_own_link;
    int64_t read_back_until; /* monotonic */
    bool is_last_look;       /* this read began after that time */
};

static void submit(Write *write, uint16_t attribute, uint32_t modifier, const uint8_t *payload,
                   MadHandler *handler)
{
    MadRequest request = {
        .class = MAD_DIRECTED,
        .priority = PRIORITY_OPERATOR,
        .method = payload ? IB_MAD_METHOD_SET : IB_MAD_METHOD_GET,
        .attribute = attribute,
        .modifier = modifier,
        .key = port_key(write->engine, KEY_MANAGEMENT, write->port),
        .route = write->route,
        .payload = payload,
        .payload_size = payload ? ATTRIBUTE_SIZE : 0,
    };

    scheduler_submit(write->engine->scheduler, &request, handler, write);
}

static void finish(Write *write)
{
    write->done(write->data);
    g_free(write);
}

static bool route_in(Write *write, const Cut *cut)
{
    return cut_spares(cut, write->port) && reach_route(cut->after, write->port, &write->route);
}

static bool route_avoiding(Write *write, GHashTable *links)
{
    const Fabric *fabric = write->engine->fabric;
    g_autoptr(Cut) cut = cut_new(fabric, fabric->origin, g_hash_table_ref(links));

    return route_in(write, cut);
}

/* Keeps off all links that are taken down, else off the step's own. */
static void choose_route(Write *write, const Cut *cut)
{
    g_autoptr(GHashTable) own = g_hash_table_new(NULL, NULL);

    g_hash_table_add(own, GUINT_TO_POINTER(write->step->port));
    if (route_in(write, cut) || route_avoiding(write, own))
        return;
    write->crossed_own_link = edit_cuts(&write->step->edit);
    reach_route(cut->before, write->port, &write->route);
}

static void avoid_if_possible(Write *write, GHashTable *avoided, void *id)
{
    if (g_hash_table_add(avoided, id) && !route_avoiding(write, avoided))
        g_hash_table_remove(avoided, id);
}

/* Avoids as many links as it can of the route that gave no answer. */
static void choose_other_route(Write *write)
{
    const Route first = write->route;
    const Node *node = write->engine->fabric->origin->node;
    g_autoptr(GHashTable) avoided = g_hash_table_new(NULL, NULL);

    avoid_if_possible(write, avoided, GUINT_TO_POINTER(write->step->port));
    for (unsigned hop = 0; node && hop < first.hops && first.exits[hop] <= node->port_count;
         hop++) {
        const Port *exit = &node->ports[first.exits[hop]];

        avoid_if_possible(write, avoided, GUINT_TO_POINTER(port_id(exit)));
        node = exit->neighbour;
    }
}

static void got_node_info(const MadReply *reply, void *data)
{
    Write *write = data;
    const Port *port = write->port;
    NodeInfo info;

    if (reply->outcome != MAD_ANSWERED || !node_info_decode(reply->data, &info)) {
        write->after_read(write, READ_SILENT);
        return;
    }
    write->answered_by = info.guid;
    /* An adapter changes the port that the Set arrives on, whatever number it carries. */
    bool is_it = info.guid == port->node->guid &&
                 (node_is_switch(port->node) || info.entry_port == port->number);
    write->after_read(write, is_it ? READ_OK : READ_STRANGER);
}

static void got_vendor_info(const MadReply *reply, void *data)
{
    Write *write = data;

    if (reply->outcome != MAD_ANSWERED) {
        write->after_read(write, READ_SILENT);
        return;
    }
    memcpy(write->vendor_info, reply->data, ATTRIBUTE_SIZE);
    vendor_port_info_decode(reply->data, &write->facts);
    submit(write, IB_ATTR_NODE_INFO, 0, NULL, got_node_info);
}

static void got_port_info(const MadReply *reply, void *data)
{
    Write *write = data;

    if (reply->outcome != MAD_ANSWERED) {
        write->after_read(write, READ_SILENT);
        return;
    }
    memcpy(write->info, reply->data, ATTRIBUTE_SIZE);
    write->facts = write->port->facts;
    port_info_decode(reply->data, write->port, &write->facts);
    if (write->facts.state == STATE_UNKNOWN || write->facts.phys == PHYS_UNKNOWN)
        write->after_read(write, READ_NONSENSE);
    else if (write->step->edit.fdr10)
        submit(write, IB_ATTR_MLNX_EXT_PORT_INFO, write->port->number, NULL, got_vendor_info);
    else
        submit(write, IB_ATTR_NODE_INFO, 0, NULL, got_node_info);
}

/* NodeInfo is asked for last, so that nothing comes between it and a Set. */
static void read_port(Write *write, void (*then)(Write *write, ReadResult result))
{
    write->after_read = then;
    submit(write, IB_ATTR_PORT_INFO, port_info_modifier(write->port), NULL, got_port_info);
}

static void conclude(Write *write, Outcome outcome, const char *cause)
{
    g_autofree char *state = link_state_text(&write->facts);

    step_conclude(write->step, outcome, "%s%s%s %s", cause ? cause : "", cause ? "; " : "",
                  outcome == OUTCOME_DONE ? "now" : "it is", state);
    finish(write);
}

/* DONE or NOT_DONE if the port's state shows which. A retrained link can look untouched. */
static Outcome outcome_by_state(const Write *write)
{
    const PortEdit *edit = &write->step->edit;
    const PortFacts *facts = &write->facts;
    bool disabled = facts->phys == PHYS_DISABLED;

    if (edit_switches(edit))
        return disabled == (edit->link == LINK_DISABLE) ? OUTCOME_DONE : OUTCOME_NOT_DONE;
    if (!write->link_set_sent && edit->link)
        return edit_is_in_effect(edit, facts) ? OUTCOME_UNKNOWN : OUTCOME_NOT_DONE;
    if (write->set_outcome == MAD_ANSWERED || (edit->link && facts->state < write->before.state))
        return OUTCOME_DONE;
    if (!edit_has_settings(edit) || facts->state <= STATE_DOWN)
        return OUTCOME_UNKNOWN;
    if (edit_is_in_effect(edit, facts))
        return OUTCOME_DONE;
    return link_obeys(edit, facts) && !link_obeys(edit, &write->before) ? OUTCOME_DONE
                                                                        : OUTCOME_NOT_DONE;
}

static void got_key_state(const MadReply *reply, void *data)
{
    Write *write = data;

    if (reply->outcome == MAD_ANSWERED && port_info_has_other_key(reply->data, reply->request->key))
        conclude(write, OUTCOME_NOT_DONE, "wrong M_Key: give the right one with -y or --guid2mkey");
    else
        conclude(write, outcome_by_state(write), "no answer to the Set, which was probably lost");
}

static void explain_silence(Write *write, ReadResult result)
{
    const char *cause = "the node stopped answering: its route may be cut, or the M_Key wrong";

    if (result == READ_STRANGER)
        cause = "another node answers in its place now";
    else if (result == READ_NONSENSE)
        cause = "the port's state makes no sense";
    else if (write->crossed_own_link)
        cause = "the change cut our own path to the node";
    step_conclude(write->step, OUTCOME_UNKNOWN, "it cannot be read back: %s", cause);
    finish(write);
}

/* A link that is still up just after the Set must not be taken for one that has come back. */
static bool has_yet_to_fall(const Write *write)
{
    return write->step->edit.link == LINK_RETRAIN && write->facts.phys == PHYS_LINK_UP &&
           write->before.state > STATE_DOWN && write->facts.state >= write->before.state;
}

static void read_back(void *data);

static void judge(Write *write, ReadResult result)
{
    if (result != READ_OK) {
        explain_silence(write, result);
        return;
    }

    Outcome outcome = outcome_by_state(write);
    if ((outcome != OUTCOME_DONE || has_yet_to_fall(write)) && !write->is_last_look) {
        engine_after(write->engine, READ_BACK_PAUSE_MS, read_back, write);
    } else if (outcome == OUTCOME_DONE) {
        conclude(write, outcome, NULL);
    } else if (write->set_outcome == MAD_SILENT) {
        submit(write, IB_ATTR_PORT_INFO, port_end_port(write->port)->number, NULL, got_key_state);
    } else if (write->set_outcome == MAD_REJECTED) {
        g_autofree char *cause =
            g_strdup_printf("the node rejected the Set with status 0x%04x", write->set_status);
        conclude(write, outcome, cause);
    } else {
        /* The Set may still take effect, so the change stays on record for undo or revert. */
        conclude(write, OUTCOME_UNKNOWN, "the node took the Set but does not show it");
    }
}

static void read_back(void *data)
{
    Write *write = data;

    write->is_last_look = g_get_monotonic_time() >= write->read_back_until;
    read_port(write, judge);
}

/* Read the port back whatever the answer: an agent can reject one field and apply the rest. */
static void set_answered(const MadReply *reply, void *data)
{
    Write *write = data;

    write->set_outcome = reply->outcome;
    write->set_status = reply->status;
    write->read_back_until = g_get_monotonic_time() + write->engine->settings->timeout_ms *
                                                          G_TIME_SPAN_MILLISECOND *
                                                          READ_BACK_TIMEOUTS;
    if (reply->outcome == MAD_NOT_SENT && !write->step->edit.fdr10) {
        conclude(write, OUTCOME_NOT_DONE, "the kernel would not send the Set");
        return;
    }
    if (reply->outcome == MAD_SILENT)
        choose_other_route(write);
    read_back(write);
}

static void set_port_info(Write *write)
{
    write->link_set_sent = true;
    port_info_edit(write->info, write->port, &write->step->edit);
    submit(write, IB_ATTR_PORT_INFO, port_info_modifier(write->port), write->info, set_answered);
}

static void vendor_set_answered(const MadReply *reply, void *data)
{
    if (reply->outcome == MAD_ANSWERED)
        set_port_info(data);
    else
        set_answered(reply, data);
}

/* Whether the port is still as the step expects. If not, the step is concluded. */
static bool may_write(Write *write, ReadResult result)
{
    PlanStep *step = write->step;
    LinkEdit link = step->edit.link;
    bool disabled = write->facts.phys == PHYS_DISABLED;

    if (result == READ_SILENT)
        step_conclude(step, OUTCOME_NOT_DONE,
                      "nothing was sent: the node does not answer (hung, or a wrong M_Key)");
    else if (result == READ_NONSENSE)
        step_conclude(step, OUTCOME_NOT_DONE, "nothing was sent: the port's state makes no sense");
    else if (result == READ_STRANGER)
        step_conclude(step, OUTCOME_NOT_DONE,
                      "nothing was sent: the route now leads to " GUID_FORMAT, write->answered_by);
    else if (step->takes_over && disabled == (link == LINK_DISABLE))
        step_conclude(step, OUTCOME_DONE, "it was so already; the earlier timer is cancelled");
    else if (link == LINK_DISABLE && disabled)
        step_conclude(step, OUTCOME_UNCHANGED, "disabled already");
    else if (link == LINK_ENABLE && !disabled)
        step_conclude_enabled(step, &write->facts);
    else if (link == LINK_RETRAIN && disabled)
        step_conclude(step, OUTCOME_NOT_DONE, "nothing was sent: it has been disabled meanwhile");
    else if (m_key_is_missing(write->engine, write->port))
        step_conclude(step, OUTCOME_NOT_DONE, "nothing was sent: guid2mkey has no M_Key for it");
    else if (edit_cuts(&step->edit) && !step->was_up && write->facts.state > STATE_DOWN)
        step_conclude(step, OUTCOME_NOT_DONE, "nothing was sent: its link has come up meanwhile");
    return step->outcome == OUTCOME_PLANNED;
}

static void write_port(Write *write, ReadResult result)
{
    if (engine_pauses(write->engine) != write->pauses || !may_write(write, result)) {
        finish(write);
        return;
    }
    write->before = write->facts;
    if (!write->step->edit.fdr10) {
        set_port_info(write);
        return;
    }
    vendor_port_info_edit(write->vendor_info, &write->step->edit);
    submit(write, IB_ATTR_MLNX_EXT_PORT_INFO, write->port->number, write->vendor_info,
           vendor_set_answered);
}

void port_write(Engine *engine, const Cut *cut, PlanStep *step, unsigned pauses,
                void (*done)(void *data), void *data)
{
    Write *write = g_new(Write, 1);

    *write = (Write){engine, step, fabric_port(engine->fabric, step->port), pauses, done, data};
    choose_route(write, cut);
    read_port(write, write_port);
}
