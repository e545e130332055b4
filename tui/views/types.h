/* The types of view. */
#pragma once

#include "tui/views/view.h"

extern const ViewType tree_view, problems_view, traffic_view, events_view, hosts_view, map_view;
extern const ViewType cables_view, details_view, log_view;

/* Names for `bind`, shared by all results of commands. */
#define SCOPE_LIST "list"
#define SCOPE_TEXT "text"

/* A command's rows. */
View *result_view_new(Screen *screen, const Query *query, const GPtrArray *rows);

View *text_view_new(Screen *screen, const char *title, const char *text);

/* Made from the bindings as they are. */
View *help_view_new(Screen *screen);

/* What the types that list ports share. */
uint64_t fabric_freshness(View *view);
bool view_admits_port(View *view, const Port *port);
/* A node is shown as a whole, as for trouble of its own, or else for one of its ports. */
bool view_admits_whole(View *view, const Node *node);
bool view_admits_node(View *view, const Node *node);
/* The worst problem of a port's link, of a node for port 0, or of what a row lists; or NULL. */
const Problem *port_problem(Subnet *subnet, const Port *port);
const Problem *row_problem(View *view, const Row *row);
/* The style is plain, and the note empty, only for NULL. */
Style problem_style(const Problem *problem);
const char *problem_note(Cell *cell, const Problem *problem);
Tone tone_of_trouble(Severity severity);
uint64_t traffic_freshness(View *view);
/* The value of the column that the view is sorted by; NAN if that is no known number. */
double view_figure(View *view, const Port *port);
/* What a full bar stands for at least: a share is drawn against its whole. */
double view_least_scale(const View *view);

/* Parts of the details. */
void explain_host_on_all_fabrics(View *details, const Port *port);
void explain_recorded_changes(View *details, const Port *port);
void explain_problem(View *details, const Problem *problem);
