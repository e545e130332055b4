/* A db_csv's counters, firmware, FEC modes and temperatures. */
#include "backend/fabric/records.h"
#include "backend/files/ibdiagnet/readers.h"

#include <string.h>

enum { BASIC, EXTENDED };

typedef struct {
    Fabric *fabric;
    IbdiagnetRun *run;
    char columns[RECORDED_COUNTERS][2][40]; /* by form */
} Reader;

static Counter recorded_counter(unsigned i)
{
    return i < ERROR_COUNTERS ? i : i == RECORDED_COUNTERS - 1 ? COUNTER_XMIT_WAIT : i + 1;
}

static void name_columns(Reader *reader)
{
    for (unsigned i = 0; i < RECORDED_COUNTERS; i++) {
        Counter counter = recorded_counter(i);
        const char *endings[] = {
            [BASIC] = "", [EXTENDED] = counter >= COUNTER_XMIT_BYTES ? "Extended" : "Ext"};

        for (unsigned form = BASIC; form <= EXTENDED; form++)
            g_snprintf(reader->columns[i][form], sizeof reader->columns[i][form], "%s%s",
                       counter_info[counter].diags_name, endings[form]);
    }
}

/* As in a live reading: of errors the larger form counts, and 2^63 or more means saturated. */
static void choose_form(const RecordedCounters *recorded, unsigned i, Reading *reading)
{
    Counter counter = recorded_counter(i);
    uint64_t basic = recorded->values[BASIC][i], wide = recorded->values[EXTENDED][i];
    bool takes_wide = recorded->known[EXTENDED] & 1U << i &&
                      (counter >= COUNTER_XMIT_BYTES || (wide >= basic && wide <= INT64_MAX));

    if (!takes_wide && !(recorded->known[BASIC] & 1U << i))
        return;
    reading_set(reading, counter, takes_wide ? wide : basic, takes_wide);
    reading->saturated |= wide > INT64_MAX ? COUNTER_BIT(counter) : 0;
}

static void read_counters(SectionRow *row, void *data)
{
    Reader *reader = data;
    const Port *port = row_port(row, reader->fabric);
    RecordedCounters recorded = {port_id(port)};
    Reading reading = {port_id(port), READING_GOOD};

    for (unsigned i = 0; port && i < RECORDED_COUNTERS; i++) {
        for (unsigned form = BASIC; form <= EXTENDED; form++) {
            uint64_t value;

            if (row_has_number(row, reader->columns[i][form], &value)) {
                recorded.known[form] |= 1U << i;
                recorded.values[form][i] = value;
            }
        }
        choose_form(&recorded, i, &reading);
    }
    if (!reading.known)
        return;
    counters_apply(reader->fabric, &reading);
    g_array_append_val(reader->run->counters, recorded);
    reader->run->known |= DATA_BIT(DATA_COUNTERS);
}

static void begin(const Reader *reader, Data data, void *record)
{
    record_init(data, record, reader->run->moment / G_USEC_PER_SEC);
    reader->run->known |= DATA_BIT(data);
}

static void read_firmware(SectionRow *row, void *data)
{
    static const char *const parts[][3] = {
        {"FWInfo_Extended_Major", "FWInfo_Extended_Minor", "FWInfo_Extended_SubMinor"},
        {"FWInfo_Major", "FWInfo_Minor", "FWInfo_SubMinor"},
    };
    Reader *reader = data;
    Node *node = row_node(row, reader->fabric);
    unsigned version[3] = {0};
    Firmware firmware;

    for (unsigned form = 0; form < G_N_ELEMENTS(parts) && !version[0]; form++)
        for (unsigned i = 0; i < G_N_ELEMENTS(version); i++)
            version[i] = row_number(row, parts[form][i], UINT16_MAX);
    if (!node || !version[0])
        return;

    RecordedCapabilities mask = {node->index};
    for (unsigned i = 0; i < G_N_ELEMENTS(mask.words); i++) {
        char column[20];

        g_snprintf(column, sizeof column, "CapabilityMask_%u", i);
        mask.words[i] = row_number(row, column, UINT32_MAX);
    }
    g_array_append_val(reader->run->capabilities, mask);

    const char *psid = row_text(row, "FWInfo_PSID") ?: "";
    begin(reader, DATA_FIRMWARE, &firmware);
    g_snprintf(firmware.version, sizeof firmware.version, "%u.%u.%04u", version[0], version[1],
               version[2]);
    record_set_text(firmware.psid, psid, strlen(psid));
    firmware.has_registers = mask.words[0] >> 20 & 1;
    firmware.uptime = row_number(row, "HWInfo_UpTime", UINT32_MAX);
    fabric_put_record(reader->fabric, node, DATA_FIRMWARE, 0, &firmware);
}

static void read_fec(SectionRow *row, void *data)
{
    /* These are not the numbers that PDDR uses. */
    static const uint8_t modes[] = {
        FEC_NONE,       FEC_FIRE_CODE,    FEC_RS_528_514,     FEC_RS_271_257,
        FEC_RS_544_514, [8] = FEC_VENDOR, FEC_VENDOR,         FEC_VENDOR,
        FEC_VENDOR,     FEC_VENDOR,       FEC_RS_544_514_PLR, FEC_RS_271_257_PLR,
    };
    Reader *reader = data;
    const Port *port = row_port(row, reader->fabric);
    uint64_t code;
    Fec fec;

    if (!port || !port->peer || !row_has_number(row, "FECActv", &code) ||
        code >= G_N_ELEMENTS(modes))
        return;
    begin(reader, DATA_FEC, &fec);
    fec.mode = modes[code];
    fabric_put_record(reader->fabric, port->node, DATA_FEC, port->number, &fec);
}

static void read_temperature(SectionRow *row, void *data)
{
    Reader *reader = data;
    Node *node = row_node(row, reader->fabric);
    uint64_t degrees;
    Temperatures temperatures;

    if (!node || !row_has_number(row, "CurrentTemperature", &degrees) || !degrees || degrees > 150)
        return;
    begin(reader, DATA_TEMPERATURES, &temperatures);
    temperatures.chip = (float)degrees;
    fabric_put_record(reader->fabric, node, DATA_TEMPERATURES, 0, &temperatures);
}

bool db_csv_read_readings(Sections *sections, Fabric *fabric, IbdiagnetRun *run, GError **error)
{
    Reader reader = {fabric, run};

    name_columns(&reader);
    return sections_each_row(sections, "PM_INFO", read_counters, &reader, error) &&
           sections_each_row(sections, "NODES_INFO", read_firmware, &reader, error) &&
           sections_each_row(sections, "FEC_MODE", read_fec, &reader, error) &&
           sections_each_row(sections, "TEMP_SENSING", read_temperature, &reader, error);
}
