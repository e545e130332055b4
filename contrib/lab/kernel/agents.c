#include "contrib/lab/kernel/agents.h"

#include <errno.h>
#include <string.h>

#define CLASS_LIMIT 0x50
#define VERSION_LIMIT 0x83

static GQueue agents;

static bool is_valid(const struct ib_user_mad_reg_req *request)
{
    unsigned class = request->mgmt_class;
    if (request->qpn > 1 || request->rmpp_version > 1)
        return false;
    if (!class)
        return !request->rmpp_version || request->qpn;
    return (class < CLASS_LIMIT || class == IB_SMI_DIRECT_CLASS) &&
           request->mgmt_class_version < VERSION_LIMIT && class_is_smp(class) == !request->qpn &&
           (!request->rmpp_version || class_has_rmpp(class));
}

/* The agent that has claimed any of what `wanted` asks for. */
static const Agent *claimant(const Agent *wanted)
{
    for (GList *link = agents.head; link; link = link->next) {
        const Agent *agent = link->data;
        if (agent->port == wanted->port && agent->class == wanted->class &&
            agent->version == wanted->version &&
            (agent->methods[0] & wanted->methods[0] || agent->methods[1] & wanted->methods[1]))
            return agent;
    }
    return NULL;
}

int agents_register(const HostPort *device, const struct ib_user_mad_reg_req *request,
                    Agent **agent)
{
    static uint32_t serial;
    serial = serial % (TID_OF_LAB - 1) + 1;
    Agent wanted = {
        .port = device->port,
        .high_tid = serial | (device->host->kind.sm_guid ? 0 : TID_OF_PROGRAM),
        .qp = request->qpn,
        .has_rmpp = request->rmpp_version,
        .class = request->mgmt_class,
        .version = request->mgmt_class_version,
    };
    memcpy(wanted.methods, request->method_mask, sizeof wanted.methods);
    if (!is_valid(request))
        return EINVAL;
    if (!(request->qpn ? device->has_gsi : device->has_smi))
        return EPROTONOSUPPORT;
    if (wanted.class && claimant(&wanted))
        return EINVAL;

    *agent = g_new(Agent, 1);
    **agent = wanted;
    g_queue_push_tail(&agents, *agent);
    return 0;
}

void agents_unregister(Agent *agent)
{
    g_queue_remove(&agents, agent);
    g_free(agent);
}

const Agent *agents_find(const LabPort *port, const uint8_t *mad)
{
    if (wire_is_response(mad)) {
        for (GList *link = agents.head; link; link = link->next) {
            const Agent *agent = link->data;
            if (agent->high_tid == wire_get(mad + AT_TID, 4) && agent->port == port)
                return agent;
        }
        return NULL;
    }
    Agent wanted = {.port = port, .class = mad[AT_CLASS], .version = mad[AT_CLASS_VERSION]};
    wanted.methods[mad[AT_METHOD] / 64] = UINT64_C(1) << mad[AT_METHOD] % 64;
    return claimant(&wanted);
}
