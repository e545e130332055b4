#include "backend/jobs/own_switch.h"

#include "backend/files/key_files.h"
#include "backend/mad/attributes.h"
#include "backend/mad/performance.h"
#include "backend/mad/scheduler.h"

/* A job's start waits for this, so a MAD gets only this part of -t. */
#define TIMEOUT_DIVISOR 5

typedef struct {
    Scheduler *scheduler;
    const Settings *settings;
    const LocalPort *local;
    uint64_t m_key;
    MadResult last;
} Reader;

static bool get(Reader *reader, const MadRequest *request)
{
    reader->last = scheduler_get(reader->scheduler, *request,
                                 MAX(reader->settings->timeout_ms / TIMEOUT_DIVISOR, 1));
    return reader->last.outcome == MAD_ANSWERED;
}

static bool get_attribute(Reader *reader, uint16_t attribute)
{
    return get(reader, &(MadRequest){.class = MAD_DIRECTED,
                                     .attribute = attribute,
                                     .key = reader->m_key,
                                     .route = {1, {reader->local->smp_number}}});
}

/* Without the SA, the SL that reaches the SM is the best guess for any switch. */
static bool get_counters(Reader *reader, const NodeInfo *info, unsigned lid)
{
    uint8_t payload[COUNTERS_SIZE] = {0};
    MadRequest request = {
        .class = MAD_PERFORMANCE,
        .attribute = IB_GSI_PORT_COUNTERS,
        .address = {.lid = lid, .sl = reader->local->sm_sl},
        .payload = payload,
        .payload_size = sizeof payload,
    };

    key_files_find(reader->settings->keys, KEY_PERFORMANCE, info->port_guid, &request.key);
    counters_encode(payload, info->entry_port, false, 0, false);
    return get(reader, &request);
}

static bool find_m_key(Reader *reader)
{
    KeyFiles *keys = reader->settings->keys;
    uint64_t own = reader->local->guid;

    reader->m_key = reader->settings->m_key;
    if (key_files_find(keys, KEY_MANAGEMENT, key_files_neighbour(keys, own, reader->local->number),
                       &reader->m_key))
        return true;
    if (!reader->m_key)
        key_files_find(keys, KEY_MANAGEMENT, own, &reader->m_key);
    return !key_files_differ(keys, KEY_MANAGEMENT);
}

static Label label_of(const Reader *reader, const NodeInfo *info)
{
    g_autoptr(Fabric) fabric = fabric_new(reader->settings->name_map);
    Node *node = fabric_add_node(fabric, info->guid, info->type, info->port_count);

    node->facts.vendor_id = info->vendor_id;
    node->facts.device_id = info->device_id;
    node_set_description(fabric, node, (const char *)reader->last.data, DESCRIPTION_SIZE);
    return port_label(&node->ports[info->entry_port]);
}

/* Gives why there is no reading. */
static const char *read_far_end(Reader *reader, OwnSwitch *far)
{
    NodeInfo info;

    if (!find_m_key(reader))
        return "no M_Key";
    if (!get_attribute(reader, IB_ATTR_NODE_INFO) || !node_info_decode(reader->last.data, &info) ||
        !get_attribute(reader, IB_ATTR_NODE_DESC))
        return "no answer";
    *far = (OwnSwitch){info.guid, (int)info.entry_port, label_of(reader, &info)};
    /* Its MAD could count as a P_Key violation, which sends the SM a trap. */
    if (local_port_is_limited_member(reader->local))
        return "limited member";
    if (!get_attribute(reader, IB_ATTR_PORT_INFO))
        return "no answer";

    unsigned lid = mad_get_field(reader->last.data, 0, IB_PORT_LID_F);
    if (!lid || lid > MAX_UNICAST_LID)
        return "no LID";
    if (!get_counters(reader, &info, lid))
        return "no counters";
    port_counters_decode(reader->last.data, 0, &far->reading);
    return NULL;
}

OwnSwitch own_switch_read(const LocalPort *port, const Settings *settings)
{
    OwnSwitch far = {0};

    if (!*port->smp_adapter || port->is_virtual)
        return (OwnSwitch){.why_unread = "virtual function"};

    Device *device = device_open_port(port, NULL);
    if (!device)
        return (OwnSwitch){.why_unread = "no access to umad"};

    Reader reader = {scheduler_new(device, 1, settings->timeout_ms), settings, port};
    const char *why_unread = read_far_end(&reader, &far);
    far.why_unread = why_unread;
    far.is_silent = reader.last.outcome == MAD_SILENT;
    scheduler_free(reader.scheduler);
    device_close(device);
    return far;
}
