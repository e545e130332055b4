/* This machine's InfiniBand ports, as sysfs shows them. */
#pragma once

#include "backend/fabric/counters.h"

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define LOCAL_PKEYS 128

typedef struct {
    char adapter[20];     /* for SA and counter MADs, and the name users know */
    char smp_adapter[20]; /* for SMPs: another device on planarized (XDR) adapters; may be empty */
    int number, smp_number;
    uint64_t node_guid, guid, subnet_prefix;
    unsigned state, phys; /* PortState, PhysState */
    uint16_t lid, sm_lid;
    uint8_t sm_sl;
    uint16_t pkeys[LOCAL_PKEYS];
    bool is_virtual; /* a virtual function; only local_ports_list_briefly() tells */
    int64_t read_at; /* monotonic */
} LocalPort;

/* An array of LocalPort, by adapter name and number. Ethernet ports are left out. */
GArray *local_ports_list(void);

/* The same from a few files a port, where libibumad reads over a hundred, each of which may cost a
 * firmware command. It leaves out node GUIDs, LIDs and the P_Keys behind the default one. */
GArray *local_ports_list_briefly(void);

/* False if sysfs does not say, or gives a rate that is yet to be invented. */
bool local_port_read_rate(const LocalPort *port, Width *width, Speed *speed);

/* Adds one of the basic error counters to the reading, if sysfs has it. */
void local_port_read_counter(const LocalPort *port, Counter counter, Reading *reading);

/* Upper bounds for the InfiniBand ports, and for those with a link. Reads two files a port. */
void local_ports_count(unsigned *ports, unsigned *links);

/* The first active port, else the first whose link is up, of those that `adapter` (or NULL) and
 * `number` (or -1) allow. The error says what to do. */
bool local_port_pick(const char *adapter, int number, LocalPort *port, GError **error);

/* A port is known by its GUID: udev renames adapters, and a driver that is loaded again may give
 * the name to another. Both of these are false if it is gone. */
bool local_port_find_again(LocalPort *port);
/* Cheaper. Name, state, LID and SM LID are then fresh; the rest may be seconds old. */
bool local_port_refresh(LocalPort *port);

/* Of the default partition, where it can then talk only to full members. */
bool local_port_is_limited_member(const LocalPort *port);

/* The table index of a P_Key, as a full member or else a limited one; -1 if it is not there. */
int local_port_pkey_index(const LocalPort *port, uint16_t pkey);
