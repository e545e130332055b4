#include "backend/jobs/port_grouping.h"

#include "backend/files/key_files.h"
#include "backend/jobs/survey_requests.h"
#include "backend/jobs/worker.h"
#include "backend/mad/attributes.h"
#include "backend/mad/scheduler.h"
#include "backend/store/state.h"
#include "backend/store/subnet_folder.h"

#include <string.h>

/* Without an answer we try the next method, so a long wait is not worth it. */
#define LONGEST_WAIT_MS 250

struct PortProbe {
    const LocalPort *port;
    Settings settings;
    Device *device; /* NULL if it cannot be opened */
    Scheduler *scheduler;
    NodeInfo neighbour; /* zero if unknown */
    char *folder;
    bool sa_is_silent;
    Worker *explorer;
};

typedef enum { VERDICT_UNKNOWN, VERDICT_SAME, VERDICT_APART } Verdict;

static MadResult get(PortProbe *probe, MadRequest request)
{
    if (!probe->device)
        return (MadResult){MAD_NOT_SENT};
    return scheduler_get(probe->scheduler, request,
                         MIN(probe->settings.timeout_ms, LONGEST_WAIT_MS));
}

/* Which key is right depends on the subnet, and a wrong one raises a trap. */
static bool get_node_info(PortProbe *probe, MadRequest request, NodeInfo *info)
{
    uint64_t key = probe->settings.m_key;

    key_files_find(probe->settings.keys, KEY_MANAGEMENT, probe->port->guid, &key);
    if (key)
        return false;
    request.attribute = IB_ATTR_NODE_INFO;

    MadResult reply = get(probe, request);
    return reply.outcome == MAD_ANSWERED && node_info_decode(reply.data, info);
}

PortProbe *port_probe_new(const LocalPort *port, const Settings *settings)
{
    g_autofree char *root = state_root(settings->state_dir);
    PortProbe *probe = g_new(PortProbe, 1);
    MadRequest next_door = {MAD_DIRECTED, .route = {port->number != 0, {port->smp_number}}};

    *probe = (PortProbe){port, *settings, device_open_port(port, NULL)};
    probe->settings.adapter = (char *)port->adapter;
    probe->settings.adapter_port = port->number;
    if (probe->device)
        probe->scheduler = scheduler_new(probe->device, 1, settings->timeout_ms);
    if (get_node_info(probe, next_door, &probe->neighbour))
        probe->folder = subnet_folder_of_switch(root, probe->neighbour.guid);
    else
        probe->neighbour = (NodeInfo){0};
    return probe;
}

void port_probe_free(PortProbe *probe)
{
    worker_free(probe->explorer);
    g_clear_pointer(&probe->scheduler, scheduler_free);
    g_clear_pointer(&probe->device, device_close);
    g_free(probe->folder);
    g_free(probe);
}

const char *port_probe_folder(const PortProbe *probe)
{
    return probe->folder;
}

static bool are_neighbours(const PortProbe *first, const PortProbe *second)
{
    if (first->neighbour.type == NODE_SWITCH)
        return first->neighbour.guid == second->neighbour.guid;
    return first->neighbour.port_guid && first->neighbour.port_guid == second->port->guid;
}

/* Only where a yes is expected: a packet for a LID that nobody has counts as an error. This spares
 * the SA when every host of a job asks at once. */
static Verdict ask_by_lid(PortProbe *first, const PortProbe *second)
{
    const LocalPort *from = first->port, *to = second->port;
    NodeInfo info;

    if (!first->folder || g_strcmp0(first->folder, second->folder) || from->state != STATE_ACTIVE ||
        to->state != STATE_ACTIVE || from->sm_lid != to->sm_lid || !to->lid ||
        !get_node_info(first, (MadRequest){MAD_LID_ROUTED, .address.lid = to->lid}, &info))
        return VERDICT_UNKNOWN;
    return info.port_guid == to->guid ? VERDICT_SAME : VERDICT_APART;
}

static Verdict ask_sa(PortProbe *probe, const LocalPort *other)
{
    uint8_t record[IB_SA_NR_RECSZ] = {0};

    if (probe->port->state != STATE_ACTIVE || probe->sa_is_silent)
        return VERDICT_UNKNOWN;
    mad_set_field64(record, 0, IB_SA_NR_PORT_GUID_F, other->guid);

    MadResult reply = get(probe, (MadRequest){MAD_SA, .attribute = IB_SA_ATTR_NODERECORD,
                                              .component_mask = BY_PORT_GUID, .payload = record,
                                              .payload_size = sizeof record});
    if (reply.outcome == MAD_ANSWERED &&
        mad_get_field64(reply.data, 0, IB_SA_NR_PORT_GUID_F) == other->guid)
        return VERDICT_SAME;
    probe->sa_is_silent = reply.outcome != MAD_REJECTED || reply.status != SA_NO_RECORDS;

    /* The SA hides limited members from one another. */
    if (probe->sa_is_silent || local_port_is_limited_member(probe->port))
        return VERDICT_UNKNOWN;
    return VERDICT_APART;
}

static void on_explored(Request *request, void *is_done)
{
    *(bool *)is_done = true;
}

static bool finds_by_exploring(PortProbe *probe, const LocalPort *other)
{
    if (!probe->explorer && probe->device) {
        bool is_done = false;

        probe->explorer = worker_new(&probe->settings, WORKER_INLINE, NULL, NULL, NULL);
        if (probe->explorer)
            worker_submit(probe->explorer, discover_request_new(false), on_explored, &is_done);
        while (probe->explorer && !is_done)
            worker_dispatch(probe->explorer, -1);
    }
    return probe->explorer && fabric_port_by_guid(worker_fabric(probe->explorer), other->guid);
}

bool ports_share_subnet(PortProbe *first, PortProbe *second)
{
    bool are_remembered = first->folder && second->folder;
    bool were_together = are_remembered && !strcmp(first->folder, second->folder);

    if (are_neighbours(first, second) || (were_together && second->port->state != STATE_ACTIVE))
        return true;

    Verdict verdict =
        ask_by_lid(first, second) ?: ask_sa(first, second->port) ?: ask_sa(second, first->port);
    if (verdict)
        return verdict == VERDICT_SAME;
    return are_remembered ? were_together : finds_by_exploring(first, second->port);
}
