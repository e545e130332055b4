#include "backend/tables/table.h"

#include "backend/fabric/error.h"
#include "backend/subnet/node_index.h"
#include "backend/tables/fabrics.h"
#include "backend/text/times.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

GPtrArray *table_columns(const Table *table)
{
    GPtrArray *columns = g_ptr_array_new();

    for (size_t i = 0; i < G_N_ELEMENTS(table->columns) && table->columns[i]; i++)
        for (const Column *column = table->columns[i]; column->name; column++)
            g_ptr_array_add(columns, (void *)column);
    for (const Column *column = table->more_columns ? table->more_columns() : NULL;
         column && column->name; column++)
        g_ptr_array_add(columns, (void *)column);
    FOR_EACH(const Column, column, columns)
        if (!strcmp(column->name, fabric_column.name))
            return columns;
    g_ptr_array_add(columns, (void *)&fabric_column);
    return columns;
}

const Column *table_column(const Table *table, const char *name, GError **error)
{
    g_autoptr(GPtrArray) columns = table_columns(table);
    g_autoptr(GString) names = g_string_new(NULL);

    for (unsigned i = 0; i < columns->len; i++) {
        const Column *column = columns->pdata[i];

        if (!g_ascii_strcasecmp(column->name, name))
            return column;
        g_string_append(g_string_append(names, i ? ", " : ""), column->name);
    }
    error_set(error, ERROR_INPUT, "no column '%s' in %s; the columns are %s", name, table->name,
              names->str);
    return NULL;
}

const char *column_choice(const Column *column, unsigned n)
{
    if (column->type == COLUMN_FLAG)
        return n == 0 ? "false" : n == 1 ? "true" : NULL;
    return column->choices && n < MAX_CHOICES ? column->choices(n) : NULL;
}

char *column_choices(const Column *column)
{
    GString *all = g_string_new(NULL);

    for (unsigned n = 0; n < MAX_CHOICES; n++)
        if (column_choice(column, n))
            g_string_append_printf(all, "%s%s", all->len ? ", " : "", column_choice(column, n));
    return g_string_free(all, FALSE);
}

char *column_help(const Column *column)
{
    g_autofree char *choices = column_choices(column);

    return g_strjoin(": ", column->help, *choices ? choices : NULL, NULL);
}

static void fill(const Column *column, const void *row, Subnet *subnet, Cell *cell, bool value_only)
{
    memset(cell, 0, offsetof(Cell, buffer));
    cell->value_only = value_only;
    if (column->of && !(row = column->of(row, subnet)))
        return;
    column->fill(cell, row, subnet, column->which);
    if (!cell->known)
        return;
    if (column->type == COLUMN_CHOICE)
        cell_text(cell, column->choices((unsigned)cell->number));
    else if (column->zero_is_unknown || column->type == COLUMN_GUID || column->type == COLUMN_TIME)
        cell->known = cell->number != 0;
    else if (column->type == COLUMN_REAL)
        cell->known = isfinite(cell->real);
}

void column_fill(const Column *column, const void *row, Subnet *subnet, Cell *cell)
{
    fill(column, row, subnet, cell, true);
}

void column_fill_for_people(const Column *column, const void *row, Subnet *subnet, Cell *cell)
{
    fill(column, row, subnet, cell, false);
}

/* With printf, a listing of all ports takes a fifth longer to write. */
static const char *number_text(Cell *cell, uint64_t number)
{
    char *start = cell->buffer + sizeof cell->buffer - 1;

    *start = '\0';
    do
        *--start = (char)('0' + number % 10);
    while (number /= 10);
    return start;
}

static const char *buffered(Cell *cell, const char *text)
{
    g_strlcpy(cell->buffer, text, sizeof cell->buffer);
    return cell->buffer;
}

const char *cell_value_text(const Column *column, Cell *cell)
{
    if (!cell->known)
        return NULL;
    switch (column->type) {
    case COLUMN_NUMBER:
        return number_text(cell, cell->number);
    case COLUMN_REAL:
        if (cell->real < 0 || cell->real > 1e18 || cell->real != floor(cell->real))
            return g_ascii_formatd(cell->buffer, sizeof cell->buffer, "%.12g", cell->real);
        return number_text(cell, (uint64_t)cell->real);
    case COLUMN_GUID:
        snprintf(cell->buffer, sizeof cell->buffer, GUID_FORMAT, cell->number);
        return cell->buffer;
    case COLUMN_TIME:
        return buffered(cell, time_for_programs((int64_t)cell->number).text);
    case COLUMN_FLAG:
        return cell->number ? "true" : "false";
    default:
        return cell->text;
    }
}

const char *column_show(const Column *column, const void *row, Subnet *subnet, Cell *cell)
{
    column_fill_for_people(column, row, subnet, cell);
    if (cell->shown)
        return cell->shown;
    if (cell->node)
        return node_is_indexed(subnet, cell->node) ? node_indexed_label(subnet, cell->node)
                                                   : buffered(cell, node_label(cell->node).text);
    if (!cell->known)
        return "";
    if (column->type == COLUMN_TIME)
        return buffered(cell, time_for_people((int64_t)cell->number).text);
    if (column->type == COLUMN_FLAG)
        return cell->number ? "yes" : "no";
    return cell_value_text(column, cell);
}

G_GNUC_PRINTF(2, 0)
static const char *print_to_buffer(Cell *cell, const char *format, va_list arguments)
{
    if (g_vsnprintf(cell->buffer, sizeof cell->buffer, format, arguments) >=
        (int)sizeof cell->buffer)
        text_drop_half_character(cell->buffer);
    return cell->buffer;
}

void cell_printf(Cell *cell, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    cell->text = print_to_buffer(cell, format, arguments);
    cell->known = true;
    va_end(arguments);
}

void cell_print_shown(Cell *cell, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    cell->shown = print_to_buffer(cell, format, arguments);
    va_end(arguments);
}

void fill_string(Cell *cell, const void *row, Subnet *subnet, int offset)
{
    cell_text(cell, G_STRUCT_MEMBER(const char *, row, offset));
}

void fill_int(Cell *cell, const void *row, Subnet *subnet, int offset)
{
    if (G_STRUCT_MEMBER(int, row, offset) >= 0)
        cell_number(cell, G_STRUCT_MEMBER(int, row, offset));
}

void fill_unsigned(Cell *cell, const void *row, Subnet *subnet, int offset)
{
    cell_number(cell, G_STRUCT_MEMBER(unsigned, row, offset));
}

void fill_byte(Cell *cell, const void *row, Subnet *subnet, int offset)
{
    cell_number(cell, G_STRUCT_MEMBER(uint8_t, row, offset));
}

void fill_64_bits(Cell *cell, const void *row, Subnet *subnet, int offset)
{
    cell_number(cell, G_STRUCT_MEMBER(uint64_t, row, offset));
}

void fill_seconds(Cell *cell, const void *row, Subnet *subnet, int offset)
{
    cell_number(cell, (uint64_t)G_STRUCT_MEMBER(uint32_t, row, offset) * G_USEC_PER_SEC);
}
