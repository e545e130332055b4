#include "tui/terminal/draw.h"

#include "backend/text/text.h"

#include <math.h>
#include <wchar.h>

#define ELLIPSIS "…"

/* What stands in for our own characters where there is no UTF-8. */
static const struct {
    gunichar character;
    char ascii;
    char acs;
} stand_ins[] = {
    {L'─', '-', 'q'}, {L'│', '|', 'x'}, {L'├', '|', 't'}, {L'└', '`', 'm'}, {L'┌', '+', 'l'},
    {L'┐', '+', 'k'}, {L'┘', '+', 'j'}, {L'▸', '+'},      {L'▾', '-'},      {L'▲', '^'},
    {L'▼', 'v'},      {L'…', '~'},      {L'·', '.'},      {L'→', '>'},      {L'←', '<'},
    {L'↑', '^'},      {L'↓', 'v'},      {L'×', 'x'},      {L'▁', '_'},      {L'▂', ','},
    {L'▃', '-'},      {L'▄', '='},      {L'▅', '+'},      {L'▆', '*'},      {L'▇', '%'},
    {L'█', '#'},      {L'━', '#'},      {L'╸', '-'},
};

static Lines lines_in_use = LINES_ASCII;

void draw_use_lines(Lines lines)
{
    lines_in_use = lines == LINES_AUTO && !g_get_charset(NULL) ? LINES_ASCII : lines;
}

/* What the locale lacks takes one column, as its stand-in. */
static int character_width(gunichar character)
{
    return character < 0x80 ? 1 : abs(wcwidth((wchar_t)character));
}

int draw_width(const char *text)
{
    int width = 0;

    while (*text)
        width += character_width(text_take_character(&text));
    return width;
}

static void put_character(gunichar character, attr_t attributes)
{
    if (character < 0x80) {
        addch(character | attributes);
        return;
    }
    for (size_t i = 0; lines_in_use != LINES_AUTO && i < G_N_ELEMENTS(stand_ins); i++) {
        if (stand_ins[i].character == character) {
            bool acs = lines_in_use == LINES_ACS && stand_ins[i].acs;
            addch((acs ? NCURSES_ACS(stand_ins[i].acs) : (chtype)stand_ins[i].ascii) | attributes);
            return;
        }
    }
    wchar_t wide[] = {wcwidth((wchar_t)character) < 0 ? '?' : (wchar_t)character, 0};
    cchar_t cell;
    setcchar(&cell, wide, attributes & ~A_COLOR, (short)PAIR_NUMBER(attributes), NULL);
    add_wch(&cell);
}

static attr_t layered(attr_t upper, attr_t lower)
{
    return upper | (upper & A_COLOR ? lower & ~A_COLOR : lower);
}

static attr_t pen_attributes(const Pen *pen, Style style)
{
    /* Dim patches would break up the selection bar. */
    if (pen->under == STYLE_SELECTED && (style == STYLE_DIM || style == STYLE_BAR))
        style = STYLE_PLAIN;
    return layered(style_attributes(style), style_attributes(pen->under));
}

Pen pen_at(Area area, int line)
{
    bool inside = line >= 0 && line < area.height && area.y + line < LINES;

    return (Pen){area.y + line, area.x, inside ? MIN(area.x + area.width, COLS) : area.x};
}

/* Draws whole characters that fit in `width` columns. */
static void put_text(Pen *pen, Style style, const char *text, int width)
{
    attr_t attributes = pen_attributes(pen, style);
    const char *match = pen->highlight ? strcasestr(text, pen->highlight) : NULL;
    int start = pen->x, end = pen->x + MIN(width, pen_room(pen));

    if (start >= end || move(pen->y, pen->x) == ERR)
        return;
    while (*text) {
        bool matches = match && text >= match && text < match + strlen(pen->highlight);
        gunichar character = text_take_character(&text);
        int columns = character_width(character);
        if (pen->x + columns > end || pen->x == end)
            break;
        if (columns || pen->x > start)
            put_character(character, matches ? layered(style_attributes(STYLE_MATCH), attributes)
                                             : attributes);
        pen->x += columns;
    }
}

void pen_text(Pen *pen, Style style, const char *text)
{
    int room = pen_room(pen);
    bool cut = draw_width(text) > room;

    put_text(pen, style, text, room - cut);
    if (cut)
        put_text(pen, style, ELLIPSIS, 1);
}

void pen_printf(Pen *pen, Style style, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    pen_text(pen, style, text);
}

void pen_fill(Pen *pen, Style style, const char *character, int x)
{
    attr_t attributes = pen_attributes(pen, style);
    gunichar shown = text_take_character(&character);

    move(pen->y, pen->x);
    for (; pen->x < MIN(x, pen->end); pen->x++)
        put_character(shown, attributes);
}

void pen_field(Pen *pen, Style style, const char *text, int width, Fit fit)
{
    Pen field = *pen;

    field.end = MIN(pen->x + width, pen->end);
    if (fit == FIT_RIGHT)
        pen_fill(&field, STYLE_PLAIN, " ", field.end - draw_width(text));
    if (fit == FIT_WORDS && draw_width(text) > pen_room(&field)) {
        const char *end = line_break(text, pen_room(&field) - 2);
        pen_printf(&field, style, "%.*s " ELLIPSIS, (int)(end - text), text);
    } else {
        pen_text(&field, style, text);
    }
    pen_fill(&field, STYLE_PLAIN, " ", field.end);
    pen->x = field.x;
}

void pen_bar(Pen *pen, Style style, double fraction, int width)
{
    int end = pen->x + width;
    int halves = (int)lround(CLAMP(fraction, 0, 1) * width * 2);

    pen_fill(pen, style, "━", pen->x + halves / 2);
    pen_fill(pen, style, "╸", pen->x + halves % 2);
    pen_fill(pen, STYLE_PLAIN, " ", end);
}

const char *level_character(double fraction)
{
    static const char *const levels[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};

    return levels[(int)ceil(CLAMP(fraction, 0, 1) * 7)];
}

const char *line_break(const char *text, int width)
{
    const char *at = text, *space = NULL, *words = text + strspn(text, " ");

    while (*at && *at != '\n') {
        const char *next = at;
        if (*at == ' ' && at > words && !(at[1] && strchr("[(", at[1]) && g_ascii_isxdigit(at[2])))
            space = at;
        width -= character_width(text_take_character(&next));
        if (width < 0 && at > text)
            return space ? space : at;
        at = next;
    }
    return at;
}

/* Under the line's second column, if it has one, as in "Fault     runs at 1x". */
static int hanging_indent(const char *line)
{
    size_t word = strcspn(line, " \n"), gap = strspn(line + word, " ");

    return gap > 1 ? (int)(word + gap) : 2;
}

static void wrap(GPtrArray *lines, const char *text, int width, bool hangs)
{
    int indent = 0;

    while (*text) {
        const char *end = line_break(text, width - indent);
        g_ptr_array_add(lines, g_strdup_printf("%*s%.*s", indent, "", (int)(end - text), text));
        if (!indent)
            indent = MIN(hangs ? hanging_indent(text) : (int)strspn(text, " "), width / 2);
        text = end + strspn(end, " ");
        if (*text == '\n') {
            text++;
            indent = 0;
        }
    }
}

void wrap_text(GPtrArray *lines, const char *text, int width)
{
    wrap(lines, text, width, false);
}

void wrap_list(GPtrArray *lines, const char *text, int width)
{
    wrap(lines, text, width, true);
}
