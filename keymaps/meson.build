keymap_names = ['default', 'vi', 'emacs']

keymap_sources = []
foreach name : keymap_names
  keymap_sources += custom_target(name + '.inc',
    input: ['embed.sed', name],
    output: name + '.inc',
    command: [find_program('sed'), '-f', '@INPUT@'],
    capture: true,
  )
endforeach

install_data(keymap_names, install_dir: get_option('datadir') / 'ibconsole' / 'keymaps')
