subdir('compiler')
subdir('config')
subdir('extraction')
subdir('float')
subdir('process')
subdir('profile')

foreach source : ['core/test_region_clocks.c', 'isa/test_decode.c', 'isa/test_schedule.c',
                  'mem/test_cache.c', 'mem/test_shared_l1.c',
                  'tls/test_predictors.c', 'tls/test_sequence.c',
                  'tls/test_threads.c']
  name = source.replace('/test_', '_').replace('.c', '')
  test(name, executable('test_' + name, source, dependencies: [cmocka, core_dep]), suite: 'unit')
endforeach
