# Each unit/test_*.c is one GLib test program; the other files there are helpers that they share.
unit = meson.current_source_dir() / 'unit'
unit_tests = run_command('find', unit, '-name', 'test_*.c', check: true).stdout().split()
unit_helpers = run_command('find', unit, '-name', '*.c', '!', '-name', 'test_*', check: true).stdout().split()

unit_support = static_library('unit_support', unit_helpers, dependencies: tui)

foreach source : unit_tests
  program = executable(fs.stem(source), source,
    link_with: unit_support,
    dependencies: tui,
  )
  test(fs.stem(source), program, protocol: 'tap', timeout: 120)
endforeach

# Programs that benchmarks run.
foreach source : run_command('find', meson.current_source_dir() / 'bench', '-name', '*.c', check: true).stdout().split()
  executable(fs.stem(source), source, link_with: unit_support, dependencies: tui)
endforeach
