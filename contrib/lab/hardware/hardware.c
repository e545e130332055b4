#include "contrib/lab/hardware/hardware.h"

#include "backend/fabric/error.h"
#include "backend/fabric/names.h"
#include "contrib/lab/hardware/link.h"
#include "contrib/lab/hardware/port_info.h"
#include "contrib/lab/physical/bit_errors.h"

#include <string.h>

#define BULL 0x119f
#define SMP_LIMIT 16

static GPtrArray *nodes;
static Fabric *plan;

/* For a topology that names no devices: Mellanox's switch and adapter of each generation. */
static const uint16_t device_ids[][2] = {
    [SPEED_SDR] = {0xb924, 0x6340}, [SPEED_DDR] = {0xb924, 0x634a},
    [SPEED_QDR] = {0xbd36, 0x673c}, [SPEED_FDR10] = {0xc738, 0x1003},
    [SPEED_FDR] = {0xc738, 0x1003}, [SPEED_EDR] = {0xcb20, 0x1013},
    [SPEED_HDR] = {0xd2f0, 0x101b}, [SPEED_NDR] = {0xd2f2, 0x1021},
    [SPEED_XDR] = {0xd2f4, 0x1023},
};

static LabPort *built(const Port *port)
{
    LabNode *node = nodes->pdata[port->node->index - 1];
    return &node->ports[port->number];
}

static Speed planned_speed(const Port *port)
{
    return port->facts.speed ?: SPEED_EDR;
}

static Speed best_planned_speed(const Node *node)
{
    Speed best = SPEED_UNKNOWN;
    FOR_EACH_PORT(node, port)
        if (port->peer)
            best = MAX(best, planned_speed(port));
    return best ?: SPEED_EDR;
}

static bool has_vendor_port_info(const LabNode *node)
{
    FOR_EACH_PORT(node->plan, port)
        if (port->peer && port->facts.speed == SPEED_FDR10)
            return true;
    bool before_fdr =
        node->device_id >= 0x5000 && node->device_id < 0xc000 && node->device_id != 0xa2d2;
    return (node->vendor_id == MELLANOX || node->vendor_id == BULL) && !before_fdr;
}

void hardware_support(LabPort *port, Speed speed, Width width)
{
    const LabNode *node = port->node;
    port->supported = (Rates){rates_up_to(speed), rates_up_to(width)};
    if (speed != SPEED_FDR10 && (!node->has_vendor_port_info || node->best_speed > SPEED_HDR))
        port->supported.speeds &= ~RATE_BIT(SPEED_FDR10);
    if (width != WIDTH_2X && node->best_speed < SPEED_HDR)
        port->supported.widths &= ~RATE_BIT(WIDTH_2X);
    port->enabled = port->supported;
}

void hardware_reset(LabNode *node)
{
    node->hung = false;
    node->top_lid = 0;
    memset(node->switch_info, 0, sizeof node->switch_info);
    g_clear_pointer(&node->forwarding, g_byte_array_unref);

    for (LabPort *port = node->ports; port <= &node->ports[node->port_count]; port++) {
        port->state = port->number ? STATE_DOWN : STATE_INIT;
        port->phys = port->number ? PHYS_POLLING : PHYS_LINK_UP;
        port->enabled = port->supported;
        port->lid = port->sm_lid = port->lmc = 0;
        memset(port->pkeys, 0, sizeof port->pkeys);
        port->pkeys[0] = 0xffff;
        g_clear_pointer(&port->counters, g_free);
        port->fall_reason = port->unintended_falls = 0;
        if (port->bit_errors)
            bit_errors_clear(port, 0);
        port_info_reset(port);
    }
}

static void build_port(LabNode *node, const Port *planned)
{
    LabPort *port = &node->ports[planned->number];
    port->node = node;
    port->number = planned->number;
    port->guid = planned->facts.guid ?: node->guid + planned->number;
    port->trainable = ANY_RATE;
    port->speed = node->best_speed;
    port->width = WIDTH_4X;
    hardware_support(port, node->best_speed, WIDTH_4X);
}

static LabNode *build_node(const Node *planned)
{
    LabNode *node = g_malloc0(sizeof *node + (planned->port_count + 1) * sizeof(LabPort));
    node->plan = planned;
    node->guid = planned->guid;
    node->system_guid = planned->facts.system_guid ?: planned->guid;
    node->type = planned->type;
    node->port_count = planned->port_count;
    node->best_speed = best_planned_speed(planned);
    node->vendor_id = planned->facts.vendor_id ?: MELLANOX;
    node->device_id = planned->facts.device_id ?: device_ids[node->best_speed][!is_switch(node)];
    node->has_vendor_port_info = has_vendor_port_info(node);
    node->pma = node->best_speed >= SPEED_EDR ? PMA_FULL : PMA_EXTENDED;
    if (node->best_speed == SPEED_NDR && !is_switch(node))
        node->pma = PMA_CONNECTX7;
    node->pma_sl = -1;
    node->smp_limit = SMP_LIMIT;
    if (planned->description)
        memcpy(node->description, planned->description,
               strnlen(planned->description, sizeof node->description));

    for (unsigned i = 0; i <= node->port_count; i++)
        build_port(node, &planned->ports[i]);
    hardware_reset(node);

    /* With these the subnet manager leaves the LIDs as the topology has them. */
    for (unsigned i = 0; i <= node->port_count; i++)
        if (planned->ports[i].facts.lid <= MAX_UNICAST_LID && is_switch(node) == !i) {
            node->ports[i].lid = planned->ports[i].facts.lid;
            node->ports[i].lmc = planned->ports[i].facts.lmc;
        }
    return node;
}

