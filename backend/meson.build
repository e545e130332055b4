glib = dependency('glib-2.0', version: '>= 2.56')
backend_dependencies = [
  glib,
  dependency('jansson'),
  dependency('libibmad'),
  dependency('libibnetdisc'),
  dependency('libibumad'),
  dependency('libnl-route-3.0'),
  dependency('threads'),
  cc.find_library('m'),
]

backend_sources = files('worker.c')
subdir('export')
subdir('fabric')
subdir('files')
subdir('ipoib')
subdir('jobs')
subdir('mad')
subdir('netdisc')
subdir('sysfs')

backend = declare_dependency(
  link_with: static_library('backend', backend_sources,
    include_directories: root,
    dependencies: backend_dependencies,
  ),
  include_directories: root,
  dependencies: backend_dependencies,
)
