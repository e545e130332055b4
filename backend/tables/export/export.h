/* A fabric in the formats of other tools. Only present nodes count, and SHARP nodes are no hosts.
 * A write error is left in the stream. */
#pragma once

#include "backend/fabric/hosts.h"
#include "backend/tables/filter.h"

#include <stdio.h>

typedef struct {
    bool is_lean;
    Filter *filter; /* on ports, and only for a single subnet; may be NULL */
} MetricsChoice;

/* Prometheus' text format, from what has been read. */
void export_prometheus(FILE *out, Subnet *const *subnets, unsigned count,
                       const MetricsChoice *choice);
/* The records that its columns need, beyond those that are read for problems. */
DataSet metrics_records(void);

/* A Graphviz graph, with a fat tree's levels as ranks. */
void export_dot(FILE *out, const Fabric *fabric);

/* Slurm's topology.conf, for its tree plugin. */
void export_slurm(FILE *out, const Fabric *fabric);

/* A new string: what that calls the adapter's host. NULL for any other node, or without a name. */
char *slurm_host_name(const Hosts *hosts, const Node *node);

/* A new text that names the adapters which that leaves out; NULL if there are none. */
char *export_slurm_warning(const Fabric *fabric);

/* Fails unless a switch has a host with a name, since Slurm takes no empty topology. */
bool export_slurm_check(const Fabric *fabric, GError **error);
