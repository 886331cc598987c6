process_fixture = static_library('process_fixture', 'fixture.c', dependencies: [cmocka, process_dep])

foreach name : ['address_space', 'loader', 'memory_calls', 'file_calls', 'signal_calls', 'wild_calls']
  test('process_' + name,
    executable('test_' + name, 'test_' + name + '.c',
      link_with: process_fixture, dependencies: [cmocka, process_dep]),
    suite: 'unit')
endforeach
