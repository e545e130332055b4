#include "tui/views/fields.h"

#include "backend/fabric/models.h"
#include "backend/text/times.h"
#include "tui/views/short_names.h"
#include "tui/views/types.h"

#define GUTTER 1
#define LEAST_NAME_WIDTH 14
#define LEAST_TEXT_WIDTH 12
#define AMPLE_TEXT_WIDTH 30
#define AMPLE_EVIDENCE_WIDTH 60
#define AMPLE_FIGURES_WIDTH 44
#define MOST_CAPTION_WIDTH 40

/* An adapter's label is its PCI address, which helps nobody at the rack. */
static const char *with_cage(Cell *cell, Subnet *subnet, const Node *node, uint64_t number)
{
    if (node && node_is_switch(node) && number <= node->port_count) {
        CageLabel cage = port_cage_label(subnet->fabric, &node->ports[number]);
        size_t length = strlen(cell->buffer);

        if (*cage.text)
            g_snprintf(cell->buffer + length, sizeof cell->buffer - length, " (%s)", cage.text);
    }
    return cell->buffer;
}

const char *field_cell_text(const Field *field, const Row *row, View *view, Cell *cell)
{
    Subnet *subnet = view->subnet;
    const void *item = row->item;
    const char *text = column_show(field->column, item, subnet, cell);
    bool is_text = column_is_text(field->column);

    /* A row in trouble shows its problem, even when its note is empty. */
    if (!*text && g_str_equal(field->column->name, "note"))
        return problem_note(cell, row_problem(view, row));
    if (!*text && !is_text) {
        cell->tone = TONE_DIM;
        return field->column->type == COLUMN_TIME ? "" : "-";
    }
    if (field->column->type == COLUMN_TIME) {
        g_autofree char *clock = clock_text((int64_t)cell->number);
        g_strlcpy(cell->buffer, clock, sizeof cell->buffer);
        return cell->buffer;
    }
    if (*text && field->port) {
        Cell port;
        char name[sizeof(Label)];
        const char *number = column_show(field->port, item, subnet, &port);
        g_strlcpy(name, text, sizeof name);
        g_snprintf(cell->buffer, sizeof cell->buffer, *number ? "%s [%s]" : "%s", name, number);
        return *number ? with_cage(cell, subnet, cell->node, port.number) : cell->buffer;
    }

    const Port *own = fabric_port(subnet->fabric, row->port);
    if (own && own == item && g_str_equal(field->column->name, "port")) {
        g_snprintf(cell->buffer, sizeof cell->buffer, "%u", own->number);
        return with_cage(cell, subnet, own->node, own->number);
    }
    return text;
}

int row_indent(const View *view, const Row *row)
{
    return 2 * row->depth + (view->type->nested ? 2 : 0);
}

int title_indent(const View *view, unsigned field)
{
    return field || view->type->first_title ? 0 : row_indent(view, &(Row){0});
}

static bool names_port_of(const Column *port, const Column *node)
{
    return (g_str_equal(node->name, "node") && g_str_equal(port->name, "port")) ||
           (g_str_equal(node->name, "peer") && g_str_equal(port->name, "peer_port"));
}

static void choose_fields(Fields *fields, const View *view)
{
    const GPtrArray *columns = view->query->columns;

    for (unsigned i = 0; i < columns->len && fields->count < MAX_FIELDS; i++) {
        Field *field = &fields->at[fields->count++];
        *field = (Field){.column = columns->pdata[i]};
        field->title = i == 0 && view->type->first_title && g_str_equal(field->column->name, "port")
                           ? view->type->first_title
                           : field->column->title;
        field->has_bar = view->type->bars && field->column == view->query->sort &&
                         field->column->type == COLUMN_REAL;
        if (i + 1 < columns->len && names_port_of(columns->pdata[i + 1], field->column))
            field->port = columns->pdata[++i];
    }
}

static void widen(View *view, unsigned index, int width)
{
    int *kept = &g_array_index(view->widths, int, index);

    *kept = MAX(*kept, width);
}

