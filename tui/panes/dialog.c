#include "tui/panes/dialog.h"

#include "backend/fabric/change/disable_record.h"
#include "tui/panes/prompt.h"

/* A question appears only after this long without a key, and keys are dropped until then, so that
 * typing ahead or a repeating key cannot answer it. It also waits for an open prompt. */
#define STILLNESS_MS 300
#define MOST_WIDTH 100
#define LEAST_WIDTH 24
#define FRAME_LINES 4

typedef struct {
    Screen *screen;
    char *title, *details, *word;
    Answer *answer;
    void *data;

    unsigned timer;
    bool due;     /* the stillness has lasted */
    bool legible; /* as last drawn */
    bool behind_prompt, wrong_word;
    GString *typed;
    GArray *reason; /* see Question */
    bool is_in_reason;
    int top, page;
} Dialog;

bool dialog_is_open(const Screen *screen)
{
    return screen->dialogs.length > 0 && !prompt_is_open();
}

static gboolean on_stillness(void *data)
{
    Dialog *dialog = data;
    bool was_typing = dialog->behind_prompt;

    dialog->behind_prompt = prompt_is_open();
    if (dialog->behind_prompt || was_typing)
        return G_SOURCE_CONTINUE;
    dialog->timer = 0;
    dialog->due = dialog->screen->urgent = true;
    return G_SOURCE_REMOVE;
}

static void await_stillness(Dialog *dialog)
{
    if (dialog->timer)
        g_source_remove(dialog->timer);
    dialog->timer = g_timeout_add(STILLNESS_MS, on_stillness, dialog);
}

void dialog_ask(Screen *screen, const Question *question, Answer *answer, void *data)
{
    Dialog *dialog = g_new(Dialog, 1);

    *dialog = (Dialog){screen,
                       g_strdup(question->title),
                       g_strdup(question->details ?: ""),
                       g_strdup(question->word),
                       answer,
                       data,
                       .typed = g_string_new(NULL),
                       .reason = question->reason ? g_array_ref(question->reason) : NULL};
    g_queue_push_tail(&screen->dialogs, dialog);
    if (screen->dialogs.length == 1)
        await_stillness(dialog);
    screen->urgent = true;
}

static void conclude(Screen *screen, bool yes)
{
    Dialog *dialog = g_queue_pop_head(&screen->dialogs);

    if (dialog->timer)
        g_source_remove(dialog->timer);
    if (screen->dialogs.length)
        await_stillness(g_queue_peek_head(&screen->dialogs));
    dialog->answer(yes, dialog->data);
    g_string_free(dialog->typed, TRUE);
    g_clear_pointer(&dialog->reason, g_array_unref);
    g_free(dialog->title);
    g_free(dialog->details);
    g_free(dialog->word);
    g_free(dialog);
}

void dialogs_decline(Screen *screen)
{
    while (screen->dialogs.length)
        conclude(screen, false);
}

static bool scroll_details(Dialog *dialog, const Input *input)
{
    const struct {
        const char *name, *letter;
        int lines;
    } steps[] = {
        {"Up", "k", -1},
        {"Down", "j", 1},
        {"C-p", "C-p", -1},
        {"C-n", "C-n", 1},
        {"PgUp", "b", -dialog->page},
        {"PgDn", "Space", dialog->page},
        {"Home", "g", -INT_MAX / 2},
        {"End", "G", INT_MAX / 2},
    };

    dialog->top += input->wheel * 3;
    for (size_t i = 0; i < G_N_ELEMENTS(steps); i++) {
        if (input_is(input, steps[i].name) ||
            (!dialog->word && !dialog->is_in_reason && input_is(input, steps[i].letter))) {
            dialog->top = CLAMP(dialog->top + steps[i].lines, 0, INT_MAX / 2);
            return true;
        }
    }
    return false;
}

static void type_word(Dialog *dialog, const Input *input)
{
    GString *typed = dialog->typed;
    bool enter = input_is(input, "Enter");

    dialog->wrong_word = enter && g_ascii_strcasecmp(typed->str, dialog->word) != 0;
    if (enter && !typed->len)
        conclude(dialog->screen, false);
    else if (enter && !dialog->wrong_word && !input->in_burst)
        conclude(dialog->screen, true);
    else if (enter || input_is(input, "C-u"))
        g_string_truncate(typed, 0);
    else if (input_is(input, "Backspace"))
        g_string_truncate(typed, MAX(typed->len, 1) - 1);
    else if (strlen(input->bytes) == 1 && g_ascii_isprint(input->bytes[0]) && typed->len < 64)
        g_string_append(typed, input->bytes);
}

/* Enter leads back to the question, so that a pasted line cannot answer it. */
static void type_reason(Dialog *dialog, const Input *input)
{
    GArray *reason = dialog->reason;
    size_t size = strlen(input->bytes);

    if (input_is(input, "Enter") || input_is(input, "Tab"))
        dialog->is_in_reason = !dialog->is_in_reason;
    else if (input_is(input, "C-u"))
        g_array_set_size(reason, 0);
    else if (input_is(input, "Backspace") && reason->len)
        g_array_set_size(reason, g_utf8_prev_char(reason->data + reason->len) - reason->data);
    else if (reason->len + size < REASON_SIZE && g_utf8_validate(input->bytes, -1, NULL) &&
             g_unichar_isprint(g_utf8_get_char(input->bytes)))
        g_array_append_vals(reason, input->bytes, size);
}

