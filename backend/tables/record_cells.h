/* Columns that show a field of a record: see fabric/records.h. The rows are Nodes for a node's
 * record, else Ports. Each macro gives all of a Column that follows its help. */
#pragma once

#include "backend/fabric/records.h"
#include "backend/tables/table.h"

#define FIELD_OF(DATA, Type, field) \
    (DATA_##DATA << 16 | sizeof(((Type *)0)->field) << 8 | offsetof(Type, field))
#define FIELD_COLUMN(type, fill, DATA, Type, field) \
    type, fill, FIELD_OF(DATA, Type, field), .needs = NEEDS(DATA)

#define TEXT_FIELD(...) FIELD_COLUMN(COLUMN_TEXT, fill_text_field, __VA_ARGS__)
#define NUMBER_FIELD(...) FIELD_COLUMN(COLUMN_NUMBER, fill_number_field, __VA_ARGS__)
#define CHOICE_FIELD(...) FIELD_COLUMN(COLUMN_CHOICE, fill_number_field, __VA_ARGS__)
#define REAL_FIELD(...) FIELD_COLUMN(COLUMN_REAL, fill_real_field, __VA_ARGS__)

Fill fill_text_field, fill_number_field, fill_real_field;

/* The row's record if it is current. If not, people are told why: "n/a" where the device does not
 * have it, "?" where it could not be read, and "stale" where the link has changed since. */
const void *cell_record(Cell *cell, const void *row, Data data);

/* Whether that was "?" or "stale". */
bool cell_is_unread(const Cell *cell);

/* To four digits, which is all that a float from a device is good for. NAN stays unknown. */
void cell_measurement(Cell *cell, float value);
