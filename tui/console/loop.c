#include "backend/fabric/event_log.h"
#include "backend/fabric/find.h"
#include "backend/subnet/health.h"
#include "backend/subnet/require.h"
#include "tui/console/fabric_tabs.h"
#include "tui/console/screen.h"
#include "tui/panes/panes.h"
#include "tui/terminal/terminal.h"

#include <glib-unix.h>
#include <unistd.h>

/* The least time between frames that no key asked for: when there is news, and when there are only
 * fresh readings of what is mostly the same. */
#define NEWS_FRAME_MS 20
#define IDLE_FRAME_MS 500
/* Rows that fly past while one scrolls are not worth reading afresh. */
#define SETTLE_MS 120
#define KEYS_PER_FRAME 256

typedef struct {
    Screen *screen;
    int64_t drawn_at, frame_due;
    uint64_t news;
    unsigned frame_timer, settle_timer;
    bool keys_wait;       /* inside curses, where poll() cannot see them */
    DataSet watched_data; /* of the main view */
    PortId detailed;
} Loop;

static void read_keys(Loop *loop)
{
    Input input;
    int count = 0;

    while (count < KEYS_PER_FRAME && !loop->screen->session->quitting && keys_read(&input)) {
        input_handle(loop->screen, &input);
        loop->screen = screen_shown(loop->screen);
        count++;
    }
    loop->keys_wait = count == KEYS_PER_FRAME;
}

static gboolean on_keys(int fd, GIOCondition condition, void *data)
{
    Loop *loop = data;

    /* A terminal that is not the controlling one closes without a SIGHUP. */
    if (condition & (G_IO_HUP | G_IO_ERR | G_IO_NVAL))
        loop->screen->session->quitting = true;
    else
        read_keys(loop);
    return G_SOURCE_CONTINUE;
}

static gboolean on_signal(int fd, GIOCondition condition, void *screen)
{
    if (terminal_handle_signals())
        screen_suspend(screen);
    screen_shown(screen)->urgent = true;
    return G_SOURCE_CONTINUE;
}

static gboolean on_stray_output(int fd, GIOCondition condition, void *data)
{
    Session *session = data;
    g_autofree char *line = terminal_stray_line();

    if (line)
        event_log_add(session->subnet->events,
                      event_new(SEVERITY_INFO, SOURCE_CONSOLE, EVENT_LIBRARY, "%s", line));
    return G_SOURCE_CONTINUE;
}

/* Only wakes the loop: ages and countdowns move on. */
static gboolean on_tick(void *data)
{
    return G_SOURCE_CONTINUE;
}

static gboolean on_frame_due(void *loop)
{
    ((Loop *)loop)->frame_timer = 0;
    return G_SOURCE_REMOVE;
}

static gboolean on_settled(void *data)
{
    Loop *loop = data;
    Session *session = loop->screen->session;

    loop->settle_timer = 0;
    subnet_focus(session->subnet, loop->screen->watched);
    subnet_focus_records(session->subnet, loop->watched_data, loop->screen->watched,
                         loop->detailed);
    return G_SOURCE_REMOVE;
}

/* A folded switch shows none of its ports, so only the selected one is read as a whole. */
static GArray *ports_in_sight(Screen *screen)
{
    GArray *ports = view_visible_ports(screen_main_view(screen));
    PortId selected = screen_selected_port(screen);
    const Fabric *fabric = screen->session->subnet->fabric;

    for (unsigned i = ports->len; i-- > 0;) {
        PortId id = g_array_index(ports, PortId, i);
        if (id == selected || !fabric_port(fabric, id)->number)
            g_array_remove_index_fast(ports, i);
    }
    if (selected)
        g_array_append_val(ports, selected);
    /* The details show both ends. */
    PortId far = selected ? port_id(fabric_port(fabric, selected)->peer) : 0;
    if (far && screen->details_shown)
        g_array_append_val(ports, far);
    port_ids_sort(ports);
    return ports;
}

static void watch_ports_in_sight(Loop *loop)
{
    Screen *screen = loop->screen;
    GArray *ports = ports_in_sight(screen), *before = screen->watched;
    bool same =
        ports->len == before->len &&
        (!ports->len || memcmp(ports->data, before->data, ports->len * sizeof(PortId)) == 0);
    const Query *query = screen_main_view(screen)->query;
    DataSet data = query ? query_data(query) : 0;
    PortId detailed = screen->details_shown ? screen_selected_port(screen) : 0;

    same &= data == loop->watched_data && detailed == loop->detailed;
    loop->watched_data = data;
    loop->detailed = detailed;
    screen->watched = ports;
    g_array_unref(before);
    if (!same && !loop->settle_timer)
        loop->settle_timer = g_timeout_add(SETTLE_MS, on_settled, loop);
}

/* A number that changes with all that must show at once. */
static uint64_t news_of(Session *session)
{
    const FabricStatus *status = &session->subnet->fabric->status;
    const Problems *problems = health_problems(session->subnet);

    return session->subnet->events->revision + status->ports_read +
           session->subnet->fabric->nodes->len +
           ((uint64_t)(status->traps << 3 | status->connected << 2 | status->scanning << 1 |
                       session->subnet->discovered)
            << 56) +
           ((uint64_t)(problems ? problems->open_count + 1 : 0) << 32);
}

static void draw_when_due(Loop *loop)
{
    Screen *screen = loop->screen;
    uint64_t news = news_of(screen->session);
    int64_t now = g_get_monotonic_time() / 1000;
    int64_t due = loop->drawn_at + (news != loop->news ? NEWS_FRAME_MS : IDLE_FRAME_MS);
    bool draws = screen->urgent || now >= due;

    if (loop->frame_timer && (draws || due != loop->frame_due))
        g_clear_handle_id(&loop->frame_timer, g_source_remove);
    if (!draws) {
        loop->frame_due = due;
        if (!loop->frame_timer)
            loop->frame_timer = g_timeout_add(due - now, on_frame_due, loop);
        return;
    }
    layout_draw(screen);
    if (screen->session->subnet->discovered && subnet_can_send(screen->session->subnet))
        watch_ports_in_sight(loop);
    screen->urgent = false;
    loop->drawn_at = now;
    loop->news = news;
}

void loop_run(Screen *screen)
{
    Session *session = screen->session;
    Loop loop = {.screen = screen};
    unsigned sources[] = {
        g_unix_fd_add(STDIN_FILENO, G_IO_IN, on_keys, &loop),
        g_unix_fd_add(terminal_signal_fd(), G_IO_IN, on_signal, screen),
        g_unix_fd_add(terminal_stray_fd(), G_IO_IN, on_stray_output, session),
        g_timeout_add(1000, on_tick, NULL),
    };

    while (!session->quitting) {
        loop.screen = screen_shown(screen);
        draw_when_due(&loop);
        if (loop.keys_wait && !loop.screen->session->quitting)
            read_keys(&loop);
        else
            session_pump(session);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(sources); i++)
        g_source_remove(sources[i]);
    g_clear_handle_id(&loop.frame_timer, g_source_remove);
    g_clear_handle_id(&loop.settle_timer, g_source_remove);
}
