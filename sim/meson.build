subdir('config')
subdir('process')
subdir('code')
subdir('coproc')
subdir('spmt')
subdir('core')
subdir('platform')
subdir('extraction')
subdir('profile')
subdir('sampling')

spmtsim = executable('spmtsim',
  'check/checker.c', 'check/regions.c', 'check/threads.c', 'check/twins.c',
  'check/written_bytes.c',
  'cli/baseline.c', 'cli/main.c', 'cli/options.c', 'cli/output_file.c', 'cli/simulation.c',
  'stats/comparison.c', 'stats/coprocessor_threads.c', 'stats/coprocessor_table.c',
  'stats/ending_report.c', 'stats/spawns.c', 'stats/statistics.c',
  'stats/summary.c',
  dependencies: [platform_dep, profile_dep, sampling_dep], install: true)
