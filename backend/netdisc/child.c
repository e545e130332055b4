/* The only code that calls libibnetdisc. It runs in the child, and so may print and exit. */
#include "backend/netdisc/child.h"

#include "backend/netdisc/netdisc.h"

#include <infiniband/ibnetdisc.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>
#endif

static void write_port(const ibnd_port_t *port)
{
    NetdiscPort record = {.guid = port->guid, .number = port->portnum};
    if (port->remoteport) {
        record.peer_guid = port->remoteport->node->guid;
        record.peer_number = port->remoteport->portnum;
    }
    memcpy(record.info, port->info, ATTRIBUTE_SIZE);
    memcpy(record.vendor_info, port->ext_info, ATTRIBUTE_SIZE);
    fwrite(&record, sizeof record, 1, stdout);
}

static void write_node(const ibnd_node_t *node)
{
    NetdiscNode record = {0};
    memcpy(record.info, node->info, ATTRIBUTE_SIZE);
    memcpy(record.description, node->nodedesc, DESCRIPTION_SIZE);
    for (int number = 0; number <= node->numports; number++)
        record.ports_that_follow += node->ports[number] != NULL;
    fwrite(&record, sizeof record, 1, stdout);
    for (int number = 0; number <= node->numports; number++)
        if (node->ports[number])
            write_port(node->ports[number]);
}

static ibnd_fabric_t *carry_out(NetdiscOrder *order)
{
    if (order->from_cache)
        return ibnd_load_fabric("/proc/self/fd/" G_STRINGIFY(NETDISC_CACHE_FD), 0);
    ibnd_config_t config = {
        .max_smps = order->window,
        .timeout_ms = order->timeout_ms,
        .flags = order->vendor_port_info ? IBND_CONFIG_MLX_EPI : 0,
        .mkey = order->m_key,
    };
    return ibnd_discover_fabric(order->adapter, order->port, NULL, &config);
}

void netdisc_serve_if_child(int argc, char **argv)
{
    if (argc != 2 || strcmp(argv[1], NETDISC_CHILD_ARGUMENT) != 0)
        return;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
#ifdef __SANITIZE_ADDRESS__
    __lsan_disable(); /* libibnetdisc leaks */
#endif

    NetdiscOrder order;
    ibnd_fabric_t *fabric = fread(&order, sizeof order, 1, stdin) ? carry_out(&order) : NULL;
    if (!fabric || !fabric->from_node)
        exit(EXIT_FAILURE);
    write_node(fabric->from_node);
    for (const ibnd_node_t *node = fabric->nodes; node; node = node->next)
        if (node != fabric->from_node)
            write_node(node);
    exit(fflush(stdout) || ferror(stdout) ? EXIT_FAILURE : EXIT_SUCCESS);
}
