subdir('float')

isa_library = static_library('isa',
  'basic_block.c', 'bundle.c', 'compressed.c', 'constants.c', 'disassemble.c', 'instruction.c',
  'register_use.c', 'schedule.c',
  include_directories: root, dependencies: [glib, float_dep])
isa_dep = declare_dependency(link_with: isa_library, include_directories: root,
  dependencies: [glib, float_dep])
