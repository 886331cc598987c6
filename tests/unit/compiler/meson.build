foreach name : ['decision', 'live_ins', 'options']
  test('compiler-' + name,
    executable('test_' + name, 'test_' + name + '.c', dependencies: [cmocka, compiler_support]),
    suite: 'unit')
endforeach
