tui_dependencies = [backend, dependency('ncursesw'), cc.find_library('readline')]

tui_sources = run_command('find', meson.current_source_dir(), '-name', '*.c', '!', '-name', 'main.c', check: true).stdout().split()

tui = declare_dependency(
  link_with: static_library('tui', tui_sources, get_variable('keymap_sources', []),
    dependencies: tui_dependencies,
  ),
  dependencies: tui_dependencies,
)

sanitizer_support = []
if get_option('b_sanitize') == 'thread'
  sanitizer_support = declare_dependency(
    sources: files('../tests/support/thread_sanitizer.c'),
    link_args: ['-Wl,--wrap=g_async_queue_push,--wrap=g_async_queue_try_pop,--wrap=g_intern_string'],
  )
endif

ibconsole = executable('ibconsole', 'main.c',
  dependencies: [tui, sanitizer_support],
  install: true,
)
