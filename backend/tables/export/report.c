#include "backend/tables/export/report.h"

#include "backend/fabric/models.h"
#include "backend/fabric/port.h"
#include "backend/fabric/problems/acceptance.h"
#include "backend/fabric/records.h"
#include "backend/subnet/health.h"
#include "backend/text/times.h"

#include <math.h>

#define LOWEST_DECADE (-18)

static json_t *text_or_null(const char *text)
{
    return text && *text ? json_string(text) : json_null();
}

static void set_place(json_t *row, const char *keys[4], const Fabric *fabric, const Place *place)
{
    const Port *port = place->port > 0 ? place_port(place) : NULL;

    json_object_set_new(row, keys[0], text_or_null(place_name(place)));
    json_object_set_new(row, keys[1],
                        place->node && !place->is_host ? json_sprintf(GUID_FORMAT, place->guid)
                                                       : json_null());
    json_object_set_new(row, keys[2], place->port > 0 ? json_integer(place->port) : json_null());
    json_object_set_new(row, keys[3], text_or_null(port ? port_cage_label(fabric, port).text : ""));
}

static json_t *failure_row(const Fabric *fabric, const char *check, const Problem *finding)
{
    json_t *row = json_pack("{ss ss ss}", "check", check, "kind", problem_kinds[finding->kind].name,
                            "severity", severity_name(finding->severity));

    set_place(row, (const char *[]){"node", "node_guid", "port", "label"}, fabric, &finding->at);
    set_place(row, (const char *[]){"peer", "peer_guid", "peer_port", "peer_label"}, fabric,
              &finding->peer);
    json_object_set_new(row, "text", text_or_null(finding->text));
    json_object_set_new(row, "acked", json_boolean(finding->acked));
    return row;
}

/* Takes over the row, and adds one to the `count` of its like. */
static void count_row(json_t *counted, json_t *row)
{
    g_autofree char *key = json_dumps(row, JSON_COMPACT);

    if (json_object_get(counted, key))
        json_decref(row);
    else
        json_object_set_new(counted, key, row);
    row = json_object_get(counted, key);
    json_object_set_new(row, "count",
                        json_integer(json_integer_value(json_object_get(row, "count")) + 1));
}

/* Takes over what count_row() has gathered. */
static json_t *sorted_rows(json_t *counted)
{
    g_autoptr(GPtrArray) keys = g_ptr_array_new();
    json_t *rows = json_array(), *row;
    const char *key;

    json_object_foreach(counted, key, row) g_ptr_array_add(keys, (char *)key);
    names_sort_distinct(keys);
    FOR_EACH(const char, each, keys)
        json_array_append(rows, json_object_get(counted, each));
    json_decref(counted);
    return rows;
}

static json_t *models(GHashTable *chosen)
{
    json_t *counted = json_object();

    FOR_EACH_KEY(const Node, node, chosen) {
        const Firmware *firmware = node_firmware(node);
        const Product *product = node_product(node);
        unsigned device = node->facts.device_id;

        if (!node_is_present(node) || node_is_sharp(node))
            continue;
        count_row(counted, json_pack("{ss so so so so so}", "type", node_type_name(node->type),
                                     "model", text_or_null(device_name(device)), "device_id",
                                     device ? json_sprintf("0x%04x", device) : json_null(), "part",
                                     text_or_null(product ? product->part : NULL), "psid",
                                     text_or_null(firmware ? firmware->psid : NULL), "firmware",
                                     text_or_null(firmware ? firmware->version : NULL)));
    }
    return sorted_rows(counted);
}

/* Both ends of each link that is up. */
static GPtrArray *link_ends(const Fabric *fabric, GHashTable *chosen)
{
    GPtrArray *ends = g_ptr_array_new();

    FOR_EACH_NODE(fabric, node) {
        FOR_EACH_PORT(node, port) {
            if (port->peer && acceptance_has_link(chosen, port)) {
                g_ptr_array_add(ends, port);
                g_ptr_array_add(ends, port->peer);
            }
        }
    }
    return ends;
}

static json_t *cable_parts(const GPtrArray *ends)
{
    json_t *counted = json_object();

    FOR_EACH(const Port, port, ends) {
        const Cable *cable = port_cable(port) ?: &(Cable){0};

        count_row(counted, json_pack("{so so so so}", "vendor", text_or_null(cable->vendor), "part",
                                     text_or_null(cable->part), "type",
                                     text_or_null(cable_type_name(cable->type)), "length",
                                     cable->length > 0 ? json_real(cable->length) : json_null()));
    }
    return sorted_rows(counted);
}

