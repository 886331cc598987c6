subdir('trace')

coproc_sources = extraction_compiler_sources + files('checks.c', 'editing.cpp', 'estimate.c',
  'evolution.cpp', 'guards.c', 'launcher.c', 'lowering.c', 'operations.c', 'overlap.cpp', 'schedule.c',
  'paths.c', 'piece.c',
  'placement.c', 'ranges.c', 'reach.c', 'roots.c', 'scalars.c', 'selection.c', 'thread.c', 'windows.c')
