bench = static_library('bench', 'bench.cpp', dependencies: [cmocka, platform_dep])
foreach name : ['dma', 'interconnect']
  test(name,
    executable('test_' + name, 'test_' + name + '.cpp', link_with: bench,
      dependencies: [cmocka, platform_dep]),
    suite: 'systemc', env: {'SC_COPYRIGHT_MESSAGE': 'DISABLE'})
endforeach
