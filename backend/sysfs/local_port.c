#include "backend/sysfs/local_port.h"

#include "backend/fabric/error.h"
#include "backend/fabric/names.h"

#include <arpa/inet.h>
#include <infiniband/umad.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define CAPABILITY_NO_SMPS 0x400
#define WHOLE_READ_INTERVAL (15 * G_TIME_SPAN_SECOND)

/* Omni-Path also calls its link layer InfiniBand, but has other MADs. udev renames its devices from
 * hfi1_0 to opap24s0. */
static bool is_named_infiniband(const char *adapter, const char *layer)
{
    return (!strcmp(layer, "InfiniBand") || !strcmp(layer, "IB")) &&
           !g_str_has_prefix(adapter, "hfi1") && !g_str_has_prefix(adapter, "opa");
}

static bool is_infiniband(const umad_port_t *port)
{
    return is_named_infiniband(port->ca_name, port->link_layer);
}

static void copy_state(LocalPort *port, const umad_port_t *source)
{
    port->guid = be64toh(source->port_guid);
    port->subnet_prefix = be64toh(source->gid_prefix);
    port->state = MIN(source->state, STATE_ACTIVE); /* the kernel's 5 is Active, deferred */
    port->phys = source->phys_state;
    port->lid = source->base_lid <= MAX_UNICAST_LID ? source->base_lid : 0;
    port->sm_lid = source->sm_lid <= MAX_UNICAST_LID ? source->sm_lid : 0;
    port->sm_sl = source->sm_sl;
    for (unsigned i = 0; i < LOCAL_PKEYS; i++)
        port->pkeys[i] = i < source->pkeys_size ? source->pkeys[i] : 0;
    port->read_at = g_get_monotonic_time();
}

static void add_adapter(GArray *ports, const char *name)
{
    umad_ca_t adapter;

    if (umad_get_ca(name, &adapter) < 0)
        return;
    for (int number = 0; number <= adapter.numports; number++) {
        const umad_port_t *source = adapter.ports[number];
        LocalPort port = {.number = number, .node_guid = be64toh(adapter.node_guid)};

        if (!source || !is_infiniband(source))
            continue;
        g_strlcpy(port.adapter, name, sizeof port.adapter);
        if (!(be32toh(source->capmask) & CAPABILITY_NO_SMPS)) {
            g_strlcpy(port.smp_adapter, name, sizeof port.smp_adapter);
            port.smp_number = number;
        }
        copy_state(&port, source);
        g_array_append_val(ports, port);
    }
    umad_release_ca(&adapter);
}

static int by_name(const void *a, const void *b)
{
    const LocalPort *first = a, *second = b;
    int order = name_compare(first->adapter, second->adapter);

    return order ? order : first->number - second->number;
}

/* A planarized port shows twice with one GUID: on a device without SMPs, and on a device that has
 * a port for each plane. The best plane becomes the first one's SMP port. */
static void absorb_planes(GArray *ports, unsigned index)
{
    LocalPort port = g_array_index(ports, LocalPort, index);
    unsigned best_state = 0;

    for (unsigned i = ports->len; i-- > 0;) {
        const LocalPort *plane = &g_array_index(ports, LocalPort, i);

        if (!port.guid || plane->guid != port.guid ||
            strcmp(plane->adapter, plane->smp_adapter) != 0)
            continue;
        if (plane->state >= best_state) {
            best_state = plane->state;
            g_strlcpy(port.smp_adapter, plane->adapter, sizeof port.smp_adapter);
            port.smp_number = plane->number;
        }
        g_array_remove_index(ports, i);
        index -= i < index;
    }
    g_array_index(ports, LocalPort, index) = port;
}

