#include "tui/panes/prompt.h"

#include <stdio.h> /* before readline, which needs it */

#include <readline/readline.h>

#define MAX_LINE 8192
#define MAX_REPEAT 999
#define MATCH_LINES 8

/* Readline's state is global, so ours is too. */
static struct {
    const PromptType *type; /* NULL while closed */
    void *data;
    bool started;
    const char *pending; /* bytes that readline has yet to ask for */
    char sequence[16];   /* the bytes of a key sequence, as far as it has come */
    size_t sequence_length;
    bool entered;
    char *line; /* what was entered; NULL for end of file */

    GPtrArray *matches; /* on offer since the last Tab */
    size_t match_start;
    int chosen;     /* the match that stands in the line, or -1 */
    bool completed; /* by the key being handled */
} prompt;

static int input_waits(void)
{
    return prompt.pending && *prompt.pending;
}

static bool uses_history(rl_command_func_t *function)
{
    for (FUNMAP **entry = funmap; *entry; entry++) {
        const char *name = (*entry)->name;

        if ((*entry)->function == function &&
            (strstr(name, "history") || g_str_has_prefix(name, "vi-search")))
            return true;
    }
    return false;
}

/* On a move through the history, readline hands the line's undo list to the entry that it leaves.
 * It then loses track of who owns the list, and frees it twice. So the list is dropped first. */
static void drop_undo_before_history(char byte)
{
    int type = ISFUNC;

    if (!RL_ISSTATE(RL_STATE_MULTIKEY) || prompt.sequence_length == sizeof prompt.sequence - 1)
        prompt.sequence_length = 0;
    prompt.sequence[prompt.sequence_length++] = byte;
    prompt.sequence[prompt.sequence_length] = '\0';

    rl_command_func_t *function = rl_function_of_keyseq(prompt.sequence, NULL, &type);
    /* These make readline look up other keys, which do not come by here. */
    bool is_indirect = function ? type == ISMACR || function == rl_do_lowercase_version
                                : prompt.sequence_length > 1;
    if (is_indirect || (function && type == ISFUNC && uses_history(function)))
        rl_free_undo_list();
}

/* A few readline commands block for their next key. They are aborted, so that the screen keeps
 * updating. */
static int next_byte(FILE *unused)
{
    if (!input_waits())
        return CTRL('G');
    drop_undo_before_history(*prompt.pending);
    return (unsigned char)*prompt.pending++;
}

static void do_nothing(void)
{
}

static void on_line(char *line)
{
    prompt.entered = true;
    prompt.line = line;
}

static void replace_word(const char *text, size_t length)
{
    g_autofree char *word = g_strndup(text, length);

    rl_delete_text((int)prompt.match_start, rl_point);
    rl_point = (int)prompt.match_start;
    rl_insert_text(word);
}

static size_t common_length(const GPtrArray *matches)
{
    const char *first = matches->pdata[0], *valid_end;
    size_t length = strlen(first);

    for (unsigned i = 1; i < matches->len; i++)
        while (g_ascii_strncasecmp(first, matches->pdata[i], length) != 0)
            length--;
    g_utf8_validate(first, (gssize)length, &valid_end);
    return valid_end - first;
}

static void start_completion(void)
{
    g_autofree char *line = g_strndup(rl_line_buffer, rl_point);
    g_autoptr(GPtrArray) matches = prompt.type->complete(line, &prompt.match_start, prompt.data);

    if (!matches->len)
        return;
    const char *first = matches->pdata[0];
    size_t length = common_length(matches);
    if (length >= rl_point - prompt.match_start || matches->len == 1)
        replace_word(first, length);
    if (matches->len > 1)
        prompt.matches = g_steal_pointer(&matches);
    else if (length && !strchr("=,/", first[length - 1]))
        rl_insert_text(" ");
    prompt.chosen = -1;
}

/* The first Tab completes what is certain and lists the rest; further ones go through the list. */
static int complete_forward(int count, int key)
{
    prompt.completed = true;
    if (prompt.matches) {
        int total = (int)prompt.matches->len;
        prompt.chosen =
            count < 0 ? (MAX(prompt.chosen, 0) + total - 1) % total : (prompt.chosen + 1) % total;
        const char *match = prompt.matches->pdata[prompt.chosen];
        replace_word(match, strlen(match));
    } else if (prompt.type->complete) {
        start_completion();
    }
    return 0;
}

