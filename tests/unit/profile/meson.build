foreach name, needs : {'analyzer': profile_dep, 'shadow': profile_dep, 'gain': compiler_support,
                       'flows': profile_dep, 'search': compiler_support}
  test('profile-' + name,
    executable('test_' + name, 'test_' + name + '.c', dependencies: [cmocka, needs]),
    suite: 'unit')
endforeach
