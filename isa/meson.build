subdir('float')
