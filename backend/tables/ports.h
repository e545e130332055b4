/* The tables of ports, links and nodes. */
#pragma once

#include "backend/subnet/node_index.h"
#include "backend/tables/table.h"

extern const Table ports_table;  /* rows are Ports */
extern const Table links_table;  /* rows are Ports: each link's key end */
extern const Table nodes_table;  /* rows are Nodes */
extern const Table cables_table; /* rows are Ports */

/* Their columns, for any table whose rows are Ports. */
extern const Column port_columns[], port_counter_columns[], port_disabled_columns[],
    port_physical_columns[], port_summary_columns[];
extern const Column node_physical_columns[];

/* The same as a port's, but each number is that of the link's worse end. */
const Column *link_physical_columns(void);

/* A new array, in the order of the table of ports. */
GPtrArray *collect_ports_if(Subnet *subnet, bool (*wanted)(const Port *));

GPtrArray *collect_links(Subnet *subnet);
/* The `port` of such a table. */
Port *port_of_row(const void *row, Subnet *subnet);

/* The `note` column: could be, was, silent, flapping, why it is disabled. It sets the tone. */
void port_note(Cell *cell, const Port *port, Subnet *subnet);

/* What the note says of a port that was disabled on purpose; NULL for any other. */
const char *port_disabled_note(const Fabric *fabric, const Port *port);

/* For columns of other rows that show a Port or its Node: see Column's `of`. */
Fill fill_port_node, fill_port_node_guid, fill_port_number, fill_port_lid, fill_port_width,
    fill_port_speed, fill_node, fill_node_guid;
Fill fill_link_traffic; /* `which` is a Measure */

/* Unknown for an adapter from a dump that gave only its ports' GUIDs. */
void cell_node_guid(Cell *cell, const Node *node);
