/* Kinds of rows and their columns. A row is a pointer to whatever the table lists. */
#pragma once

#include "backend/fabric/names.h"
#include "backend/subnet/subnet.h"

/* How a column is compared, filtered and written, and which setter its `fill` calls. */
typedef enum {
    COLUMN_TEXT,   /* cell_text, cell_printf */
    COLUMN_NAME,   /* cell_node or cell_text; a filter's bare words look in these */
    COLUMN_CHOICE, /* cell_number: one of `choices`; a number without a name is unknown */
    COLUMN_NUMBER, /* cell_number */
    COLUMN_REAL,   /* cell_real */
    COLUMN_GUID,   /* cell_number; 0 is unknown */
    COLUMN_TIME,   /* cell_number, of Unix microseconds; 0 is unknown */
    COLUMN_FLAG,   /* cell_number, 0 or 1 */
} ColumnType;

#define MAX_CHOICES 32

/* How the console colours a cell. */
typedef enum { TONE_PLAIN, TONE_DIM, TONE_WARNING, TONE_ERROR } Tone;

/* Lives on the stack. It is unknown (null in JSON) unless `fill` sets it. */
typedef struct {
    bool known;
    bool value_only;   /* nobody will read `shown`, which costs more than all the rest */
    bool is_saturated; /* a counter that is stuck at its maximum */
    Tone tone;
    const Node *node;
    const char *text; /* borrowed, or in `buffer` */
    uint64_t number;
    uint64_t baseline; /* of a counter: what `baseline` has taken off the number */
    double real;
    const char *shown; /* for people, if that differs: "1.2 GB/s", ">=65535", "n/a" */
    char buffer[512];
} Cell;

typedef void Fill(Cell *cell, const void *row, Subnet *subnet, int which);

typedef struct {
    const char *name;  /* "symbol_errors" */
    const char *title; /* "SYMBOL" */
    const char *help;
    ColumnType type;
    Fill *fill;
    int which;                          /* for columns that share a `fill` */
    const char *(*choices)(unsigned n); /* the name for each n below MAX_CHOICES; NULL for none */
    bool largest_first;                 /* the order that the console tries first */
    bool zero_is_unknown;               /* as it always is for a GUID or a time */
    bool searched;                      /* bare words look in this text too */
    bool not_in_details;                /* details say the same in another form */

    /* If set, `fill` is given this part of the row, such as a port's peer. NULL is unknown. */
    const void *(*of)(const void *row, Subnet *subnet);

    DataSet needs; /* what is fetched for it, as NEEDS(CABLE): see fabric/data.def */

    /* Has the processor load what `fill` will read. Called for many rows at a time, it halves the
     * time to rank a large fabric, which is mostly spent waiting for memory. May be NULL. */
    void (*prefetch)(const void *row);
} Column;

typedef struct Table {
    const char *name; /* "ports" */
    const char *help; /* what a row is */

    /* Arrays that each end with an entry of zeros; then NULL. */
    const Column *columns[6];
    const Column *(*more_columns)(void); /* one more, which is made at run time; may be NULL */
    const char *text_columns;            /* the default for people: "node,port,state" */
    const char *data_columns; /* the default for JSON and CSV; if NULL, all of the first array */
    bool json_lines;          /* an object a line instead of an array */

    /* These two may be NULL. A new array of all rows in their usual order; a row's port. */
    GPtrArray *(*collect)(Subnet *subnet);
    Port *(*port)(const void *row, Subnet *subnet);

    /* If which rows there are depends on data: that, and all rows that there may be. */
    DataSet needs;
    GPtrArray *(*candidates)(Subnet *subnet);
} Table;

/* In any letter case. The error lists the table's columns. */
const Column *table_column(const Table *table, const char *name, GError **error);

/* A new array of every Column. */
GPtrArray *table_columns(const Table *table);

/* The first is for sorting, filtering and programs; the second sets `shown` as well. */
void column_fill(const Column *column, const void *row, Subnet *subnet, Cell *cell);
void column_fill_for_people(const Column *column, const void *row, Subnet *subnet, Cell *cell);

/* Fills the cell and gives it as people read it, "" if unknown. The text lasts as long as the cell
 * and the fabric stay as they are. */
const char *column_show(const Column *column, const void *row, Subnet *subnet, Cell *cell);

/* A filled cell as programs read it; NULL if unknown. */
const char *cell_value_text(const Column *column, Cell *cell);

/* The name of a choice or of a flag's value, or NULL; and all of them, with commas between. */
const char *column_choice(const Column *column, unsigned n);
char *column_choices(const Column *column);

/* What it holds, followed by its choices. */
char *column_help(const Column *column);

static inline bool column_aligns_right(const Column *column)
{
    return column->type == COLUMN_NUMBER || column->type == COLUMN_REAL;
}

static inline bool column_is_text(const Column *column)
{
    return column->type == COLUMN_TEXT || column->type == COLUMN_NAME;
}

/* NULL leaves the cell unknown. */
static inline void cell_text(Cell *cell, const char *text)
{
    cell->known = text != NULL;
    cell->text = text;
}

/* People see its short label; JSON and CSV hold its whole name. */
static inline void cell_node(Cell *cell, const Node *node)
{
    cell_text(cell, node ? node->name : NULL);
    cell->node = node;
}

static inline void cell_number(Cell *cell, uint64_t number)
{
    cell->known = true;
    cell->number = number;
}

static inline void cell_real(Cell *cell, double real)
{
    cell->known = true;
    cell->real = real;
}

/* The `fill` and `which` of a column that is simply a member of its row. A negative int is unknown.
 */
// clang-format off
#define MEMBER(Type, member)                                                                       \
    _Generic(((Type *)0)->member, char *: fill_string, const char *: fill_string, int: fill_int,   \
             unsigned: fill_unsigned, uint8_t: fill_byte, bool: fill_byte, uint64_t: fill_64_bits, \
             int64_t: fill_64_bits),                                                               \
    offsetof(Type, member)
// clang-format on
Fill fill_string, fill_int, fill_unsigned, fill_byte, fill_64_bits;
/* For an offset too: of a uint32_t of Unix seconds. */
Fill fill_seconds;

/* Both use the buffer, so a cell takes one or the other. */
G_GNUC_PRINTF(2, 3) void cell_printf(Cell *cell, const char *format, ...);
#define cell_show_as(cell, ...) ((cell)->value_only ? (void)0 : cell_print_shown(cell, __VA_ARGS__))
G_GNUC_PRINTF(2, 3) void cell_print_shown(Cell *cell, const char *format, ...);
