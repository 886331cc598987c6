subdir('config')
subdir('process')
subdir('code')
subdir('core')
subdir('platform')

spmtsim = executable('spmtsim',
  'cli/main.c', 'cli/options.c', 'cli/output_file.c',
  'stats/ending_report.c', 'stats/statistics.c', 'stats/summary.c',
  dependencies: platform_dep, install: true)
