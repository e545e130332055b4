backend_sources += files(
  'interfaces.c',
  'lookup.c',
  'neighbour.c',
)
