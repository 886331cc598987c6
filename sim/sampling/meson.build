sampling_dep = declare_dependency(
  link_with: static_library('sampling', 'fast_forward.c', 'timed_part.c', dependencies: core_dep),
  dependencies: core_dep)
