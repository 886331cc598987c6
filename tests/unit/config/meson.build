test('config',
  executable('test_config', 'test_config.c', dependencies: [config_dep, cmocka]),
  suite: 'unit')

key_reference = executable('key_reference', 'reference.c', dependencies: config_dep)
key_page = meson.project_source_root() / 'docs' / 'configuration.md'
test('key_table_is_current', key_reference, args: key_page, suite: 'unit')
run_target('update-key-table', command: [key_reference, '--update', key_page])
