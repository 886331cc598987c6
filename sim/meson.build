subdir('config')
subdir('process')
