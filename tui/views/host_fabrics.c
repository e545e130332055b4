/* The part of the details that follows a host across fabrics, by its name. */
#include "backend/fabric/port.h"
#include "backend/subnet/health.h"
#include "tui/console/fabric_tabs.h"
#include "tui/views/page.h"
#include "tui/views/types.h"

/* One of them may lack the domain. */
static bool is_same_host(const char *name, const char *other)
{
    while (*name && g_ascii_tolower(*name) == g_ascii_tolower(*other)) {
        name++;
        other++;
    }
    return (!*name && (!*other || *other == '.')) || (!*other && *name == '.');
}

static const Host *find_host(const Problems *problems, const char *name)
{
    FOR_EACH(const Host, host, problems->hosts->all)
        if (host_name(host) && is_same_host(name, host_name(host)))
            return host;
    return NULL;
}

static void add_link(View *details, const char *fabric, const Port *port, const Problems *problems)
{
    const Port *far = port_cabled_peer(port);
    const Problem *problem = problems_at_port(problems, port);
    g_autofree char *line = g_strdup_printf(
        "%s: %s %s %s, %s", fabric, port_label(port).text, port->peer ? "to" : "was on",
        far ? port_label(far).text : "an unknown port",
        problem      ? problem->text
        : port->peer ? port_state_name(port->facts.state) ?: "state unknown"
                     : "no link now");

    page_add_text(details, problem ? style_of_severity(problem->severity) : STYLE_PLAIN, line);
}

static void add_fabric(View *details, Session *session, const char *name)
{
    Subnet *subnet = session->present;
    bool is_read = subnet->discovered && subnet->fabric->status.connected;
    const Problems *problems = is_read ? health_problems(subnet) : NULL;
    const Host *host = problems ? find_host(problems, name) : NULL;
    g_autoptr(GPtrArray) ports = host ? host_ports(host) : g_ptr_array_new();
    g_autofree char *none =
        g_strdup_printf("%s: %s", fabric_tab_name(session), problems ? "none seen" : "not read");

    FOR_EACH(const Port, port, ports)
        add_link(details, fabric_tab_name(session), port, problems);
    if (!ports->len)
        page_add_text(details, STYLE_DIM, none);
}

void explain_host_on_all_fabrics(View *details, const Port *port)
{
    Session *shown = details->screen->session;
    const Problems *problems = health_problems(details->subnet);
    const Port *end = node_is_switch(port->node) ? port_cabled_peer(port) : port;
    const Host *host = problems && end ? hosts_find(problems->hosts, end->node) : NULL;

    if (!shown->first->next || details->subnet != shown->present || !host || !host_name(host))
        return;

    g_autofree char *heading = g_strdup_printf("Links of %s on all fabrics", host_name(host));
    page_add_heading(details, heading);
    for (Session *session = shown->first; session; session = session->next)
        add_fabric(details, session, host_name(host));
}
