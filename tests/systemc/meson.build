test('interconnect',
  executable('test_interconnect', 'bench.cpp', 'test_interconnect.cpp',
    dependencies: [cmocka, platform_dep]),
  suite: 'systemc', env: {'SC_COPYRIGHT_MESSAGE': 'DISABLE'})
