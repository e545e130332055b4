/* Puts UTF-8 text on the screen, in whatever the terminal can show. Nothing else writes characters,
 * so no text can be taken for a terminal's command or run over its edge. */
#pragma once

#include "tui/terminal/style.h"

typedef enum { LINES_AUTO, LINES_ACS, LINES_ASCII } Lines;

typedef struct {
    int y, x, height, width;
} Area;

/* Writes from left to right, and drops what does not fit. */
typedef struct {
    int y, x, end;
    Style under;           /* lies under every style: that of a selected or marked row */
    const char *highlight; /* underlined wherever it occurs; may be NULL */
} Pen;

void draw_use_lines(Lines lines);

/* Columns that the text takes when drawn. */
int draw_width(const char *text);

Pen pen_at(Area area, int line);

static inline int pen_room(const Pen *pen)
{
    return MAX(pen->end - pen->x, 0);
}

/* Text that is cut ends in an ellipsis. */
void pen_text(Pen *pen, Style style, const char *text);
G_GNUC_PRINTF(3, 4) void pen_printf(Pen *pen, Style style, const char *format, ...);

/* Repeats a character up to the column `x`. */
void pen_fill(Pen *pen, Style style, const char *character, int x);

typedef enum {
    FIT_LEFT,
    FIT_RIGHT,
    FIT_WORDS, /* is cut between words, as half a name or number would mislead */
} Fit;

/* Takes exactly `width` columns. */
void pen_field(Pen *pen, Style style, const char *text, int width, Fit fit);

void pen_bar(Pen *pen, Style style, double fraction, int width);

/* One of eight heights. Only zero gives the lowest. */
const char *level_character(double fraction);

/* Where a line of the text ends: at a space if it can, but not between a name and its port. */
const char *line_break(const char *text, int width);

/* Breaks text at spaces into lines of at most `width` columns, and appends them as new strings. */
void wrap_text(GPtrArray *lines, const char *text, int width);
/* Indents what goes on, so that one sees where each line of the text begins. */
void wrap_list(GPtrArray *lines, const char *text, int width);

static inline bool area_contains(Area area, int y, int x)
{
    return y >= area.y && y < area.y + area.height && x >= area.x && x < area.x + area.width;
}
