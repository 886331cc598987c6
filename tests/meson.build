cmocka = dependency('cmocka')

subdir('unit')
subdir('systemc')
subdir('e2e')
