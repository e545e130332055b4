foreach name : ['counters', 'dump', 'ipoib', 'journal', 'plan', 'tiers', 'words']
  program = executable('test_' + name, 'unit/test_' + name + '.c', dependencies: tui)
  test(name, program, protocol: 'tap', timeout: 120)
endforeach

# The benchmarks run these.
foreach name : ['time_impact', 'time_tables']
  executable(name, 'bench' / name + '.c', dependencies: tui)
endforeach

# Preloaded into other programs too, so without sanitizers.
shared_module('wide_addresses', 'support/wide_addresses.c',
  name_prefix: '',
  dependencies: [dependency('libnl-route-3.0'), cc.find_library('dl')],
  override_options: ['b_sanitize=none'],
)
foreach name : ['own_syslog', 'slow_disk']
  shared_module(name, 'support' / name + '.c',
    name_prefix: '',
    override_options: ['b_sanitize=none'],
  )
endforeach

subdir('fuzz')
subdir('kernel')
