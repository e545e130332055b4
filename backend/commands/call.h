/* One run of a command. It lasts while it has a request, question, timer or other wait pending. It
 * ends with `status` when a step returns and nothing is. */
#pragma once

#include "backend/commands/session/session.h"
#include "backend/fabric/error.h"
#include "backend/fabric/find.h"
#include "backend/tables/query.h"

typedef struct Command Command;
typedef struct Call Call;
typedef void Step(Call *call);

#define STATUS_FOUND 1 /* problems or differences; the other statuses are ErrorCodes */

typedef enum { FORCE_NONE, FORCE_GUARDS, FORCE_SELF } Force;

struct Call {
    Session *session;
    Subnet *subnet; /* the one that it was started on */
    const Command *command;
    char **args; /* without the name and the options; args[arg_count] is NULL */
    unsigned arg_count;
    Query *query; /* for a command with a table: its FILTER, --columns, --sort and --format */
    Format format;
    bool yes;
    Force force;
    int status;
    bool is_idle; /* it only waits, and has no rows left to show */

    void *data; /* the command's own, given to `free_data` at the end */
    GDestroyNotify free_data;
    Step *interrupted; /* called if the session closes first, before the worker stops; or NULL */

    struct CallPrivate *private;
};

/* The value of one of the command's options: "" if it takes none, NULL if it was not given. */
const char *call_option(const Call *call, const char *name);

/* NULL past the last. */
const char *call_arg(const Call *call, unsigned index);

/* Say why and set the status; the step should then return. The second frees the error. */
G_GNUC_PRINTF(3, 4) void call_fail(Call *call, int status, const char *format, ...);
void call_fail_with(Call *call, GError *error);

/* The exit status that an error leads to. */
int error_status(const GError *error);

#define call_say(call, ...) session_say((call)->session, __VA_ARGS__)
void call_show_text(Call *call, const char *title, const char *text);

/* Takes over the request, which is freed after `done`. `done` sees to `request->error`; if it is
 * NULL, an error fails the call. */
void call_submit(Call *call, Request *request, void (*done)(Call *call, Request *request));

/* A `done` for reads that are useful even if incomplete: it prints the error and sets status 3. */
void call_warn_of_unread(Call *call, Request *request);

/* For call_submit(), with a request whose failure shows otherwise or does not matter. */
static inline void call_ignore_error(Call *call, Request *request)
{
}

/* Goes on with `yes` once the user agrees, or at once with --yes. A no, or a shell without a
 * terminal, gives status 4. */
void call_ask(Call *call, const Question *question, Step *yes);

/* Goes on with `write`; in the console, after asking if a file of that name is there already. */
void call_ask_to_replace(Call *call, const char *path, Step *write);

void call_after(Call *call, unsigned delay_ms, Step *then);

/* Goes on once the fabric is there, for a command that needs one only sometimes. */
void call_await_fabric(Call *call, Step *then);

/* The same, but at once for a live fabric, which is then left unread. */
static inline void call_await_file(Call *call, Step *then)
{
    if (session_is_live(call->session))
        then(call);
    else
        call_await_fabric(call, then);
}

/* Goes on when nothing else is pending any more, unless the call has failed by then. */
void call_when_idle(Call *call, Step *then);

/* For any other wait. Ending the last wait outside a step ends and frees the call. */
void call_begin_wait(Call *call);
void call_end_wait(Call *call);

/* NODE and PORTS, either of which may be NULL; without a node, the console's marked or selected
 * rows. If `out_of_sight` is not NULL, the PortIds of marked rows that are off screen are appended.
 * Gives NULL after failing the call. */
Found *call_find(Call *call, const char *node, const char *ports, GArray *out_of_sight);

/* In the console, moves the selection there. */
void call_jump(Call *call, const Port *port);

/* Has the call wait for what is missing: see subnet_require(). What cannot be read is said, and
 * gives status 3. */
void call_require(Call *call, DataSet data, GArray *ports);
/* The same for data that the command can do without: the status stays as it is. */
void call_require_if_able(Call *call, DataSet data, GArray *ports, bool warns);

/* Fetches what the query's columns need, for the rows that its filter may keep, then goes on. */
void call_fetch_columns(Call *call, Step *then);

/* For a command that has a text of its own: whether --format or --columns asks for rows instead. */
static inline bool call_wants_rows(const Call *call)
{
    return call->format != FORMAT_TEXT || call->query->columns_named;
}

/* Filters and sorts the rows in place by the call's query, and shows them. */
void call_show_rows(Call *call, GPtrArray *rows);

/* Whether part of the fabric is, or was when it was saved, unread. */
bool call_sees_part(const Call *call);

/* False, after failing the call, if part of the fabric would replace a file without --force. */
bool call_may_replace(Call *call, const char *path);

/* If part of the fabric could not be read, says so and sets status 3. */
void call_check_complete(Call *call);

/* The whole `run` of a plain listing: fetches the columns, collects the table's rows and shows
 * them. */
void call_list(Call *call);
