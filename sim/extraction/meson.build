extraction_sources = files('activations.c', 'bases.c', 'hot_paths.c', 'memory_sets.c',
  'references.c', 'sections.c', 'shapes.c', 'trace.c', 'tracer.c')
divsufsort = dependency('libdivsufsort')