/* A link runs at the best that both ends support, so the port is held to the recorded speed unless
 * its peer explains that. Only 1x is a fault, since no port is built so narrow. */
static void fit_to_link(const Port *planned)
{
    LabPort *port = built(planned);
    Speed speed = planned_speed(planned);
    Width width = planned->facts.width ?: WIDTH_4X;
    bool peer_explains = built(planned->peer)->node->best_speed == speed && speed != SPEED_FDR10;
    hardware_support(port, peer_explains ? port->node->best_speed : speed,
                     width == WIDTH_1X ? WIDTH_4X : width);
    if (width == WIDTH_1X)
        port->trainable.widths = RATE_BIT(WIDTH_1X);

    /* ibdiagnet's records say more than a dump. */
    const PortFacts *facts = &planned->facts;
    if (facts->speeds_supported & facts->speeds_enabled & RATE_BIT(speed) &&
        facts->widths_supported & facts->widths_enabled & RATE_BIT(width)) {
        port->supported = (Rates){facts->speeds_supported, facts->widths_supported};
        port->enabled = (Rates){facts->speeds_enabled, facts->widths_enabled};
        port->trainable = (Rates){rates_up_to(speed), rates_up_to(width)};
    }
}

void hardware_build(Fabric *topology)
{
    plan = topology;
    nodes = g_ptr_array_new();
    FOR_EACH_NODE(plan, node)
        g_ptr_array_add(nodes, build_node(node));
    FOR_EACH_NODE(plan, node)
        FOR_EACH_PORT(node, port)
            if (port->peer)
                fit_to_link(port);
    FOR_EACH_NODE(plan, node)
        FOR_EACH_PORT(node, port)
            if (port->peer && !built(port)->peer)
                link_plug(built(port), built(port->peer));
}

const GPtrArray *hardware_nodes(void)
{
    return nodes;
}

static LabPort *first_end_port(LabNode *node)
{
    FOR_EACH_LAB_PORT(node, port)
        if (port->peer)
            return end_port(port);
    return end_port(&node->ports[1]);
}

LabPort *hardware_origin(void)
{
    if (plan->origin)
        return end_port(built(plan->origin));
    FOR_EACH_NODE(plan, node)
        if (node_is_host_adapter(node))
            return first_end_port(built(node->ports)->node);
    return first_end_port(nodes->pdata[0]);
}

static LabPort *port_with_number(LabNode *node, uint64_t number)
{
    FOR_EACH_LAB_PORT(node, port)
        if (number <= MAX_UNICAST_LID ? owns_lid(end_port(port), number)
                                      : end_port(port)->guid == number)
            return end_port(port);
    return node->guid == number ? first_end_port(node) : NULL;
}

LabPort *hardware_find_lid(unsigned lid)
{
    LabPort *port = NULL;
    for (unsigned i = 0; i < nodes->len && !port; i++)
        port = port_with_number(nodes->pdata[i], lid);
    return port;
}

static bool is_called(const LabNode *node, const char *name)
{
    const Node *planned = node->plan;
    if (!strncmp(node->description, name, sizeof node->description) ||
        !g_strcmp0(planned->description, name))
        return true;
    if (!planned->system_name || !g_str_has_prefix(name, planned->system_name))
        return false;
    const char *rest = name + strlen(planned->system_name);
    return !*rest || (*rest == '/' && !g_strcmp0(rest + 1, planned->member));
}

LabPort *hardware_find(const char *name, GError **error)
{
    char *end;
    uint64_t number = g_ascii_strtoull(name, &end, g_str_has_prefix(name, "0x") ? 16 : 10);
    bool numeric = *name && !*end;

    LabPort *found = NULL;
    unsigned count = 0;
    FOR_EACH(LabNode, node, nodes) {
        LabPort *port = numeric                 ? port_with_number(node, number)
                        : is_called(node, name) ? first_end_port(node)
                                                : NULL;
        found = port ?: found;
        count += port != NULL;
    }
    if (count == 0)
        error_set(error, ERROR_INPUT, "there is no node \"%s\"", name);
    if (count > 1)
        error_set(error, ERROR_INPUT,
                  "%u nodes are \"%s\": name one by its GUID or whole description", count, name);
    return count == 1 ? found : NULL;
}
