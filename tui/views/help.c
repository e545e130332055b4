/* The help page: the keys as they are bound now, then the commands. */
#include "backend/commands/command.h"
#include "tui/console/screen.h"
#include "tui/views/page.h"
#include "tui/views/types.h"

#define KEYS_WIDTH 17
#define LINE_WIDTH 20

/* What a line does, where its arguments make it differ from its command's help. */
static const char *const line_helps[][2] = {
    {"view tree", "Switches and their ports"},
    {"view problems", "What is wrong, worst first"},
    {"view traffic", "Links by share of capacity"},
    {"view events", "The log at full size"},
    {"view hosts", "Hosts and their rails"},
    {"view map", "A cell for each port, by heat"},
    {"view cables", "Links with the least margin first"},
    {"fabric next", "Show the next fabric"},
    {"fabric previous", "Show the previous fabric"},
    {"fold all", "Fold every row"},
    {"unfold all", "Unfold every row"},
    {"search-again backward", "Go to the previous match"},
    {"sort", "Sort by the next column"},
    {"sort reverse", "Sort the other way"},
    {"sort -raw_ber", "Colour by raw BER"},
    {"sort -cable_temperature", "Colour by cable temperature"},
    {"columns ^share,error_rate,congestion", "Show or hide the counters"},
    {"mark all", "Mark every row"},
    {"baseline --selected", "Count this row's errors from now on"},
    {"prompt 'route '", "Trace the route between two nodes"},
    {"prompt 'write '", "Write the view to a file"},
    {"scroll-details half-up", "Scroll the details up"},
    {"scroll-details half-down", "Scroll the details down"},
    {"scroll-details up", "Scroll the details a line up"},
    {"scroll-details down", "Scroll the details a line down"},
    {"scroll-details page-down", "Scroll the details a page down"},
    {"move up", "Go up a row"},
    {"move down", "Go down a row"},
    {"move half-up", "Go up half a page"},
    {"move half-down", "Go down half a page"},
    {"move page-up", "Go up a page"},
    {"move page-down", "Go down a page"},
    {"move first", "Go to the first row"},
    {"move last", "Go to the last row"},
    {"move previous-node", "Go to the previous node"},
    {"move next-node", "Go to the next node"},
    {"move left", "Go left: a column, or a port in the map"},
    {"move right", "Go right: a column, or a port in the map"},
};

static const char *help_of_line(const char *line)
{
    for (size_t i = 0; i < G_N_ELEMENTS(line_helps); i++)
        if (g_str_equal(line, line_helps[i][0]))
            return line_helps[i][1];
    return command_check_line(line, NULL)->help;
}

static void add_entry(View *view, const char *first, const char *second, int x, const char *help)
{
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
    bool too_long = second ? KEYS_WIDTH + draw_width(second) >= x : draw_width(first) >= x;

    wrap_text(lines, help, MAX(page_width(view) - x, 20));
    if (too_long && !view->filter_text)
        g_ptr_array_insert(lines, 0, g_strdup(""));
    for (unsigned i = 0; i < lines->len; i++)
        page_add(view, (Span[]){{i ? "" : (char *)first, STYLE_KEY},
                                {i || !second ? "" : (char *)second, STYLE_PLAIN,
                                 second ? KEYS_WIDTH : 0},
                                {lines->pdata[i], STYLE_DIM, x}});
}

/* All the keys that run the binding's line, if it is the first of them; else NULL. */
static char *keys_of_line(const Bindings *bindings, const char *scope, const Binding *binding)
{
    GString *keys = g_string_new(NULL);

    FOR_EACH(const Binding, other, bindings) {
        if (!g_str_equal(other->line, binding->line) ||
            !g_str_equal(other->scope, binding->scope) ||
            bindings_lookup(bindings, scope, other->keys) != other)
            continue;
        if (!keys->len && other != binding)
            break;
        g_string_append_printf(keys, "%s%s", keys->len ? "  " : "", other->keys);
    }
    return g_string_free(keys, !keys->len);
}

/* `seen_from` is the view whose own bindings may hide some of the scope's. */
static void add_bindings(View *view, const char *title, const char *scope, const char *seen_from)
{
    const Bindings *bindings = view->screen->bindings;
    bool any = false;

    FOR_EACH(const Binding, binding, bindings) {
        if (!g_str_equal(binding->scope, scope) ||
            !binding_is_available(view->screen->session, binding))
            continue;
        g_autofree char *keys = keys_of_line(bindings, seen_from, binding);
        if (!keys)
            continue;
        if (!any)
            page_add_heading(view, title);
        add_entry(view, keys, binding->line, KEYS_WIDTH + LINE_WIDTH, help_of_line(binding->line));
        any = true;
    }
}

static void add_commands(View *view, const CommandGroup *group)
{
    bool any = false;

    for (const Command *command = group->commands; command->name; command++) {
        if (command->flags & UNLISTED || !command_is_available(view->screen->session, command))
            continue;
        g_autofree char *usage = command_usage(command);
        g_autofree char *title = g_strconcat("Commands: ", group->title, NULL);
        if (!any)
            page_add_heading(view, title);
        add_entry(view, usage, NULL, KEYS_WIDTH + LINE_WIDTH, command->help);
        any = true;
    }
}

static void build(View *view)
{
    const char *scope = ((Page *)view->state)->source;
    g_autofree char *title = g_strdup_printf("Keys in the %s view", scope);

    page_clear(view);
    add_bindings(view, title, scope, scope);
    add_bindings(view, "Keys", SCOPE_ALL, scope);
    FOR_EACH_GROUP(group)
        add_commands(view, group);
}

static const ViewType help_view = {
    .name = SCOPE_TEXT,
    .title = "Help",
    .hints = page_hints,
    .pager = true,
    .build = build,
    .validity = page_validity,
    PAGE_MEMBERS,
};

View *help_view_new(Screen *screen)
{
    return view_new(screen, &help_view, page_new(screen->tabs[screen->tab]->type->name));
}