static GArray *list_ports(void (*add)(GArray *ports, const char *adapter))
{
    GArray *ports = g_array_new(FALSE, FALSE, sizeof(LocalPort));
    struct umad_device_node *adapters = umad_get_ca_device_list();

    for (const struct umad_device_node *adapter = adapters; adapter; adapter = adapter->next)
        add(ports, adapter->ca_name);
    umad_free_ca_device_list(adapters);
    g_array_sort(ports, by_name);
    for (unsigned i = 0; i < ports->len; i++) {
        unsigned length = ports->len;

        if (!*g_array_index(ports, LocalPort, i).smp_adapter)
            absorb_planes(ports, i);
        if (ports->len != length)
            i = -1U; /* entries have moved: start again */
    }
    return ports;
}

GArray *local_ports_list(void)
{
    return list_ports(add_adapter);
}

static unsigned merit(const LocalPort *port)
{
    unsigned link = port->state == STATE_ACTIVE ? 2 : port->state > STATE_DOWN;

    return 1 + link + (link && *port->smp_adapter ? 2 : 0);
}

static char *list_names(const GArray *ports)
{
    GString *names = g_string_new(NULL);

    FOR_EACH_ELEMENT(const LocalPort, port, ports)
        g_string_append_printf(names, "%s%s/%d", names->len ? ", " : "", port->adapter,
                               port->number);
    return g_string_free(names, FALSE);
}

static bool is_usable(const GArray *ports, const LocalPort *port, GError **error)
{
    g_autofree char *names = list_names(ports);

    if (!ports->len)
        error_set(error, ERROR_FABRIC,
                  "no InfiniBand adapter found: load its driver and ib_umad, and check with "
                  "ibstat that it is not Ethernet or Omni-Path. Without hardware, try --demo "
                  "or --load FILE");
    else if (!port)
        error_set(error, ERROR_FABRIC, "no such InfiniBand port: choose from %s", names);
    /* A disabled port is opened all the same, so that it can be enabled. */
    else if (port->state <= STATE_DOWN && port->number != 0 && port->phys != PHYS_DISABLED)
        error_set(error, ERROR_FABRIC,
                  "port %s/%d is down: check its cable and the switch port, or choose "
                  "another with -C and -P (this machine has %s)",
                  port->adapter, port->number, names);
    else if (!*port->smp_adapter)
        error_set(error, ERROR_FABRIC,
                  "port %s/%d may not send subnet management packets, as is usual in a "
                  "virtual machine: run ibconsole on a physical port",
                  port->adapter, port->number);
    else
        return true;
    return false;
}

/* For a port that was asked for by name, and is there but not among the InfiniBand ports. */
static bool is_of_another_kind(const GArray *ports, const char *name, int number, GError **error)
{
    g_autofree char *names = list_names(ports);
    const umad_port_t *port = NULL;
    umad_ca_t adapter;

    if (umad_get_ca(name, &adapter) < 0)
        return false;
    for (int i = adapter.numports; i >= 0; i--)
        if (adapter.ports[i] && (number <= 0 || number == i) && !is_infiniband(adapter.ports[i]))
            port = adapter.ports[i];
    if (port)
        error_set(error, ERROR_FABRIC, "%s/%d is an %s port, not InfiniBand: %s%s", name,
                  port->portnum, strcmp(port->link_layer, "Ethernet") ? "Omni-Path" : "Ethernet",
                  ports->len ? "choose from " : "this machine has no InfiniBand port", names);
    umad_release_ca(&adapter);
    return port;
}

bool local_port_pick(const char *adapter, int number, LocalPort *port, GError **error)
{
    g_autoptr(GArray) ports = local_ports_list();
    const LocalPort *best = NULL;
    unsigned best_merit = 0;

    FOR_EACH_ELEMENT(const LocalPort, candidate, ports) {
        if (adapter && strcmp(adapter, candidate->adapter) != 0 &&
            strcmp(adapter, candidate->smp_adapter) != 0)
            continue;
        /* As in infiniband-diags, port 0 of an adapter means any. */
        if (number > 0 && number != candidate->number)
            continue;
        if (merit(candidate) > best_merit) {
            best = candidate;
            best_merit = merit(candidate);
        }
    }
    if (!best && adapter && is_of_another_kind(ports, adapter, number, error))
        return false;
    if (!is_usable(ports, best, error) || !best)
        return false;
    *port = *best;
    return true;
}

