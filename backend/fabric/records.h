/* What is read only on demand: a struct for each PORT_RECORD and NODE_RECORD in data.def, such as
 * Cable. A node has room for one only once it has been asked for. */
#pragma once

#include "backend/fabric/counters.h"
#include "backend/fabric/physical.h"

/* Each starts with this. The values are those of the latest good reading, if there was one. */
typedef struct {
    uint32_t read_at; /* of that reading, in Unix seconds; 0 if a file does not say */
    uint8_t status;   /* ReadingStatus, of the latest attempt */
    bool has_values;
    bool is_stale; /* the link has changed since that attempt */
} Record;

#define NUMBER(number, type, name, ...) type name;
#define REAL(number, name, ...) float name;
#define REALS(number, name, count) float name[count];
#define TEXT(number, name, size, ...) char name[size];
#define RECORD(is_of_node, number, DATA, Type, name, fields, ...) \
    typedef struct {                                              \
        Record record;                                            \
        fields                                                    \
    } Type;
#include "backend/fabric/data.def"

/* Room for any of them. */
typedef union {
    Record record;
#define RECORD(is_of_node, number, DATA, Type, name, ...) Type name;
#include "backend/fabric/data.def"
} AnyRecord;

typedef enum { FIELD_NUMBER, FIELD_REAL, FIELD_TEXT } FieldKind;

typedef struct {
    uint16_t number; /* in files; an array takes one for each element */
    uint8_t kind, count;
    uint16_t offset, size; /* the size of one element */
    uint64_t most;
    const char *column; /* under which history lists it; NULL if only snapshots keep it */
} Field;

typedef struct {
    uint16_t number, size;
    bool is_of_node;
    const Field *(*fields)(void); /* they end with a number of 0 */
} RecordType;

/* By Data; a size of 0 for data that is no record. */
extern const RecordType record_types[DATA_COUNT];

enum {
    RECORD_DATA = 0
#define RECORD(is_of_node, number, DATA, ...) | DATA_BIT(DATA_##DATA)
#include "backend/fabric/data.def"
};

/* A good reading in which every field is unknown: 0, "" or NAN. */
void record_init(Data data, void *record, uint32_t read_at);

/* Without padding. Leaves the field unknown unless it is all printable ASCII. */
#define record_set_text(field, text, most) record_copy_text(field, sizeof(field), text, most)
void record_copy_text(char *field, size_t size, const void *text, size_t most);

/* In whatever state; NULL if nobody has asked. A node's own records ignore `port`. It lasts until
 * the node's records next change. */
const Record *node_record(const Node *node, Data data, unsigned port);

/* Has the processor load the BER and cable at both ends of a Port's link: see Column's `prefetch`.
 */
void link_prefetch_records(const void *port);

static inline bool record_is_current(const Record *record)
{
    return record && record->status == READING_GOOD && !record->is_stale;
}

/* port_cable(port), node_firmware(node) and so on: NULL unless the record is current. */
#define CURRENT_RECORD(DATA, node, port)                         \
    const Record *record = node_record(node, DATA_##DATA, port); \
    return record_is_current(record) ? (const void *)record : NULL;
#define PORT_RECORD(number_in_files, DATA, Type, name, ...) \
    static inline const Type *port_##name(const Port *port) \
    {                                                       \
        CURRENT_RECORD(DATA, port->node, port->number)      \
    }
#define NODE_RECORD(number_in_files, DATA, Type, name, ...) \
    static inline const Type *node_##name(const Node *node) \
    {                                                       \
        CURRENT_RECORD(DATA, node, 0)                       \
    }
#include "backend/fabric/data.def"

/* In our words, else in the firmware's; NULL without either, or without a record. */
static inline const char *down_reason_words(const DownReason *reason)
{
    return !reason ? NULL : *reason->message ? reason->message : down_reason_text(reason->code);
}

/* Copies the record in. Port 0 has none of a port's records. */
void fabric_put_record(Fabric *fabric, Node *node, Data data, unsigned port, const void *record);

/* The same for a node that is being loaded. It touches nothing but the node's records. */
void node_put_record(Node *node, Data data, unsigned port, const void *record);

/* After a change of the link, any cable may be in the port, and an adapter may have restarted. */
void fabric_outdate_records(Fabric *fabric, Port *port);

/* A node's records are one block, which the worker's fabric shares with its copy until it has to
 * change it. Both take NULL. */
Records *records_ref(Records *records);
void records_unref(Records *records);

/* A number, or the bits of a real, as files hold it; 0 for what is unknown. Setting gives false if
 * the field cannot have that value. */
uint64_t field_value(const Field *field, const void *record, unsigned element);
bool field_set_value(const Field *field, void *record, unsigned element, uint64_t value);

static inline char *field_text(const Field *field, const void *record)
{
    return (char *)record + field->offset;
}

bool field_is_equal(const Field *field, const void *a, const void *b);

/* The field of that number, and its data; NULL if there is none. */
const Field *field_by_number(uint64_t number, Data *data);
