/* Actions on subnet managers. */
#include "contrib/lab/actions/action.h"

#include "contrib/lab/hardware/link.h"
#include "contrib/lab/programs/opensm.h"

#define SETTLING_STEP (5 * MILLISECOND)

typedef struct {
    Action *action;
    Timer timer;
} Sweep;

/* The words that are left are lines for its configuration. */
static void start_at(Action *action, LabPort *port)
{
    g_ptr_array_add(action->words, NULL);
    opensm_start(port, (char **)action->words->pdata, action_finish, action, &action->error);
}

static void start_sm(Action *action)
{
    LabPort *port = action->words->len ? action_end_port(action) : opensm_home();
    if (port)
        start_at(action, port);
}

static void stop_sm(Action *action)
{
    const LabNode *node = action->words->len ? action_node(action) : NULL;
    if (action_ready(action) && !opensm_stop(node))
        action_fail(action, "no subnet manager runs%s", node ? " there" : "");
}

static void restart_sm(Action *action)
{
    opensm_stop(opensm_home()->node);
    start_at(action, opensm_home());
}

static void move_sm(Action *action)
{
    LabPort *port = action_end_port(action);
    if (!port)
        return;
    opensm_stop(NULL);
    opensm_set_home(port);
    start_at(action, port);
}

/* The first sweep to end may have begun before the links came up. */
static void sweep_again(const char *failure, void *data)
{
    Action *action = data;
    if (failure || !opensm_sweep(action_finish, action, &action->error))
        action_finish(failure ?: action->error->message, action);
}

static void sweep_when_settled(void *data)
{
    Sweep *sweep = data;
    Action *action = sweep->action;
    if (link_any_training()) {
        timer_start(&sweep->timer, SETTLING_STEP, sweep_when_settled, sweep);
        return;
    }
    g_free(sweep);
    if (!opensm_sweep(sweep_again, action, &action->error))
        action_finish(action->error->message, action);
}

static void sweep(Action *action)
{
    if (!action_ready(action))
        return;
    Sweep *started = g_new0(Sweep, 1);
    started->action = action;
    timer_start(&started->timer, SETTLING_STEP, sweep_when_settled, started);
}

const ActionKind manager_actions[] = {
    {"restart-sm", "[OPTION...]", "Kill OpenSM and start it again. It loses its subscriptions.",
     restart_sm, true},
    {"stop-sm", "[NODE]", "Kill the subnet manager there, or all.", stop_sm},
    {"start-sm", "[NODE [OPTION...]]",
     "Start one, perhaps a second. Options are opensm.conf lines.", start_sm, true},
    {"move-sm", "NODE [OPTION...]", "Kill all, and start one there.", move_sm, true},
    {"sweep", "", "Wait for links to train, and for OpenSM to bring the whole subnet up.", sweep,
     true},
    {NULL},
};
