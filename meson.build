project('spmtsim', 'c', 'cpp',
  version: '0.1.0',
  meson_version: '>= 1.0',
  default_options: ['buildtype=release', 'c_std=gnu17', 'cpp_std=c++17', 'warning_level=2'])

add_project_arguments('-D_GNU_SOURCE', '-DSPMT_VERSION="@0@"'.format(meson.project_version()),
  language: ['c', 'cpp'])

# A miss crosses mem/ and sim/, and is much faster inlined. Clang would need its own archiver.
if meson.get_compiler('c').get_id() == 'gcc' and get_option('optimization') in ['2', '3']
  add_project_arguments('-flto=auto', language: ['c', 'cpp'])
  add_project_link_arguments('-flto=auto', language: ['c', 'cpp'])
endif

# Every include names its folder, so the layering shows in the source.
root = include_directories('.')

glib = dependency('glib-2.0', include_type: 'system')
jansson = dependency('jansson')
libdw = dependency('libdw')
libelf = dependency('libelf')
libm = meson.get_compiler('c').find_library('m')
libyaml = dependency('yaml-0.1')
systemc = dependency('systemc', include_type: 'system')

subdir('isa')
subdir('mem')
subdir('tls')
subdir('sim')
subdir('compiler-support')
subdir('workloads')
subdir('tests')
