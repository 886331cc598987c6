dependence_sources = files('describe.c', 'effects.c', 'estimated.c', 'estimates.cpp', 'facts.c',
  'frequencies.c', 'lengths.c', 'measured.c', 'merge.c')
