install_subdir('.',
  install_dir: get_option('datadir') / 'doc' / 'ibconsole',
  strip_directory: true,
  exclude_files: ['meson.build', 'ibconsole.1.scd', 'ibconsole.5.scd', 'ibconsole-lab.1.scd'],
)

# The program itself fills in the reference, from its tables of commands and columns.
scdoc = find_program('scdoc', required: false)
if not scdoc.found() or not meson.can_run_host_binaries()
  warning('No man pages: they need scdoc, and a build that can run here')
  subdir_done()
endif

foreach page : ['ibconsole.1', 'ibconsole.5', 'ibconsole-lab.1']
  source = custom_target(page + '.full',
    input: page + '.scd',
    output: page + '.full',
    command: [ibconsole, 'reference', '@INPUT@'],
    capture: true,
  )
  custom_target(page,
    input: source,
    output: page,
    command: [find_program('sh'), '-c', '"$0" < "$1"', scdoc, '@INPUT@'],
    capture: true,
    install: true,
    install_dir: get_option('mandir') / 'man' + page.split('.')[1],
  )
endforeach
