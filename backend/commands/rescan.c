#include "backend/commands/rescan.h"

#include "backend/fabric/names.h"
#include "backend/jobs/dismiss.h"
#include "backend/jobs/survey_requests.h"

static void rescanned(Call *call, Request *request)
{
    if (request->error)
        call_fail_with(call, g_error_copy(request->error));
    else
        call_say(call, SEVERITY_INFO, "the whole fabric has been read again");
}

void run_rescan(Call *call)
{
    call_submit(call, rescan_request_new(), rescanned);
}

/* A gone switch takes with it the gone adapters that were on it. */
static void add_if_gone(GHashTable *nodes, Node *node)
{
    if (node->facts.presence != NODE_GONE || !g_hash_table_add(nodes, node) ||
        !node_is_switch(node))
        return;
    FOR_EACH_PORT(node, port)
        if (port->former_peer && !node_is_switch(port->former_peer->node))
            add_if_gone(nodes, port->former_peer->node);
}

/* A host that has gone shows as the former peer of a switch's port. */
static void add_found(GHashTable *nodes, const Found *found)
{
    FOR_EACH(Node, node, found->nodes)
        add_if_gone(nodes, node);
    for (unsigned i = 0; !found->whole_nodes && i < found->ports->len; i++) {
        const Port *former = ((Port *)found->ports->pdata[i])->former_peer;

        if (former)
            add_if_gone(nodes, former->node);
    }
}

static void dismissed(Call *call, Request *request)
{
    const char *whom = call->data;

    if (!request->error)
        call_say(call, SEVERITY_INFO, "dismissed %s", whom);
    else if (call->subnet->stays_current)
        call_say(call, SEVERITY_WARNING, "dismissed %s in this console only: %s", whom,
                 request->error->message);
    else
        call_fail(call, ERROR_REFUSED, "nothing was dismissed: %s", request->error->message);
}

static void dismiss(Call *call, GHashTable *nodes)
{
    GArray *guids = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    g_autoptr(GList) list = g_hash_table_get_keys(nodes);

    for (const GList *item = list; item; item = item->next)
        g_array_append_val(guids, ((Node *)item->data)->guid);
    call->data = list && !list->next ? g_strdup(node_label(list->data).text)
                                     : g_strdup_printf("%u nodes", guids->len);
    call->free_data = g_free;
    call_submit(call, dismiss_request_new(guids, call->subnet->stays_current), dismissed);
}

void run_dismiss(Call *call)
{
    g_autoptr(GHashTable) nodes = g_hash_table_new(NULL, NULL);
    bool all = call_option(call, "all");

    if (all && call->arg_count)
        return call_fail(call, ERROR_INPUT, "give a NODE or --all, not both");

    g_autoptr(Found) found = all ? NULL : call_find(call, call_arg(call, 0), NULL, NULL);

    if (found)
        add_found(nodes, found);
    FOR_EACH_NODE(call->subnet->fabric, node)
        if (all)
            add_if_gone(nodes, node);
    if (g_hash_table_size(nodes))
        dismiss(call, nodes);
    else if (all)
        call_say(call, SEVERITY_INFO, "no node has gone");
    else if (found)
        call_fail(call, ERROR_INPUT, "only a node that has gone can be dismissed");
}
