subdir('compiler')
subdir('config')
subdir('float')
subdir('process')
