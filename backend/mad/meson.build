backend_sources += files(
  'attributes.c',
  'device.c',
  'notice.c',
  'pace.c',
  'packet.c',
  'performance.c',
  'port_edit.c',
  'scheduler.c',
)
