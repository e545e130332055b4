/* Has a call wait for the data that it names. */
#include "backend/commands/command.h"
#include "backend/subnet/require.h"

static void on_fetched(Request *request, void *call)
{
    call_warn_of_unread(call, request);
    call_end_wait(call);
}

void call_require(Call *call, DataSet data, GArray *ports)
{
    if (subnet_require(call->subnet, data, ports, on_fetched, call))
        call_begin_wait(call);
}

static void end_wait(Request *request, void *call)
{
    call_end_wait(call);
}

static void warn_and_end_wait(Request *request, void *data)
{
    Call *call = data;

    if (request->error)
        call_say(call, SEVERITY_WARNING, "%s", request->error->message);
    call_end_wait(call);
}

void call_require_if_able(Call *call, DataSet data, GArray *ports, bool warns)
{
    if (subnet_require(call->subnet, data, ports, warns ? warn_and_end_wait : end_wait, call))
        call_begin_wait(call);
}

static void require_for_call(void *call, DataSet data, GArray *ports)
{
    call_require(call, data, ports);
}

void call_fetch_columns(Call *call, Step *then)
{
    if (subnet_data_turned_off(call->subnet, query_data(call->query)))
        call_say(call, SEVERITY_WARNING,
                 "the physical layer is not read, since physical-layer is off");
    query_require(call->query, call->subnet, require_for_call, call);
    call_when_idle(call, then);
}
