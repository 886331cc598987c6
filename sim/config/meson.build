config_dep = declare_dependency(
  link_with: static_library('config',
    'config.c', 'document.c', 'key.c', 'load.c', 'preset.c', 'print.c', 'value.c',
    include_directories: root, dependencies: [glib, jansson, libyaml]),
  include_directories: root,
  dependencies: [glib, jansson])
