#include "backend/commands/health/physical.h"

#include "backend/fabric/names.h"
#include "backend/fabric/plural.h"
#include "backend/fabric/port.h"
#include "backend/fabric/problems/physical.h"
#include "backend/fabric/records.h"
#include "backend/subnet/health.h"
#include "backend/subnet/recording.h"
#include "backend/subnet/require.h"
#include "backend/tables/health.h"

/* What cannot be read is left to call_say_physical_unchecked(). */
static void read_data(Call *call, DataSet data, GArray *ports)
{
    call_require_if_able(call, data, ports, false);
}

/* NULL for all. */
static GArray *links_asked_about(Call *call)
{
    return filter_narrowest_names(call->query->filter)
               ? ports_in_scope(call->subnet, call->query->filter)
               : NULL;
}

/* Port 0 of each switch that is named, or that has a host's link among `ends`. */
static GArray *switches_asked_about(Call *call, const GArray *ends)
{
    const Fabric *fabric = call->subnet->fabric;
    g_autofree bool *is_leaf = g_new0(bool, fabric->nodes->len);
    GArray *ids = g_array_new(FALSE, FALSE, sizeof(PortId));

    for (unsigned i = 0; ends && i < ends->len; i++) {
        const Port *port = fabric_port(fabric, g_array_index(ends, PortId, i));

        if (port->neighbour && !node_is_switch(port->node))
            is_leaf[port->neighbour->index] = true;
    }
    FOR_EACH_NODE(fabric, node) {
        PortId id = port_id(&node->ports[0]);

        if (node_is_switch(node) &&
            (!ends || is_leaf[node->index] ||
             name_set_has_node(filter_narrowest_names(call->query->filter), node, call->subnet)))
            g_array_append_val(ids, id);
    }
    return ids;
}

void call_read_physical(Call *call)
{
    if (!call->session->settings.physical_layer)
        return;

    GArray *ends = links_asked_about(call);
    GArray *switches = switches_asked_about(call, ends);
    read_data(call, LINK_PROBLEM_DATA, ends);
    read_data(call, SWITCH_PROBLEM_DATA, switches);
}

static bool asks_for_modules(const Call *call)
{
    for (char **word = call->args; word && *word; word++)
        if (strstr(*word, problem_kinds[PROBLEM_CABLE_ALARM].name))
            return true;
    return call_option(call, "cables") != NULL;
}

static bool has_any_registers(const Fabric *fabric)
{
    FOR_EACH_NODE(fabric, node)
        if (node_firmware(node) && node_firmware(node)->has_registers)
            return true;
    return false;
}

/* An alarm that an earlier run found must not vanish only because this one did not look. The links
 * in question are those whose BER was asked for. */
static GArray *alarmed_ends(Subnet *subnet)
{
    GArray *ends = recording_alarmed_ends(subnet);

    for (unsigned i = ends->len; i-- > 0;) {
        const Port *port = fabric_port(subnet->fabric, g_array_index(ends, PortId, i));

        if (!node_record(port->node, DATA_BER, port->number))
            g_array_remove_index_fast(ends, i);
    }
    return ends;
}

void call_read_modules(Call *call)
{
    if (!has_any_registers(call->subnet->fabric))
        return;
    if (asks_for_modules(call))
        read_data(call, NEEDS(CABLE), links_asked_about(call));
    else
        read_data(call, NEEDS(CABLE), alarmed_ends(call->subnet));
    health_update(call->subnet, true);

    g_autoptr(GPtrArray) rows = problems_in_scope(call->subnet, call->query->filter);
    read_data(call, TROUBLE_DATA, troubled_link_ends(rows));
}

typedef struct {
    unsigned count;
    const Port *example;
} Gap;

typedef struct {
    Gap ber, modules, sensors;
    bool has_failed, has_firmware;
} Gaps;

static void note_gap(Gaps *gaps, Gap *gap, const Port *port, Data data)
{
    const Record *record = node_record(port->node, data, port->number);

    if (record_is_current(record))
        return;
    gaps->has_failed |= record && record->status == READING_SILENT;
    if (!gap->count++)
        gap->example = port;
}

/* Older links have none of it. */
static Gaps find_gaps(Call *call)
{
    const Fabric *fabric = call->subnet->fabric;
    g_autoptr(GArray) ends = ports_in_scope(call->subnet, call->query->filter);
    g_autoptr(GArray) switches =
        switches_asked_about(call, filter_narrowest_names(call->query->filter) ? ends : NULL);
    Gaps gaps = {0};
    bool has_modern_links = false;

    for (unsigned i = 0; i < ends->len; i++) {
        const Port *port = fabric_port(fabric, g_array_index(ends, PortId, i));

        gaps.has_firmware |= node_firmware(port->node) != NULL;
        if (!port->peer || port->facts.speed < SPEED_EDR || link_leads_to_sharp(port))
            continue;
        has_modern_links = true;
        note_gap(&gaps, &gaps.ber, port, DATA_BER);
        note_gap(&gaps, &gaps.modules, port, DATA_CABLE);
    }
    for (unsigned i = 0; has_modern_links && i < switches->len; i++) {
        const Port *port = fabric_port(fabric, g_array_index(switches, PortId, i));

        if (node_is_present(port->node))
            note_gap(&gaps, &gaps.sensors, port, DATA_TEMPERATURES);
    }
    return gaps;
}

void call_say_physical_unchecked(Call *call)
{
    if (call->format != FORMAT_TEXT || !subnet_knows(call->subnet, DATA_STATES) ||
        health_criteria(call->subnet, false).recorded)
        return;

    Gaps gaps = find_gaps(call);
    g_autoptr(GString) text = g_string_new(NULL);

    if (gaps.has_firmware && filter_narrowest_names(call->query->filter) &&
        subnet_can_send(call->subnet) && !call->subnet->stays_current)
        g_string_append(text, "; firmware against the rest of the fabric");
    if (gaps.ber.count)
        g_string_append_printf(text, "; the BER of %u port%s, such as %s", gaps.ber.count,
                               plural(gaps.ber.count, "s"), port_label(gaps.ber.example).text);
    if (gaps.sensors.count)
        g_string_append_printf(text, "; the sensors of %u switch%s", gaps.sensors.count,
                               plural(gaps.sensors.count, "es"));
    if (gaps.modules.count)
        g_string_append_printf(text, "; the modules in %u port%s", gaps.modules.count,
                               plural(gaps.modules.count, "s"));
    if (!text->len)
        return;
    if (subnet_data_turned_off(call->subnet, LINK_PROBLEM_DATA))
        g_string_assign(text, "; the physical layer, since physical-layer is off");
    else if (gaps.has_failed)
        g_string_append(text, ". If the SM sets vendor keys, see --guid2vskey");
    else if (gaps.modules.count && subnet_can_send(call->subnet) && !asks_for_modules(call))
        g_string_append(text, ", which --cables reads");
    call_say(call, gaps.has_failed ? SEVERITY_WARNING : SEVERITY_INFO, "not checked: %s",
             text->str + 2);
}
