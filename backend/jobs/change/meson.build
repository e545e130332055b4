backend_sources += files(
  'apply.c',
  'bookkeeping.c',
  'ledger.c',
  'other_changes.c',
  'port_write.c',
  'prepare.c',
  'requests.c',
  'reread.c',
  'settle.c',
  'timed.c',
  'warden.c',
)
