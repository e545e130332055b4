# Each unit/test_*.c is one GLib test program, and each bench/*.c a program that a benchmark runs.
here = meson.current_source_dir()
unit_tests = run_command('find', here / 'unit', '-name', 'test_*.c', check: true).stdout().split()
timers = run_command('find', here / 'bench', '-name', '*.c', check: true).stdout().split()

foreach source : unit_tests
  program = executable(fs.stem(source), source, dependencies: tui)
  test(fs.stem(source), program, protocol: 'tap', timeout: 120)
endforeach

foreach source : timers
  executable(fs.stem(source), source, dependencies: tui)
endforeach

# Preloaded into other programs too, so without sanitizers.
shared_module('wide_addresses', 'support/wide_addresses.c',
  name_prefix: '',
  dependencies: [dependency('libnl-route-3.0'), cc.find_library('dl')],
  override_options: ['b_sanitize=none'],
)

subdir('fuzz')
