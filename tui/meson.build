tui_dependencies = [backend, dependency('ncursesw'), cc.find_library('readline')]

tui_sources = run_command('find', meson.current_source_dir(), '-name', '*.c', '!', '-name', 'main.c', check: true).stdout().split()

tui = declare_dependency(
  link_with: static_library('tui', tui_sources, get_variable('keymap_sources', []),
    dependencies: tui_dependencies,
  ),
  dependencies: tui_dependencies,
)

ibconsole = executable('ibconsole', 'main.c',
  dependencies: tui,
  install: true,
)
