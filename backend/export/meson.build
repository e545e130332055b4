backend_sources += files(
  'dot.c',
  'hostlist.c',
  'prometheus.c',
  'slurm.c',
)