enum { UNKNOWN_BER, NO_ERRORS, FIRST_DECADE, BER_ROWS = FIRST_DECADE - LOWEST_DECADE };

/* A float of 1e-12 is a little less than that. */
static unsigned ber_row(float rate)
{
    if (isnan(rate))
        return UNKNOWN_BER;
    if (rate <= 0)
        return NO_ERRORS;
    return FIRST_DECADE - LOWEST_DECADE +
           CLAMP((int)floorf(log10f(rate) + 1e-5F), LOWEST_DECADE, -1);
}

static json_t *ber_spread(const GPtrArray *ends)
{
    int counts[BER_ROWS][3] = {0};
    json_t *rows = json_array();

    FOR_EACH(const Port, port, ends) {
        const Ber *ber = port_ber(port);

        counts[ber_row(ber ? ber->raw : NAN)][0]++;
        counts[ber_row(ber ? ber->effective : NAN)][1]++;
        counts[ber_row(ber ? ber->symbol : NAN)][2]++;
    }
    for (int row = BER_ROWS; row--;) {
        int decade = row - FIRST_DECADE + LOWEST_DECADE;

        if (!counts[row][0] && !counts[row][1] && !counts[row][2])
            continue;
        json_array_append_new(rows,
                              json_pack("{so si si si}", "range",
                                        row == UNKNOWN_BER ? json_string("not known")
                                        : row == NO_ERRORS ? json_string("no errors")
                                        : row == FIRST_DECADE
                                            ? json_sprintf("under 1e%d", decade + 1)
                                            : json_sprintf("1e%d to 1e%d", decade, decade + 1),
                                        "raw", counts[row][0], "effective", counts[row][1],
                                        "symbol", counts[row][2]));
    }
    return rows;
}

static json_t *summary(const GArray *results, bool is_partial)
{
    g_autoptr(GString) text = g_string_new(NULL), incomplete = g_string_new(NULL);
    unsigned failed = 0;

    FOR_EACH_ELEMENT(const CheckResult, result, results) {
        failed += result->failures->len > 0;
        if (result->unchecked)
            g_string_append_printf(incomplete, "%s %s", incomplete->len ? "," : "", result->name);
    }
    if (failed)
        g_string_printf(text, "%u of %u checks failed.", failed, results->len);
    else
        g_string_assign(text, "No check failed.");
    if (incomplete->len)
        g_string_append_printf(text, " Not fully checked:%s.", incomplete->str);
    if (is_partial)
        g_string_append(text, " Part of the fabric could not be read.");
    return json_string(text->str);
}

json_t *report_new(Subnet *subnet, GHashTable *chosen, const char *scope, const char *source,
                   bool is_partial, bool *failed)
{
    const Problems *problems = health_problems(subnet);
    Criteria criteria = health_criteria(subnet, !subnet->stays_current);
    g_autoptr(GArray) results = acceptance_check(subnet->fabric, problems, &criteria, chosen);
    g_autoptr(GPtrArray) ends = link_ends(subnet->fabric, chosen);
    json_t *checks = json_array(), *failures = json_array();

    FOR_EACH_ELEMENT(const CheckResult, result, results) {
        json_array_append_new(checks, json_pack("{ss ss ss si si si}", "check", result->name, "of",
                                                result->of, "passing", result->what, "passed",
                                                result->passed, "failed", result->failed,
                                                "unchecked", result->unchecked));
        FOR_EACH(const Problem, finding, result->failures)
            json_array_append_new(failures, failure_row(subnet->fabric, result->name, finding));
    }
    *failed = json_array_size(failures);

    int64_t as_of = subnet_now(subnet);
    bool is_dated = subnet->past || subnet_knows(subnet, DATA_COUNTERS);
    return json_pack("{ss so ss ss so so so so so so}", "date",
                     time_for_programs(g_get_real_time()).text, "as_of",
                     text_or_null(is_dated ? time_for_programs(as_of).text : NULL), "source",
                     source, "scope", scope, "result", summary(results, is_partial), "checks",
                     checks, "failures", failures, "models", models(chosen), "cable_ends",
                     cable_parts(ends), "ber", ber_spread(ends));
}
