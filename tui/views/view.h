/* The one list that every view is. A type of view only says what its rows are; selection, folding,
 * scrolling, filter and order are kept here, and survive each rebuild of the rows. */
#pragma once

#include "backend/fabric/problems/problem.h"
#include "backend/tables/query.h"
#include "tui/terminal/draw.h"

typedef struct Screen Screen;
typedef struct View View;
typedef struct Fields Fields;

/* Names the same thing from one rebuild to the next. Never 0. */
typedef uintptr_t RowKey;

typedef enum { FOLD_NONE, FOLD_CLOSED, FOLD_OPEN } Fold;

typedef struct {
    RowKey key;
    void *item;  /* a row of the view's table, or for a caption whatever its type likes */
    PortId port; /* what commands act on; port 0 is a whole node; 0 is nothing */
    uint8_t depth : 3;
    uint8_t fold : 2; /* Fold */
    uint8_t kind;     /* 0 for a row of the table; else a caption, of a kind that the type knows */
    uint8_t style;    /* Style, for cells that have no tone */
    bool last : 1;    /* of its parent's rows */
    bool only_about : 1; /* `port` is for details and jumps, and nothing to act on */
    bool landmark : 1;   /* a new search looks among these first */
} Row;

/* A row that runs across the columns, such as a switch in the tree. */
typedef struct {
    Label name;
    char text[128];
    Cell note;
    Style style;
} Caption;

/* A command to advertise in the hint bar. */
typedef struct {
    const char *line, *label;
} Hint;

/* All but `name` and `build` may be left out. */
typedef struct {
    const char *name; /* for `view` and `bind` */
    const char *title;
    const Hint *hints;  /* ends with an entry of zeros */
    const char *legend; /* what its signs mean */

    const Table *table;
    const char *columns, *sort; /* to begin with, if not the table's own */
    const char *rankings;       /* the columns that `sort` goes through, if not those shown */
    const char *first_title;    /* over the first column */
    bool headless;              /* has no column titles */
    bool nested;                /* some rows fold */
    bool bars;                  /* the column that it is sorted by gets a bar */
    bool pager;                 /* scrolls, and selects nothing */
    bool follows;               /* stays at its end as rows are added */

    /* Adds the rows, with view_add(). */
    void (*build)(View *view);
    /* While this stays the same, the rows are safe to use. */
    uint64_t (*validity)(View *view);
    /* When this changes, the rows are built again as time allows. */
    uint64_t (*freshness)(View *view);
    const char *(*why_empty)(View *view);

    void (*caption)(View *view, const Row *row, Caption *caption);
    /* Instead of columns and captions. */
    void (*draw_row)(View *view, const Row *row, Pen *pen);
    void (*draw_heading)(View *view, Pen *pen);
    /* Above the column titles, where there is room and some row has a figure. */
    int banner_lines;
    void (*draw_banner)(View *view, Area area);
    char *(*row_text)(View *view, const Row *row);

    /* For rows that hold several ports: the chosen one, and a step left or right. */
    PortId (*port)(View *view, const Row *row);
    void (*step)(View *view, int direction);
    /* Appends the PortIds that a row stands for besides its own. */
    void (*more_ports)(View *view, const Row *row, GArray *ports);

    /* The worst of an item that is neither a port nor a node. */
    const Problem *(*problem)(View *view, const void *item);

    /* Adds lines to the top of the details pane, with page_add(). */
    void (*explain)(View *view, const Row *row, View *details);

    GDestroyNotify free_state;
} ViewType;

struct View {
    const ViewType *type;
    Screen *screen;
    Subnet *subnet;
    void *state; /* the type's own */
    char *title; /* if not the type's */
    char *scope; /* the FILTER by which a command chose the rows, or NULL */

    Query *query; /* NULL without a table */
    char *filter_text;
    char *ignored; /* the words of it that test another view's columns, or NULL */
    bool trouble_only, paused;

    GArray *rows;
    unsigned cursor, top;
    bool settled; /* the selection is the user's; until then it stays at `home` */
    unsigned home;

