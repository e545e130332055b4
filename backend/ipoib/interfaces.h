/* This machine's InfiniBand ports, and the IPoIB interfaces on them. */
#pragma once

#include <glib.h>
#include <net/if.h>
#include <stdbool.h>
#include <stdint.h>

struct nl_addr;
struct nl_cache;

/* IPoIB's hardware address: flags and a queue pair number, then the port's GID. */
typedef struct {
    bool known;
    uint8_t bytes[20];
} HardwareAddress;

typedef struct {
    char text[60];
} AddressText;

/* Unknown for NULL, and for any length but 20. */
HardwareAddress hardware_address_from(struct nl_addr *address);

/* 0 if unknown. */
uint64_t hardware_address_guid(const HardwareAddress *address);
AddressText hardware_address_text(const HardwareAddress *address);
AddressText hardware_address_gid(const HardwareAddress *address);

/* A port without an interface has an empty `name`, and an interface on no known port an empty
 * `adapter`. */
typedef struct {
    char adapter[20];
    unsigned port;
    uint64_t node_guid, port_guid;
    unsigned state, lid; /* PortState; 0 if none is assigned */

    char name[IF_NAMESIZE];
    char parent[IF_NAMESIZE]; /* of a child interface */
    int index;
    bool up;
    uint16_t pkey; /* 0 if unknown */
    HardwareAddress hardware;
    GString *ipv4, *ipv6; /* "10.0.0.1/24 10.0.1.1/24"; NULL for none */
} Interface;

/* An array of Interface, which frees them, by adapter and port. Errors are ERROR_FABRIC. */
GPtrArray *interfaces_list(GError **error);

/* The same, from an array of LocalPort and libnl's caches of links and addresses. */
GPtrArray *interfaces_join(const GArray *ports, struct nl_cache *links, struct nl_cache *addresses);
