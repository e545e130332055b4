#include "backend/commands/calls.h"
#include "backend/commands/config/options.h"
#include "backend/commands/config/variables.h"

static void on_created(Session *session)
{
    FOR_EACH(const Variable, variable, variables_all())
        variable_init(session, variable);
}

static void on_opened(Session *session)
{
    FOR_EACH_GROUP(group)
        if (group->opened)
            group->opened(session);
}

static void on_discovery_ended(Session *session)
{
    FOR_EACH_GROUP(group)
        if (session->present->discovered && group->discovered)
            group->discovered(session);
    calls_resume(session);
}

static void on_news(Session *session, const Event *event)
{
    FOR_EACH_GROUP(group)
        if (group->event)
            group->event(session, event);
}

static void on_closed(Session *session)
{
    calls_drop(session);
    FOR_EACH_GROUP(group)
        if (session->present->fabric && group->closed)
            group->closed(session);
}

static void on_freeing(Session *session)
{
    FOR_EACH(const Variable, variable, variables_all())
        variable_clear(session, variable);
    options_clear(session);
}

const SessionHooks command_hooks = {
    .created = on_created,
    .opened = on_opened,
    .discovery_ended = on_discovery_ended,
    .news = on_news,
    .closing = calls_interrupt,
    .closed = on_closed,
    .freeing = on_freeing,
};