static int complete_backward(int count, int key)
{
    return complete_forward(-1, key);
}

static char **no_file_names(const char *text, int start, int end)
{
    rl_attempted_completion_over = 1;
    return NULL;
}

/* Whichever keys the inputrc gives to completion get ours. */
static void take_over_completion(Keymap map)
{
    rl_command_func_t *const theirs[] = {rl_complete, rl_menu_complete, rl_possible_completions,
                                         rl_vi_complete};

    for (int key = 0; key < KEYMAP_SIZE; key++)
        for (size_t i = 0; map[key].type == ISFUNC && i < G_N_ELEMENTS(theirs); i++)
            if (map[key].function == theirs[i])
                map[key].function = complete_forward;
}

/* With a display function of our own, readline does not look up the terminal's keys. */
static void bind_editing_keys(Keymap map)
{
    rl_bind_keyseq_in_map("\\e[3~", rl_delete, map);
    rl_bind_keyseq_in_map("\\e[Z", complete_backward, map);
    rl_bind_keyseq_in_map("\\e[1;5D", rl_backward_word, map);
    rl_bind_keyseq_in_map("\\e[1;5C", rl_forward_word, map);
}

static void start_readline(void)
{
    rl_readline_name = "ibconsole";
    rl_catch_signals = 0;
    rl_catch_sigwinch = 0;
    rl_change_environment = 0;
    rl_prep_term_function = NULL;
    rl_deprep_term_function = NULL;
    rl_getc_function = next_byte;
    rl_input_available_hook = input_waits;
    rl_redisplay_function = do_nothing;
    rl_attempted_completion_function = no_file_names;
    rl_outstream = fopen("/dev/null", "we");

    bind_editing_keys(emacs_standard_keymap);
    bind_editing_keys(vi_insertion_keymap);
    rl_initialize();
    rl_variable_bind("bell-style", "none");
    /* In the C locale, readline would take the bytes of "é" for two Meta keys. */
    rl_variable_bind("convert-meta", "off");
    take_over_completion(emacs_standard_keymap);
    take_over_completion(emacs_meta_keymap);
    take_over_completion(vi_insertion_keymap);
    /* Recorded keys would be replayed without passing through next_byte(). */
    rl_unbind_function_in_map(rl_start_kbd_macro, emacs_ctlx_keymap);
    prompt.started = true;
}

void prompt_open(const PromptType *type, const char *initial, void *data)
{
    if (!prompt.started)
        start_readline();
    prompt.type = type;
    prompt.data = data;
    prompt_history_select(type->history);
    rl_callback_handler_install(type->label, on_line);
    rl_insert_text(initial);
}

bool prompt_is_open(void)
{
    return prompt.type != NULL;
}

static void close_prompt(void)
{
    rl_callback_sigcleanup();
    rl_free_line_state();
    rl_callback_handler_remove();
    g_clear_pointer(&prompt.matches, g_ptr_array_unref);
    prompt.type = NULL;
    prompt.entered = false;
}

static void finish(char *line)
{
    const PromptType *type = prompt.type;

    close_prompt();
    if (line)
        prompt_history_remember(g_strstrip(line));
    type->finished(line, prompt.data);
    free(line);
}

static void feed(const char *bytes)
{
    prompt.pending = bytes;
    while (input_waits() && !prompt.entered) {
        rl_callback_read_char();
        rl_numeric_arg = MIN(rl_numeric_arg, MAX_REPEAT);
    }
    prompt.pending = NULL;
}

static void press(const Input *input)
{
    const char *bytes = input->bytes;
    Keymap map = rl_get_keymap();

    /* A key sequence ends a search anyway. If readline does that itself, and the sequence turns out
     * to be unbound, it jumps into a function that has returned. */
    if (RL_ISSTATE(RL_STATE_ISEARCH) && map[(unsigned char)*bytes].type == ISKMAP)
        feed("\n");
    if (*bytes != ESC || rl_function_of_keyseq(bytes, map, NULL)) {
        feed(bytes);
    } else if (g_str_has_prefix(input->name, "M-") &&
               (map == vi_insertion_keymap || map == vi_movement_keymap)) {
        /* Escape and the next key have come together. */
        if (map == vi_insertion_keymap)
            rl_vi_movement_mode(1, ESC);
        feed(bytes + 1);
    }
}