static char *read_file(const LocalPort *port, const char *name)
{
    g_autofree char *path = g_strdup_printf(SYS_INFINIBAND "/%s/" SYS_CA_PORTS_DIR "/%d/%s",
                                            port->adapter, port->number, name);
    char *text = NULL;

    g_file_get_contents(path, &text, NULL, NULL);
    return text;
}

static bool file_has_number(const LocalPort *port, const char *name, unsigned number)
{
    g_autofree char *text = read_file(port, name);

    return text && strtoul(text, NULL, 0) == number;
}

static unsigned read_number(const LocalPort *port, const char *name)
{
    g_autofree char *text = read_file(port, name);

    return text ? strtoul(text, NULL, 0) : 0;
}

/* 0 if there is none. */
static uint64_t read_guid(const LocalPort *port)
{
    g_autofree char *text = read_file(port, SYS_PORT_GID);
    union umad_gid gid;

    return text && inet_pton(AF_INET6, g_strchomp(text), gid.raw) == 1
               ? be64toh(gid.global.interface_id)
               : 0;
}

static void count_ports(const char *adapter, unsigned *ports, unsigned *links)
{
    LocalPort port = {.number = 1};

    g_strlcpy(port.adapter, adapter, sizeof port.adapter);
    for (char *layer; (layer = read_file(&port, SYS_PORT_LINK_LAYER)); port.number++) {
        if (!g_str_has_prefix(layer, "Ethernet")) {
            ++*ports;
            *links += !file_has_number(&port, SYS_PORT_STATE, STATE_DOWN);
        }
        g_free(layer);
    }
}

void local_ports_count(unsigned *ports, unsigned *links)
{
    struct umad_device_node *adapters = umad_get_ca_device_list();

    *ports = *links = 0;
    for (const struct umad_device_node *adapter = adapters; adapter; adapter = adapter->next)
        count_ports(adapter->ca_name, ports, links);
    umad_free_ca_device_list(adapters);
}

/* As far as the default partition's full key, or the first empty entry. */
static void read_default_pkey(LocalPort *port)
{
    for (unsigned i = 0; i < LOCAL_PKEYS; i++) {
        g_autofree char *name = g_strdup_printf("pkeys/%u", i);

        port->pkeys[i] = read_number(port, name);
        if (port->pkeys[i] == 0xffff || (i && !(port->pkeys[i] & 0x7fff)))
            return;
    }
}

static void add_port_briefly(GArray *ports, LocalPort port)
{
    g_autofree char *layer = read_file(&port, SYS_PORT_LINK_LAYER);

    if (!layer || !is_named_infiniband(port.adapter, g_strchomp(layer)))
        return;
    if (!(read_number(&port, SYS_PORT_CAPMASK) & CAPABILITY_NO_SMPS)) {
        g_strlcpy(port.smp_adapter, port.adapter, sizeof port.smp_adapter);
        port.smp_number = port.number;
    }
    port.guid = read_guid(&port);
    port.state = read_number(&port, SYS_PORT_STATE);
    port.state = MIN(port.state, STATE_ACTIVE);
    if (port.state == STATE_ACTIVE) {
        port.sm_sl = read_number(&port, SYS_PORT_SMSL);
        read_default_pkey(&port);
    } else {
        port.phys = read_number(&port, SYS_PORT_PHY_STATE);
    }
    g_array_append_val(ports, port);
}

static void add_adapter_briefly(GArray *ports, const char *name)
{
    g_autofree char *folder = g_strdup_printf(SYS_INFINIBAND "/%s/" SYS_CA_PORTS_DIR, name);
    g_autofree char *parent = g_strdup_printf(SYS_INFINIBAND "/%s/device/physfn", name);
    g_autoptr(GDir) numbers = g_dir_open(folder, 0, NULL);
    LocalPort port = {.is_virtual = access(parent, F_OK) == 0};

    g_strlcpy(port.adapter, name, sizeof port.adapter);
    for (const char *number; numbers && (number = g_dir_read_name(numbers));) {
        port.number = (int)strtol(number, NULL, 10);
        add_port_briefly(ports, port);
    }
}

