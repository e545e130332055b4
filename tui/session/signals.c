#include "tui/session/signals.h"

#include <errno.h>

static const int caught[] = {SIGINT, SIGTERM, SIGHUP};

static Session *listener;
static GMainContext *context;

/* Waking the context is one write to an eventfd, which a handler may do. */
static void on_signal(int number)
{
    int saved_errno = errno;

    listener->signal = number;
    listener->quitting = true;
    g_main_context_wakeup(context); /* NOLINT(bugprone-signal-handler) */
    errno = saved_errno;
}

/* Under nohup, SIGHUP stays ignored. */
static void install(void (*handler)(int))
{
    struct sigaction action = {.sa_handler = handler}, former;

    for (size_t i = 0; i < G_N_ELEMENTS(caught); i++)
        if (caught[i] != SIGHUP ||
            (!sigaction(SIGHUP, NULL, &former) && former.sa_handler != SIG_IGN))
            sigaction(caught[i], &action, NULL);
}

void signals_catch(Session *session)
{
    listener = session;
    context = g_main_context_default();
    install(on_signal);
}

void signals_release(void)
{
    install(SIG_DFL);
}