    Area area;      /* of the rows, as last drawn; empty while hidden */
    unsigned lanes; /* rows run on in so many columns side by side */
    unsigned page;  /* how many rows fit from `top` on */
    unsigned columns_skipped;
    GArray *widths;
    Fields *fields;    /* as last laid out */
    GPtrArray *names;  /* of the nodes on screen */
    double scale;      /* what a full bar stands for */
    unsigned unranked; /* rows that a ranking has no figure for, any of which might top it */

    /* While building: every fold counts as open. */
    bool expanded;
    struct ViewInner *inner;
};

/* Takes over `state`. */
View *view_new(Screen *screen, const ViewType *type, void *state);
void view_free(View *view);

/* Carries its selection and folds over to another picture of the same subnet. */
void view_change_subnet(View *view, Subnet *subnet);
/* The same port in the other fabric, or 0. */
PortId port_id_in(const Fabric *to, const Fabric *from, PortId id);

/* The row's time, if its table has one; else 0. */
int64_t view_row_time(View *view, const Row *row);

const char *view_title(const View *view);

/* For `build`. The row stays where it is until the next is added. */
Row *view_add(View *view, Row row);
/* Sets the fold of the row just added, and tells whether its own rows are to follow. */
bool view_opens(View *view, bool by_default);
/* What the user chose for the key, or FOLD_NONE. */
Fold view_fold_of(const View *view, RowKey key);
/* What the user chose for all rows at once, or FOLD_NONE. */
Fold view_fold_of_rest(const View *view);
/* Whether a row of the table passes the filter. */
bool view_admits(View *view, const void *item);
/* Sorts rows of the table, if the view has an order of its own. */
void view_sort(View *view, void **items, size_t count);
bool view_is_narrowed(const View *view);
/* The port of the selection that the build will try to keep. */
PortId view_kept_port(const View *view);

/* Brings the rows up to date; anything that reads `rows` calls this first. */
void view_refresh(View *view);
void view_invalidate(View *view);
/* Something has happened, so the next rebuild comes sooner. */
void view_stir(View *view);

static inline Row *view_row(const View *view, unsigned index)
{
    return index < view->rows->len ? &g_array_index(view->rows, Row, index) : NULL;
}

Row *view_selected(View *view);
PortId view_selected_port(View *view);
/* Appends all the PortIds that commands act on when the row is chosen. */
void view_row_ports(View *view, const Row *row, GArray *ports);
GArray *view_visible_ports(View *view);
/* The index of the row that this one lies under, or -1. */
int view_parent(const View *view, unsigned index);

static inline unsigned view_page(const View *view)
{
    return MAX(view->page, 1);
}

void view_select(View *view, unsigned index);
void view_move(View *view, int rows);
/* Moves the rows under the selection as well. */
void view_scroll(View *view, int rows);
/* Takes the area, and scrolls the selection into it. */
void view_place(View *view, Area area);

void view_set_fold(View *view, RowKey key, Fold fold);
void view_fold_all(View *view, Fold fold);

/* A new array of the Rows there would be with every fold open. */
GArray *view_all_rows(View *view);
/* Selects one of those, opening what it lies under until something else is revealed. */
void view_reveal_row(View *view, const GArray *all, unsigned index);
/* The same by key, else by port. False if no row has it. */
bool view_reveal(View *view, RowKey key, PortId port);

/* A tab's filter is for all tabs, so it may test columns that only another has. */
bool view_set_filter(View *view, const char *text, GError **error);
/* After a change to `trouble_only`. */
void view_narrowing_changed(View *view);
/* As query_set_columns(); NULL for those it began with. */
bool view_set_columns(View *view, const char *names, GError **error);

/* An array of Column as "a,b". */
char *column_names(const GPtrArray *columns);

/* Selects the next row after the one with key `from` that shows the text in any letter case, going
 * round at the end. `direction` is 1 or -1; 0 starts a new search, at `from` itself. */
bool view_search(View *view, const char *text, RowKey from, int direction);

/* Draws a view: column titles, then rows of cells and captions. */
void grid_draw(View *view, Area area, bool focused);

/* One, or two if the row has a second line. */
int grid_row_lines(View *view, unsigned index);

/* What was last drawn at this place: the index of a row, which may be past the last; a column. */
unsigned grid_row_at(View *view, int y, int x);
const Column *grid_column_at(View *view, int x);

/* A line of what a row says, as it is searched and written to a text file. */
char *grid_caption_text(View *view, const Row *row);
