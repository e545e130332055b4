backend_sources += files(
  'apply.c',
  'bookkeeping.c',
  'ledger.c',
  'port_write.c',
  'prepare.c',
  'requests.c',
  'reread.c',
  'settle.c',
  'test_notice.c',
  'test_trap.c',
  'timed.c',
  'warden.c',
)
