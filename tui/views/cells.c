/* Draws the cells of a table's row, on one line or two. */
#include "tui/views/fields.h"
#include "tui/views/short_names.h"

#define RECENT_SECONDS 30

/* What a cell without a tone of its own looks like. */
static Style row_style(View *view, const Row *row)
{
    const Port *port = fabric_port(view->subnet->fabric, row->port);

    if (!port || row->item != port)
        return row->style;
    if (!node_is_present(port->node))
        return STYLE_DIM;
    bool recent =
        (int64_t)subnet_now_in_seconds(view->subnet) - port->facts.changed_at < RECENT_SECONDS;
    return recent ? STYLE_CHANGED : STYLE_PLAIN;
}

static Style cell_style(View *view, const Row *row, const Cell *cell)
{
    return cell->tone ? style_of_tone(cell->tone) : row_style(view, row);
}

/* A text that cannot be cut between words may well be a name. */
static void draw_words(View *view, Pen *pen, Style style, const char *text, int width)
{
    const char *end = line_break(text, width - 2);

    if (*end && *end != ' ')
        name_draw(view, pen, style, text, width);
    else
        pen_field(pen, style, text, width, FIT_WORDS);
}

static void draw_cell(View *view, const Row *row, const Field *field, Pen *pen)
{
    Cell cell;
    const char *text = field_cell_text(field, row, view, &cell);
    Style style = cell_style(view, row, &cell);
    int width = field->x + field->width - pen->x - (field->has_bar ? BAR_WIDTH + 1 : 0);
    bool right = column_aligns_right(field->column);

    if (field->column->type == COLUMN_NAME)
        return name_draw(view, pen, style, text, width);
    /* A number that leads a nested row belongs beside its branch. */
    if (right && view->type->nested && pen->x > field->x)
        width = MIN(width, MAX(draw_width(text), 2));

    g_autofree char *shown = without_maker(text);
    if (right)
        pen_field(pen, style, shown, width, FIT_RIGHT);
    else
        draw_words(view, pen, style, shown, width);
    if (field->has_bar && cell.known) {
        pen_text(pen, STYLE_PLAIN, " ");
        pen_bar(pen, STYLE_BAR, view->scale > 0 ? cell.real / view->scale : 0, BAR_WIDTH);
    }
}

static bool is_empty(View *view, const Row *row, const Field *field)
{
    Cell cell;

    return !*field_cell_text(field, row, view, &cell);
}

/* A row's closing sentence, and how it is shared between the row's lines. */
typedef struct {
    char *text;
    const char *rest; /* for the second line; "" if there is none */
    int x;
    Cell cell;
} Sentence;

/* It starts early where the name before it is missing, as for a port that is down. */
static void split_sentence(View *view, const Row *row, Sentence *sentence)
{
    const Fields *fields = view->fields;
    const Field *field = fields_sentence(fields);
    bool starts_early = view->type->first_title && field[-1].column->type == COLUMN_NAME &&
                        field[-1].width && !field[-1].below && is_empty(view, row, field - 1);
    char *text = without_maker(field_cell_text(field, row, view, &sentence->cell));

    sentence->text = text;
    sentence->x = field[-starts_early].x;

    int room = view->area.x + view->area.width - sentence->x;
    if (fields->stacked || draw_width(text) <= room)
        sentence->rest = text + strlen(text);
    else
        sentence->rest = sentence->x > fields->second_x ? text : line_break(text, room);
}

int grid_row_lines(View *view, unsigned index)
{
    const Row *row = view_row(view, index);
    const Fields *fields = view->fields;
    Sentence sentence;

    if (!row || row->kind || view->area.height < 2)
        return 1;
    for (unsigned f = 0; f < fields->count; f++)
        if (fields->at[f].below && !is_empty(view, row, &fields->at[f]))
            return 2;
    if (!fields_sentence(fields))
        return 1;
    split_sentence(view, row, &sentence);

    g_autofree char *text = sentence.text;
    return *sentence.rest ? 2 : 1;
}

/* As "leaf05 [3] to spine02 [7]"; they share the line evenly if they must. */
static void draw_names_below(View *view, const Row *row, Pen *pen)
{
    const Field *first = view->fields->at, *end = first + view->fields->count;
    bool follows_name = false;

    for (const Field *field = first; field < end; field++) {
        Cell cell, later;
        const char *text = field_cell_text(field, row, view, &cell);
        int wanted_later = 0;

        if (field->column->type != COLUMN_NAME || !field->width || !*text)
            continue;
        for (const Field *next = field + 1; next < end; next++)
            if (next->below && !is_empty(view, row, next))
                wanted_later += name_width(field_cell_text(next, row, view, &later)) + 4;
        if (field->below && follows_name)
            pen_text(pen, STYLE_DIM, pen->x > view->fields->second_x ? " to " : "  to ");
        if (field->below)
            name_draw(view, pen, cell_style(view, row, &cell), text,
                      MIN(name_width(text), MAX(pen_room(pen) - wanted_later, pen_room(pen) / 2)));
        follows_name = true;
    }
}

void cells_draw(View *view, const Row *row, Pen *pen, Pen *second)
{
    const Fields *fields = view->fields;
    const Field *closing = fields_sentence(fields);
    Sentence sentence = {.x = INT_MAX};

    if (closing)
        split_sentence(view, row, &sentence);
    for (const Field *field = fields->at; field < fields->at + fields->count; field++) {
        if (!field->width || field->below || field->x >= sentence.x)
            continue;
        pen_fill(pen, STYLE_PLAIN, " ", field->x);
        draw_cell(view, row, field, pen);
    }
    /* Rather than be cut, the rest of a sentence begins further left. */
    bool is_long = closing && fields->second_x + draw_width(sentence.rest) > second->end + 1;
    pen_fill(second, STYLE_PLAIN, " ",
             is_long ? fields->at[0].x + SECOND_INDENT : fields->second_x);
    if (fields->stacked)
        draw_names_below(view, row, second);
    if (!closing)
        return;

    g_autofree char *text = sentence.text;
    g_autofree char *start = g_strndup(text, sentence.rest - text);
    Style style = cell_style(view, row, &sentence.cell);
    pen_fill(pen, STYLE_PLAIN, " ", sentence.x);
    draw_words(view, pen, style, pen_room(second) ? start : text, pen_room(pen));
    pen_field(second, style, sentence.rest + strspn(sentence.rest, " "), pen_room(second),
              FIT_WORDS);
}
