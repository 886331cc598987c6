# The workloads are guest programs, so they are installed as source for spmtcc to build.
install_subdir(meson.current_source_dir(),
  install_dir: get_option('datadir') / meson.project_name(), exclude_files: 'meson.build')
