#include "backend/tables/addresses.h"

#include "backend/fabric/port.h"
#include "backend/tables/ports.h"

enum { INTERFACE, PARENT, RUNNING, PKEY, IPV4, IPV6, ADDRESS, PORT_GUID, HARDWARE, GID };

/* The kernel allows control characters in an interface's name. */
static void cell_name(Cell *cell, const char *name)
{
    g_autofree char *safe = text_from_untrusted(name, strlen(name));
    if (*safe)
        cell_printf(cell, "%s", safe);
}

static void cell_hardware(Cell *cell, const HardwareAddress *hardware, int which)
{
    if (hardware->known)
        cell_printf(cell, "%s",
                    (which == GID ? hardware_address_gid : hardware_address_text)(hardware).text);
}

static const void *with_adapter(const void *row, Subnet *subnet)
{
    return *((const Interface *)row)->adapter ? row : NULL;
}

static void fill_adapter(Cell *cell, const void *row, Subnet *subnet, int which)
{
    cell_name(cell, ((const Interface *)row)->adapter);
}

static void fill_interface(Cell *cell, const void *row, Subnet *subnet, int which)
{
    const Interface *interface = row;
    if (!*interface->name)
        return;
    switch (which) {
    case INTERFACE:
        return cell_name(cell, interface->name);
    case PARENT:
        return cell_name(cell, interface->parent);
    case RUNNING:
        return cell_number(cell, interface->up);
    case PKEY:
        if (interface->pkey)
            cell_printf(cell, "0x%04x", interface->pkey);
        return;
    case IPV4:
        return cell_text(cell, interface->ipv4 ? interface->ipv4->str : NULL);
    case IPV6:
        return cell_text(cell, interface->ipv6 ? interface->ipv6->str : NULL);
    default:
        return cell_hardware(cell, &interface->hardware, which);
    }
}

static const Column ips_columns[] = {
    {"adapter", "ADAPTER", "The adapter, as -C names it", COLUMN_NAME, fill_adapter},
    {"port", "PORT", "Its port, as -P names it", COLUMN_NUMBER, MEMBER(Interface, port),
     .of = with_adapter},
    {"node_guid", "CA GUID", "The adapter's GUID", COLUMN_GUID, MEMBER(Interface, node_guid),
     .of = with_adapter},
    {"port_guid", "PORT GUID", "The port's GUID", COLUMN_GUID, MEMBER(Interface, port_guid),
     .of = with_adapter},
    {"state", "STATE", "The port's state", COLUMN_CHOICE, MEMBER(Interface, state), port_state_name,
     .of = with_adapter},
    {"lid", "LID", "The port's LID", COLUMN_NUMBER, MEMBER(Interface, lid), .zero_is_unknown = true,
     .of = with_adapter},
    {"interface", "INTERFACE", "The IPoIB interface", COLUMN_NAME, fill_interface, INTERFACE},
    {"parent", "PARENT", "The parent of a child interface", COLUMN_TEXT, fill_interface, PARENT},
    {"running", "RUNNING", "Whether the interface is up, with a carrier", COLUMN_FLAG,
     fill_interface, RUNNING},
    {"pkey", "PKEY", "The interface's partition", COLUMN_TEXT, fill_interface, PKEY},
    {"ipv4", "IPV4", "Its IPv4 addresses, with spaces between", COLUMN_TEXT, fill_interface, IPV4,
     .searched = true},
    {"ipv6", "IPV6", "Its IPv6 addresses, likewise", COLUMN_TEXT, fill_interface, IPV6,
     .searched = true},
    {"hardware_address", "HARDWARE ADDRESS", "Its 20-byte link address", COLUMN_TEXT,
     fill_interface, HARDWARE},
    {"gid", "GID", "The GID in that address", COLUMN_TEXT, fill_interface, GID},
    {0},
};

const Table ips_table = {
    .name = "ips",
    .help = "An IPoIB interface of this machine, or an InfiniBand port that has none",
    .columns = {ips_columns},
    .text_columns = "adapter,port,node_guid,port_guid,state,interface,running,ipv4,ipv6",
};

static void fill_neighbour(Cell *cell, const void *row, Subnet *subnet, int which)
{
    const Neighbour *neighbour = &((const Resolution *)row)->neighbour;
    switch (which) {
    case ADDRESS:
        return cell_text(cell, neighbour->address);
    case INTERFACE:
        return cell_name(cell, neighbour->interface);
    case PORT_GUID:
        return cell_number(cell, hardware_address_guid(&neighbour->hardware));
    default:
        return cell_hardware(cell, &neighbour->hardware, which);
    }
}

static Port *resolved_port(const void *row, Subnet *subnet)
{
    return ((const Resolution *)row)->port;
}

static const void *near_end(const void *row, Subnet *subnet)
{
    return resolved_port(row, subnet);
}

static const void *far_end(const void *row, Subnet *subnet)
{
    const Port *port = resolved_port(row, subnet);

    return port ? port->peer : NULL;
}

static const Column resolve_columns[] = {
    {"address", "ADDRESS", "The IP address", COLUMN_TEXT, fill_neighbour, ADDRESS},
    {"interface", "INTERFACE", "Where it answered", COLUMN_TEXT, fill_neighbour, INTERFACE},
    {"hardware_address", "HARDWARE ADDRESS", "Its 20-byte link address", COLUMN_TEXT,
     fill_neighbour, HARDWARE},
    {"gid", "GID", "The GID in that address", COLUMN_TEXT, fill_neighbour, GID},
    {"port_guid", "PORT GUID", "The GUID in that GID", COLUMN_GUID, fill_neighbour, PORT_GUID},
    {"node", "NODE", "The node with that port", COLUMN_NAME, fill_port_node, .of = near_end},
    {"node_guid", "NODE GUID", "Its GUID", COLUMN_GUID, fill_port_node_guid, .of = near_end},
    {"port", "PORT", "The port's number", COLUMN_NUMBER, fill_port_number, .of = near_end},
    {"lid", "LID", "The port's LID", COLUMN_NUMBER, fill_port_lid, .of = near_end},
    {"peer", "PEER", "The switch that it is cabled to", COLUMN_NAME, fill_port_node, .of = far_end},
    {"peer_guid", "PEER GUID", "That switch's GUID", COLUMN_GUID, fill_port_node_guid,
     .of = far_end},
    {"peer_port", "PEER PORT", "The port on that switch", COLUMN_NUMBER, fill_port_number,
     .of = far_end},
    {0},
};

const Table resolve_table = {
    .name = "resolve",
    .help = "An IP address and the InfiniBand port behind it",
    .columns = {resolve_columns},
    .text_columns = "address,node,port,lid,peer,peer_port,gid,hardware_address",
    .port = resolved_port,
};