/* A paste is only inserted: its newlines do not submit the line. */
static void insert_paste(const char *bytes)
{
    g_autofree char *text = g_strdup(bytes);

    for (char *at = text; *at; at++)
        *at = g_ascii_iscntrl(*at) ? ' ' : *at;
    if (RL_ISSTATE(RL_STATE_ISEARCH))
        feed(text);
    else
        rl_insert_text(text);
}

/* Left to readline, a lone Escape would wait for the next key. */
static void escape(void)
{
    if (RL_ISSTATE(RL_STATE_ISEARCH))
        feed("\n");
    else if (rl_get_keymap() == vi_insertion_keymap)
        rl_vi_movement_mode(1, ESC);
    else
        prompt.entered = true;
}

void prompt_input(const Input *input)
{
    g_autofree char *before = g_strdup(rl_line_buffer);
    bool searching = RL_ISSTATE(RL_STATE_ISEARCH | RL_STATE_NSEARCH);
    bool backs_out =
        !searching && (input_is(input, "C-g") || (!rl_end && input_is(input, "Backspace")));

    prompt.line = NULL;
    prompt.completed = false;
    if (input_is(input, "C-c") || backs_out)
        prompt.entered = true;
    else if (input_is(input, "Esc"))
        escape();
    else if (input->kind == INPUT_PASTE && rl_end < MAX_LINE)
        insert_paste(input->bytes);
    else if (input->kind == INPUT_KEY && (rl_end < MAX_LINE || strlen(input->name) > 1))
        press(input);

    if (!prompt.completed)
        g_clear_pointer(&prompt.matches, g_ptr_array_unref);
    if (prompt.entered)
        finish(prompt.line);
    else if (prompt.type->changed && !g_str_equal(before, rl_line_buffer))
        prompt.type->changed(rl_line_buffer, prompt.data);
}

int prompt_draw(Pen *pen)
{
    g_autofree char *before = g_strndup(rl_line_buffer, rl_point);
    const char *shown = before;

    pen_text(pen, STYLE_KEY, rl_display_prompt);
    /* A long line scrolls, so that the cursor stays in sight. */
    int room = pen_room(pen) - 2;
    if (draw_width(before) > room) {
        for (shown += rl_point; shown > before && draw_width(shown) < room - 2;)
            shown = g_utf8_find_prev_char(before, shown) ?: before;
        pen_text(pen, STYLE_DIM, "…");
    }
    pen_text(pen, STYLE_PLAIN, shown);
    int cursor = pen->x;
    pen_text(pen, STYLE_PLAIN, rl_line_buffer + rl_point);
    return cursor;
}

void prompt_draw_matches(Area area)
{
    const GPtrArray *matches = prompt.matches;
    int width = 0;

    if (!matches || area.height < 2)
        return;
    for (unsigned i = 0; i < matches->len; i++)
        width = MAX(width, (int)strlen(matches->pdata[i]) + 2);
    int total = (int)matches->len, across = MAX((area.width - 1) / MAX(width, 1), 1);
    int lines = MIN((total + across - 1) / across, MIN(MATCH_LINES, area.height - 1));
    int page = MAX(lines, 1) * across, first = MAX(prompt.chosen, 0) / page * page;

    Pen pen = pen_at(area, area.height - lines - 1);
    pen_printf(&pen, STYLE_DIM, "─ %d matches ", total);
    pen_fill(&pen, STYLE_DIM, "─", pen.end);
    for (int line = 0; line < lines; line++) {
        pen = pen_at(area, area.height - lines + line);
        for (int i = first + line; i < MIN(first + page, total); i += lines) {
            pen_fill(&pen, STYLE_PLAIN, " ", 1 + (i - first) / lines * width);
            pen_text(&pen, i == prompt.chosen ? STYLE_SELECTED : STYLE_PLAIN, matches->pdata[i]);
        }
        pen_fill(&pen, STYLE_PLAIN, " ", pen.end);
    }
}

void prompt_cancel(void)
{
    if (prompt_is_open())
        finish(NULL);
}
