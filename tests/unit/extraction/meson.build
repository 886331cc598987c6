foreach name : ['hot_paths', 'memory_sets']
  test('extraction-' + name,
    executable('test_' + name, 'test_' + name + '.c', dependencies: [cmocka, profile_dep]),
    suite: 'unit')
endforeach
