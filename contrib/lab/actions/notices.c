/* Actions that send traps to the subnet manager, or Reports as if from it. */
#include "contrib/lab/actions/action.h"

#include "contrib/lab/hardware/port_info.h"
#include "contrib/lab/hardware/traps.h"
#include "contrib/lab/kernel/transfers.h"
#include "contrib/lab/programs/lab.h"

#include <string.h>

#define MAX_REPORTS 10000000
#define QUIET_TIME (10 * SECOND) /* ample for a program on a busy machine to answer */
#define AT_ISSUER_GID (AT_SA_DATA + IB_SMP_DATA_SIZE)

typedef struct {
    unsigned number;
    int64_t vendor; /* -1 for a generic notice */
    uint8_t details[NOTICE_DETAILS_SIZE];
    unsigned details_size;
} Notice;

typedef struct {
    Action *action;
    Notice notice;
    GPtrArray *issuers; /* end ports, which take turns */
    LabPort *sm;
    uint32_t count, copies, per_second;
    uint32_t first_tid, sent, answered;
    gint64 started;
    Timer timer;
} Storm;

static Storm storm;

static void take_notice(Action *action, Notice *notice)
{
    notice->vendor = (int64_t)action_number_option(action, "vendor", -1, 0xffffff);
    notice->details_size =
        action_bytes_option(action, "details", notice->details, sizeof notice->details);
}

static void write_notice(const Notice *notice, const LabPort *issuer, uint8_t *data)
{
    traps_fill_notice(data, issuer, notice->number);
    if (notice->vendor >= 0) {
        data[0] &= 0x7f;
        wire_put(data + 1, 3, notice->vendor);
    }
    if (notice->vendor >= 0 || notice->details_size)
        memcpy(data + NOTICE_DETAILS_AT, notice->details, sizeof notice->details);
}

static void trap(Action *action)
{
    LabPort *port = action_end_port(action);
    Notice notice = {action_number(action, UINT16_MAX)};
    take_notice(action, &notice);
    if (!action_ready(action))
        return;
    uint8_t data[IB_SMP_DATA_SIZE];
    write_notice(&notice, port, data);
    traps_send(port, data);
}

static void traps(Action *action)
{
    bool on = action_choice(action, (const char *[]){"off", "on", NULL});
    const LabNode *only = action->words->len ? action_node(action) : NULL;
    FOR_EACH(LabNode, node, hardware_nodes())
        if (action_ready(action) && (!only || only == node))
            node->traps_off = !on;
}

static void send_report(uint32_t index)
{
    const LabPort *issuer = storm.issuers->pdata[index % storm.issuers->len];
    uint8_t mad[IB_MAD_SIZE] = {1, IB_SA_CLASS, 2, IB_MAD_METHOD_REPORT};
    wire_put(mad + AT_TID, 4, TID_OF_LAB);
    wire_put(mad + AT_TID_LOW, 4, storm.first_tid + index);
    wire_put(mad + AT_ATTRIBUTE, 2, NOTICE);
    write_notice(&storm.notice, issuer, mad + AT_SA_DATA);

    /* The subnet manager itself tells of ports that come and go. */
    if (storm.notice.vendor < 0 && storm.notice.number < 128)
        issuer = storm.sm;
    wire_put(mad + AT_SA_DATA + 6, 2, issuer->lid);
    wire_put(mad + AT_ISSUER_GID, 8, port_info_prefix(issuer));
    wire_put(mad + AT_ISSUER_GID + 8, 8, issuer->guid);

    Packet packet = {storm.sm->lid,      lab.origin->lid,    1,         1, GSI_QKEY,
                     storm.sm->pkeys[0], .size = sizeof mad, .mad = mad};
    network_send(storm.sm, &packet);
}

static void end_storm(void *unused)
{
    g_string_append_printf(storm.action->output, "sent %u\nanswered %u\n",
                           storm.sent * storm.copies, storm.answered);
    g_ptr_array_unref(storm.issuers);
    action_finish(NULL, g_steal_pointer(&storm.action));
}

static void wait_for_answers(void)
{
    bool all_answered = storm.answered >= storm.count * storm.copies;
    timer_start(&storm.timer, all_answered ? 0 : QUIET_TIME, end_storm, NULL);
}

static void take_answer(const Packet *packet)
{
    const uint8_t *mad = packet->mad;
    uint32_t index = (uint32_t)wire_get(mad + AT_TID_LOW, 4) - storm.first_tid;
    if (!storm.action || index >= storm.sent || mad[AT_METHOD] != IB_MAD_METHOD_REPORT_RESPONSE ||
        wire_get(mad + AT_ATTRIBUTE, 2) != NOTICE || !owns_lid(storm.sm, packet->lid))
        return;
    storm.answered++;
    if (storm.sent == storm.count)
        wait_for_answers();
}

static void send_due_reports(void *unused)
{
    gint64 due = (g_get_monotonic_time() - storm.started) * storm.per_second / SECOND + 1;
    for (; storm.sent < MIN(due, storm.count); storm.sent++)
        for (unsigned i = 0; i < storm.copies; i++)
            send_report(storm.sent);
    if (storm.sent < storm.count)
        timer_start(&storm.timer, MILLISECOND, send_due_reports, NULL);
    else
        wait_for_answers();
}

static GPtrArray *list_issuers(LabPort *only)
{
    GPtrArray *issuers = g_ptr_array_new();
    FOR_EACH(LabNode, node, hardware_nodes())
        if (!only && is_switch(node))
            g_ptr_array_add(issuers, node->ports);
    if (!issuers->len)
        g_ptr_array_add(issuers, only ?: lab.origin);
    return issuers;
}

static void start_storm(Action *action, LabPort *issuer, unsigned number, uint32_t count)
{
    Storm wanted = {action, {number}, .count = count, .first_tid = storm.first_tid + storm.sent};
    take_notice(action, &wanted.notice);
    wanted.copies = action_number_option(action, "copies", 1, 100);
    wanted.per_second = action_number_option(action, "rate", 10000, 1000000);
    wanted.sm = hardware_find_lid(lab.origin->sm_lid);
    if (!wanted.per_second)
        action_fail(action, "the rate must be above 0");
    if (!wanted.sm)
        action_fail(action, "Reports need a subnet manager to come from");
    if (storm.action)
        action_fail(action, "other Reports are still being sent");
    if (!action_ready(action))
        return;

    storm = wanted;
    storm.issuers = list_issuers(issuer);
    storm.started = g_get_monotonic_time();
    transfers_set_listener(take_answer);
    send_due_reports(NULL);
}

static void report(Action *action)
{
    LabPort *issuer = action_end_port(action);
    start_storm(action, issuer, action_number(action, UINT16_MAX), 1);
}

static void run_storm(Action *action)
{
    uint32_t count = action_number(action, MAX_REPORTS);
    start_storm(action, NULL, action_number_option(action, "number", 128, UINT16_MAX), count);
}

const ActionKind notice_actions[] = {
    {"traps", "off|on [NODE]", "Keep nodes from sending traps.", traps},
    {"trap", "NODE NUMBER [details=HEX] [vendor=ID]",
     "Send the subnet manager a trap. With vendor=, the number is a device ID.", trap},
    {"report", "NODE NUMBER [details=HEX] [vendor=ID] [copies=N]",
     "Send the programs' port a Report as if from the subnet manager, and count the answers.",
     report, true},
    {"storm", "COUNT [rate=PER_SECOND] [number=N]",
     "Send many, by default trap 128 from each switch in turn. Takes report's options too.",
     run_storm, true},
    {NULL},
};