void dialog_input(Screen *screen, const Input *input)
{
    Dialog *dialog = g_queue_peek_head(&screen->dialogs);
    bool says_yes = input_is(input, "y") || input_is(input, "Y");

    if (input_is(input, "Esc") || input_is(input, "C-c") || input_is(input, "C-g"))
        conclude(screen, false);
    else if (!dialog->due)
        await_stillness(dialog);
    else if (!dialog->legible || screen->too_small || scroll_details(dialog, input) ||
             input->kind != INPUT_KEY)
        return;
    else if (dialog->is_in_reason || (dialog->reason && input_is(input, "Tab")))
        type_reason(dialog, input);
    else if (dialog->word)
        type_word(dialog, input);
    else
        conclude(screen, says_yes && !input->in_burst);
}

static void draw_edge(Area box, int line, const char *corners[2], const char *text, Style style)
{
    Pen pen = pen_at(box, line);

    pen.end--;
    pen_printf(&pen, STYLE_PLAIN, "%s─", corners[0]);
    if (*text)
        pen_printf(&pen, style, " %s ", text);
    pen_fill(&pen, STYLE_PLAIN, "─", pen.end++);
    pen_text(&pen, STYLE_PLAIN, corners[1]);
}

/* Clears the line between its borders, and gives a pen for it. */
static Pen inner_line(Area box, int line)
{
    Pen pen = pen_at(box, line);

    pen_text(&pen, STYLE_PLAIN, "│");
    pen_fill(&pen, STYLE_PLAIN, " ", pen.end - 1);
    pen_text(&pen, STYLE_PLAIN, "│");
    return pen_at((Area){box.y, box.x + 2, box.height, box.width - 4}, line);
}

static void draw_question(const Dialog *dialog, Pen *pen)
{
    if (!dialog->word) {
        pen_text(pen, STYLE_KEY, "Go ahead? [y/N]");
        return;
    }
    pen_text(pen, STYLE_ERROR, dialog->wrong_word ? "Not that. Type " : "Type ");
    pen_printf(pen, STYLE_KEY, "\"%s\"", dialog->word);
    pen_text(pen, STYLE_ERROR, pen_room(pen) > 40 ? " to go ahead, or press Esc: " : ": ");
    pen_text(pen, STYLE_PLAIN, dialog->typed->str);
}

static void draw_reason(const Dialog *dialog, Pen *pen)
{
    const char *text = dialog->reason->data;

    if (!*text && !dialog->is_in_reason) {
        pen_text(pen, STYLE_DIM, "Tab adds a reason");
        return;
    }
    pen_text(pen, STYLE_KEY, "Reason: ");
    while (*text && draw_width(text) >= pen_room(pen))
        text = g_utf8_next_char(text);
    pen_text(pen, STYLE_PLAIN, text);
}

static int widest(const GPtrArray *lines)
{
    int width = 0;

    for (unsigned i = 0; i < lines->len; i++)
        width = MAX(width, draw_width(lines->pdata[i]));
    return width;
}

bool dialog_draw(Screen *screen, Area area, int *cursor_y, int *cursor_x)
{
    Dialog *dialog = g_queue_peek_head(&screen->dialogs);
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
    int room = MIN(area.width, MOST_WIDTH) - 4;

    dialog->legible = dialog->due && area.width >= LEAST_WIDTH && area.height > FRAME_LINES;
    if (!dialog->legible)
        return false;
    /* A title too long for the border must still be read. */
    if (draw_width(dialog->title) > room - 2)
        wrap_text(lines, dialog->title, room);
    wrap_list(lines, dialog->details, room);

    int count = (int)lines->len;
    Area box = {.width = MIN(MAX(MAX(widest(lines), draw_width(dialog->title) + 2), 56), room) + 4};
    dialog->page = MIN(count, area.height - FRAME_LINES);
    dialog->top = CLAMP(dialog->top, 0, count - dialog->page);
    box.height = dialog->page + FRAME_LINES;
    box.y = area.y + (area.height - box.height) / 2;
    box.x = area.x + (area.width - box.width) / 2;

    draw_edge(box, 0, (const char *[]){"┌", "┐"}, dialog->title, STYLE_TITLE);
    for (int i = 0; i < dialog->page; i++) {
        Pen pen = inner_line(box, 1 + i);
        pen_text(&pen, STYLE_PLAIN, lines->pdata[dialog->top + i]);
    }
    Pen pen = inner_line(box, dialog->page + 1);
    if (dialog->page < count && !dialog->is_in_reason)
        pen_printf(&pen, STYLE_WARNING, "lines %d-%d of %d: ↑ ↓ PgUp PgDn scroll", dialog->top + 1,
                   dialog->top + dialog->page, count);
    else if (dialog->reason)
        draw_reason(dialog, &pen);

    Pen reason_end = pen;
    draw_edge(box, box.height - 1, (const char *[]){"└", "┘"}, "", STYLE_PLAIN);
    pen = inner_line(box, dialog->page + 2);
    if (dialog->is_in_reason)
        pen_text(&pen, STYLE_DIM, "Enter leads back to the question");
    else
        draw_question(dialog, &pen);
    *cursor_y = dialog->is_in_reason ? reason_end.y : pen.y;
    *cursor_x = dialog->is_in_reason ? reason_end.x : pen.x;
    return dialog->word || dialog->is_in_reason;
}