/* The last of the view's widths is that of its captions' names. */
static void measure_row(const Fields *fields, View *view, const Row *row)
{
    if (row->kind) {
        Caption caption = {0};
        view->type->caption(view, row, &caption);
        names_add(view, caption.name.text);
        if (row->port || !row->depth)
            widen(view, fields->count, row_indent(view, row) + name_width(caption.name.text));
        return;
    }
    for (unsigned f = 0; f < fields->count; f++) {
        Cell cell;
        const char *text = field_cell_text(&fields->at[f], row, view, &cell);
        if (column_is_text(fields->at[f].column))
            names_add(view, text);
        widen(view, f, name_width(text) + (f ? 0 : row_indent(view, row)));
    }
}

static void measure(Fields *fields, View *view)
{
    unsigned end = MIN(view->top + view->area.height, view->rows->len);
    int parent = view_parent(view, view->top + 1);

    names_clear(view);
    g_array_set_size(view->widths, fields->count + 1);
    if (parent >= 0)
        measure_row(fields, view, view_row(view, parent));
    for (unsigned i = view->top; i < end; i++)
        measure_row(fields, view, view_row(view, i));
    for (unsigned f = 0; f < fields->count; f++) {
        Field *field = &fields->at[f];
        if (!view->type->headless)
            widen(view, f,
                  title_indent(view, f) + draw_width(field->title) +
                      (field->column == view->query->sort));
        field->width = g_array_index(view->widths, int, f) + (field->has_bar ? BAR_WIDTH + 1 : 0);
        if (f > 0 && f <= view->columns_skipped)
            field->width = 0;
    }
    fields->name_width = MIN(g_array_index(view->widths, int, fields->count),
                             MIN(MOST_CAPTION_WIDTH, view->area.width / 2));
}

const Field *fields_sentence(const Fields *fields)
{
    const Field *last = &fields->at[MAX(fields->count, 1) - 1];

    return fields->count > 1 && last->column->type == COLUMN_TEXT ? last : NULL;
}

static bool is_name(const Field *field)
{
    return field->column->type == COLUMN_NAME && field->width && !field->below;
}

/* Of the first line. */
static int total_width(const Fields *fields, int gap)
{
    int total = GUTTER - gap;

    for (unsigned f = 0; f < fields->count; f++)
        total += fields->at[f].width && !fields->at[f].below ? fields->at[f].width + gap : 0;
    return total;
}

static int names_width(const Fields *fields, unsigned *count)
{
    int total = 0;

    *count = 0;
    for (unsigned f = 0; f < fields->count; f++) {
        *count += is_name(&fields->at[f]);
        total += is_name(&fields->at[f]) ? fields->at[f].width + 1 : 0;
    }
    return total;
}

/* Takes from the widest column of the type, while any is over `least`. */
static void shrink(Fields *fields, ColumnType type, int least, int room)
{
    for (int excess = total_width(fields, 1) - room; excess > 0; excess--) {
        Field *widest = NULL;
        for (unsigned f = 0; f < fields->count; f++) {
            Field *field = &fields->at[f];
            if (field->column->type == type && !field->below &&
                field->width > (widest ? widest->width : least))
                widest = field;
        }
        if (!widest)
            return;
        widest->width--;
    }
}

/* Moves the names after the first `kept` to the second line. */
static void stack_names(Fields *fields, unsigned kept)
{
    for (unsigned f = 0, seen = 0; f < fields->count; f++) {
        if (is_name(&fields->at[f]) && seen++ >= kept)
            fields->stacked = fields->at[f].below = true;
    }
}

static bool says_nothing(View *view, const Field *field)
{
    for (unsigned i = view->top; i < MIN(view->top + view->area.height, view->rows->len); i++) {
        const Row *row = view_row(view, i);
        Cell cell;
        const char *text =
            row->kind ? "" : column_show(field->column, row->item, view->subnet, &cell);

        if (*text && !g_str_equal(text, "no"))
            return false;
    }
    return true;
}

static void hide(Fields *fields, Field *field)
{
    fields->overflows |= field->width > 0;
    field->width = 0;
}

/* A column of dashes or of "no", as FDR10 is on a newer fabric, is not worth cutting a name for. */
static void hide_empty_choices(Fields *fields, View *view, int room)
{
    for (unsigned f = fields->count; f-- > 1 && total_width(fields, 1) > room;)
        if (fields->at[f].column->type == COLUMN_CHOICE && says_nothing(view, &fields->at[f]))
            hide(fields, &fields->at[f]);
}