GArray *local_ports_list_briefly(void)
{
    return list_ports(add_adapter_briefly);
}

/* "400 Gb/sec (4X NDR)". Older kernels write "(4X)" for SDR. */
bool local_port_read_rate(const LocalPort *port, Width *width, Speed *speed)
{
    g_autofree char *text = read_file(port, SYS_PORT_RATE);
    char lanes[8], name[8] = "SDR";

    if (!text || sscanf(text, "%*[^(](%7[0-9X] %7[A-Z0-9]", lanes, name) < 1)
        return false;
    *width = width_from_name(lanes);
    *speed = speed_from_name(name);
    return *width && *speed;
}

/* The kernel takes them from PortCounters, so they stick at the top of the basic form. Without a
 * performance agent, a read fails or gives "N/A (no PMA)". */
void local_port_read_counter(const LocalPort *port, Counter counter, Reading *reading)
{
    static const char *const files[ERROR_COUNTERS] = {
        [COUNTER_SYMBOL_ERRORS] = "counters/symbol_error",
        [COUNTER_LINK_RECOVERIES] = "counters/link_error_recovery",
        [COUNTER_LINK_DOWNED] = "counters/link_downed",
        [COUNTER_RCV_ERRORS] = "counters/port_rcv_errors",
        [COUNTER_INTEGRITY_ERRORS] = "counters/local_link_integrity_errors",
        [COUNTER_BUFFER_OVERRUNS] = "counters/excessive_buffer_overrun_errors",
    };
    g_autofree char *text = files[counter] ? read_file(port, files[counter]) : NULL;

    if (!text || !g_ascii_string_to_unsigned(g_strchomp(text), 10, 0, INT64_MAX,
                                             &reading->values[counter], NULL))
        return;
    reading->known |= COUNTER_BIT(counter);
    if (reading->values[counter] == (1U << counter_info[counter].bits) - 1)
        reading->saturated |= COUNTER_BIT(counter);
}

bool local_port_find_again(LocalPort *port)
{
    g_autoptr(GArray) ports = local_ports_list();
    const LocalPort *found = NULL;

    FOR_EACH_ELEMENT(const LocalPort, candidate, ports) {
        bool has_name =
            !strcmp(candidate->adapter, port->adapter) && candidate->number == port->number;

        /* Virtual functions may have no GUID, or the same. */
        if (candidate->guid == port->guid && *candidate->smp_adapter &&
            (has_name || (port->guid && !found)))
            found = candidate;
    }
    if (found)
        *port = *found;
    return found;
}

bool local_port_refresh(LocalPort *port)
{
    umad_port_t source;

    /* Each file read may cost a firmware command, and libibumad reads one for each P_Key. */
    if (g_get_monotonic_time() - port->read_at < WHOLE_READ_INTERVAL &&
        read_guid(port) == port->guid && file_has_number(port, SYS_PORT_STATE, port->state) &&
        file_has_number(port, SYS_PORT_LID, port->lid) &&
        file_has_number(port, SYS_PORT_SMLID, port->sm_lid))
        return true;
    if (umad_get_port(port->adapter, port->number, &source) < 0)
        return local_port_find_again(port);

    bool is_ours = be64toh(source.port_guid) == port->guid;
    if (is_ours)
        copy_state(port, &source);
    umad_release_port(&source);
    return is_ours || local_port_find_again(port);
}

int local_port_pkey_index(const LocalPort *port, uint16_t pkey)
{
    int limited = -1;

    for (int i = 0; i < LOCAL_PKEYS; i++) {
        if (port->pkeys[i] == (pkey | 0x8000))
            return i;
        if (limited < 0 && port->pkeys[i] == (pkey & 0x7fff))
            limited = i;
    }
    return limited;
}

bool local_port_is_limited_member(const LocalPort *port)
{
    int index = local_port_pkey_index(port, 0xffff);

    return index >= 0 && port->pkeys[index] != 0xffff;
}
