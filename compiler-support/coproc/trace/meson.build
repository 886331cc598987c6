extraction_compiler_sources = files('allocators.c', 'describe.c', 'extraction.c', 'history.c',
  'probes.c', 'rows.c', 'sites.c', 'verdict.c')
