#include "contrib/lab/kernel/tally.h"

#include "contrib/lab/hardware/keys.h"
#include "contrib/lab/hardware/network.h"
#include "contrib/lab/mad_names.h"
#include "contrib/lab/physical/vendor_agent.h"

typedef struct {
    uint8_t class, method;
    uint16_t attribute;
    uint64_t count;
} Kind;

static GArray *kinds;
static GHashTable *answered;       /* the IDs of the responses */
static int in_flight[2], peaks[2]; /* of other MADs, and of SMPs */

void tally_mad(const uint8_t *mad)
{
    Kind sent = {mad[AT_CLASS], mad[AT_METHOD], wire_get(mad + AT_ATTRIBUTE, 2), 1};
    if (!kinds) {
        kinds = g_array_new(false, false, sizeof(Kind));
        answered = g_hash_table_new(NULL, NULL);
    }
    if (wire_is_response(mad))
        g_hash_table_add(answered, GSIZE_TO_POINTER(wire_get(mad + AT_TID, 8)));
    FOR_EACH_ELEMENT(Kind, kind, kinds) {
        if (kind->class == sent.class && kind->method == sent.method &&
            kind->attribute == sent.attribute) {
            kind->count++;
            return;
        }
    }
    g_array_append_val(kinds, sent);
}

void tally_in_flight(const uint8_t *mad, int change)
{
    bool is_smp = class_is_smp(mad[AT_CLASS]);
    in_flight[is_smp] += change;
    peaks[is_smp] = MAX(peaks[is_smp], in_flight[is_smp]);
}

void tally_print(GString *output)
{
    for (unsigned i = 0; kinds && i < kinds->len; i++) {
        const Kind *kind = &g_array_index(kinds, Kind, i);
        mad_names_append(output, class_names, kind->class);
        mad_names_append(output, method_names, kind->method);
        mad_names_append(output, attribute_names(kind->class), kind->attribute);
        g_string_append_printf(output, "%" G_GUINT64_FORMAT "\n", kind->count);
    }
    g_string_append_printf(output, "peak smps %d\npeak others %d\npeak others-per-node %u\n",
                           peaks[true], peaks[false], network_peak_per_node(false));
    g_string_append_printf(output, "distinct responses %u\n",
                           answered ? g_hash_table_size(answered) : 0);
    if (lab_keys_refusals(false))
        g_string_append_printf(output, "refused keys %u\n", lab_keys_refusals(false));
    vendor_agent_print_unsafe(output);
}

void tally_reset(void)
{
    g_clear_pointer(&kinds, g_array_unref);
    g_clear_pointer(&answered, g_hash_table_unref);
    peaks[false] = peaks[true] = 0;
    network_peak_per_node(true);
    lab_keys_refusals(true);
    vendor_agent_reset_unsafe();
}
