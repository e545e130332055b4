backend_sources += files(
  'child.c',
  'decode.c',
  'netdisc.c',
)
