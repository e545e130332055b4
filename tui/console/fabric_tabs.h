/* Each fabric has a session and a screen of its own, all live. One of them is shown. */
#pragma once

#include "backend/commands/command.h"
#include "tui/console/screen.h"

/* Opens the further fabrics, and keeps trying those that are down. */
void fabric_tabs_open(Session *first);
void fabric_tabs_close(Session *first);

/* The screen that has the terminal, from that of any fabric. */
Screen *screen_shown(Screen *screen);

/* A fabric that could never be opened has nothing to show: this says why instead. */
void fabric_tab_show(Session *session);

const char *fabric_tab_name(Session *session);

Step run_fabric;
Completer complete_fabric;
