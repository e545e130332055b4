#include "backend/fabric/problems/physical.h"

#include "backend/fabric/port.h"
#include "backend/fabric/records.h"

#define MOST_TROUBLED_ENDS 512

/* The links of a node that is gone are down for that reason. */
static bool may_be_the_cable(const Problem *row, const Problem *finding)
{
    switch (finding->kind) {
    case PROBLEM_LINK_DOWN:
        return row->at.port > 0;
    case PROBLEM_FLAPPING:
    case PROBLEM_ERRORS_RISING:
    case PROBLEM_HIGH_BER:
    case PROBLEM_CABLE_ALARM:
    case PROBLEM_OVER_THRESHOLD:
        return true;
    default:
        return finding->kind == PROBLEM_FAILED_TO_TRAIN && finding->severity == SEVERITY_ERROR;
    }
}

GArray *troubled_link_ends(const GPtrArray *rows)
{
    GArray *ids = g_array_new(FALSE, FALSE, sizeof(PortId));
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);

    FOR_EACH(const Problem, row, rows) {
        FOR_EACH_FINDING(row, finding) {
            Port *port = finding->at.port > 0 ? place_port(&finding->at) : NULL;
            PortId ends[] = {port_id(port), port_id(place_port(&finding->peer))};

            if (ids->len < MOST_TROUBLED_ENDS && port && may_be_the_cable(row, finding) &&
                g_hash_table_add(seen, port))
                g_array_append_vals(ids, ends, ends[1] ? 2 : 1);
        }
    }
    return ids;
}

static bool has_answered(const Port *port, Data data)
{
    const Record *record = node_record(port->node, data, port->number);

    return record && !record->is_stale && !reading_failed(record->status);
}

/* A scoped run reads the firmware of a few nodes only, and so cannot rule out a mismatch. */
static bool has_read_all_of_model(const Fabric *fabric, const Node *node)
{
    FOR_EACH_NODE(fabric, other)
        if (other->facts.device_id == node->facts.device_id && node_is_present(other) &&
            !node_record(other, DATA_FIRMWARE, 0))
            return false;
    return true;
}

bool physical_is_checked(const Fabric *fabric, ProblemKind kind, const Port *port)
{
    Data data = kind == PROBLEM_HIGH_BER ? DATA_BER : DATA_CABLE;

    if (!problem_is_physical(kind))
        return true;
    if (kind == PROBLEM_SWITCH_HARDWARE)
        return has_answered(port, DATA_TEMPERATURES) && has_answered(port, DATA_FANS);
    if (kind == PROBLEM_FIRMWARE_MISMATCH)
        return node_firmware(port->node) && has_read_all_of_model(fabric, port->node);
    return has_answered(port, data) && (!port->peer || has_answered(port->peer, data));
}
