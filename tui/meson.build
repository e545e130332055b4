tui_dependencies = [backend, dependency('ncursesw'), cc.find_library('readline')]

tui_sources = run_command('find', meson.current_source_dir(), '-name', '*.c', '!', '-name', 'main.c', check: true).stdout().split()

tui = declare_dependency(
  link_with: static_library('tui', tui_sources, get_variable('keymap_sources', []),
    dependencies: tui_dependencies,
  ),
  dependencies: tui_dependencies,
)

# Until every part has landed, what is missing must not keep the rest from linking.
unfinished_link_args = ['-no-pie', '-Wl,--unresolved-symbols=ignore-all']

ibconsole = executable('ibconsole', 'main.c',
  dependencies: tui,
  link_args: unfinished_link_args,
  install: true,
)
