profile_needs = [core_dep, divsufsort, jansson]
profile_dep = declare_dependency(
  link_with: static_library('profile',
    'accesses.c', 'analyzer.c', 'edges.c', 'flows.c', 'probes.c', 'profiler.c', 'scope_writer.c',
    'scopes.c', 'segments.c', 'shadow.c', 'signatures.c', 'writer.c', extraction_sources,
    dependencies: profile_needs),
  dependencies: profile_needs)
