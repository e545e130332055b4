tui_dependencies = [backend, dependency('ncursesw'), cc.find_library('readline')]

tui_sources = files(
  'console/bindings.c',
  'console/commands/arranging.c',
  'console/commands/configuring.c',
  'console/commands/general.c',
  'console/commands/moving.c',
  'console/commands/table.c',
  'console/commands/times.c',
  'console/commands/write.c',
  'console/console.c',
  'console/fabric_tabs.c',
  'console/input.c',
  'console/loop.c',
  'console/screen.c',
  'demo.c',
  'panes/bars.c',
  'panes/dialog.c',
  'panes/fabric_bar.c',
  'panes/layout.c',
  'panes/messages.c',
  'panes/prompt.c',
  'panes/prompt_history.c',
  'panes/prompts.c',
  'panes/status_line.c',
  'panes/timeline.c',
  'shell.c',
  'terminal/draw.c',
  'terminal/keys.c',
  'terminal/style.c',
  'terminal/terminal.c',
  'views/cables.c',
  'views/cells.c',
  'views/details.c',
  'views/events.c',
  'views/fields.c',
  'views/grid.c',
  'views/help.c',
  'views/host_fabrics.c',
  'views/hosts.c',
  'views/map.c',
  'views/outline.c',
  'views/page.c',
  'views/ports.c',
  'views/problems.c',
  'views/recorded_changes.c',
  'views/result.c',
  'views/search.c',
  'views/short_names.c',
  'views/traffic.c',
  'views/tree.c',
  'views/tree_captions.c',
  'views/view.c',
  'views/view_query.c',
  'views/view_scroll.c',
)

tui = declare_dependency(
  link_with: static_library('tui', tui_sources,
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
