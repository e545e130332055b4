# `run` beside this file builds with libFuzzer's instrumentation; any other build gets mutator.c.
with_libfuzzer = '-fsanitize=fuzzer-no-link' in get_option('c_args')

fuzz = static_library('fuzz', 'fuzz.c', with_libfuzzer ? [] : ['mutator.c'],
  c_args: '-DSEEDS="@0@"'.format(meson.current_source_dir() / 'seeds'),
  dependencies: tui,
)

foreach name : ['commands', 'config', 'dumps', 'filters', 'journal', 'mad']
  executable('fuzz_' + name, 'fuzz_' + name + '.c',
    link_with: fuzz,
    link_args: with_libfuzzer ? ['-fsanitize=fuzzer'] : [],
    dependencies: tui,
  )
endforeach