/* The figure that rows are ranked by is in sight, at the cost of those just before it. */
static void show_ranking(Fields *fields, const View *view)
{
    Fields leading = *fields;

    while (leading.count && leading.at[leading.count - 1].column != view->query->sort)
        leading.count--;
    for (unsigned f = MAX(leading.count, 1) - 1;
         f-- > 1 && total_width(&leading, 1) >= view->area.width;) {
        if (!column_is_text(fields->at[f].column)) {
            hide(fields, &fields->at[f]);
            leading.at[f].width = 0;
        }
    }
}

/* Evidence comes before names, and names before a note. Where a row has two names, or one is
 * scrolled past, they also come before its later figures, which can be scrolled to. */
static void fit(Fields *fields, View *view)
{
    int room = view->area.width;
    Field *sentence = (Field *)fields_sentence(fields);
    unsigned names;

    if (sentence && g_str_equal(sentence->column->name, "text")) {
        shrink(fields, COLUMN_TEXT, AMPLE_EVIDENCE_WIDTH, room);
        if (total_width(fields, 1) > room)
            stack_names(fields, 0);
    }
    shrink(fields, COLUMN_TEXT, AMPLE_TEXT_WIDTH, room);
    shrink(fields, COLUMN_TEXT, LEAST_TEXT_WIDTH, room);

    int figures = total_width(fields, 1) - names_width(fields, &names);
    if (names > 1 || view->columns_skipped)
        room += MAX(figures - AMPLE_FIGURES_WIDTH, 0);
    if (names > 1 && total_width(fields, 1) > room)
        stack_names(fields, 1);
    if (sentence && !fields->stacked)
        room += sentence->width + 1;
    hide_empty_choices(fields, view, room);
    shrink(fields, COLUMN_NAME, LEAST_NAME_WIDTH, room);
}

/* Names stand under the evidence or under the first name, and a sentence under itself, if there is
 * room for that. */
static int second_line_x(const Fields *fields, int end)
{
    const Field *sentence = fields_sentence(fields);
    int wanted = 0;

    for (unsigned f = 0; fields->stacked && f < fields->count; f++) {
        if (is_name(&fields->at[f]))
            return fields->at[f].x;
        wanted += fields->at[f].below ? fields->at[f].width + (int)strlen(" to ") : 0;
    }
    if (sentence && fields->stacked)
        return sentence->x + wanted <= end ? sentence->x : fields->at[0].x + SECOND_INDENT;
    if (sentence && sentence->width >= AMPLE_FIGURES_WIDTH)
        return sentence->x;
    return fields->at[fields->count > 1].x;
}

void fields_lay_out(View *view)
{
    Fields *fields = view->fields;
    int room = view->area.width, end = view->area.x + room;

    fields->count = 0;
    fields->overflows = fields->stacked = false;
    choose_fields(fields, view);
    view->columns_skipped = MIN(view->columns_skipped, MAX(fields->count, 2) - 2);
    measure(fields, view);
    fit(fields, view);
    if (view->type->rankings)
        show_ranking(fields, view);

    /* With room to spare, captions' text lines up with the second column. */
    int gap = total_width(fields, 2) <= room ? 2 : 1, x = view->area.x + GUTTER;
    int wanted = fields->name_width - fields->at[0].width;
    if (wanted > 0 && total_width(fields, 2) + wanted + AMPLE_TEXT_WIDTH <= room)
        fields->at[0].width += wanted;
    for (unsigned f = 0; f < fields->count; f++) {
        Field *field = &fields->at[f];
        bool is_text = column_is_text(field->column);
        if (field->below)
            continue;
        field->x = x;
        x += field->width ? field->width + gap : 0;
        if (is_text && field->width && f + 1 == fields->count && field->x < end)
            field->width = end - field->x;
        /* Half a number would be a wrong number. */
        if (field->x + field->width > end) {
            field->width = is_text && end - field->x >= LEAST_NAME_WIDTH ? end - field->x : 0;
            fields->overflows |= field != fields_sentence(fields) || fields->stacked;
        }
    }
    fields->second_x = MIN(second_line_x(fields, end),
                           MAX(end - AMPLE_FIGURES_WIDTH, view->area.x + SECOND_INDENT));
}
