foreach name : ['corners', 'against_host']
  test('float_' + name,
    executable('test_' + name, 'test_' + name + '.c',
      c_args: '-frounding-math', dependencies: [float_dep, glib, cmocka]),
    suite: 'unit')
endforeach
