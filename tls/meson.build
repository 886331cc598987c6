tls_library = static_library('tls',
  'channel.c', 'dependence_predictor.c', 'live_ins.c', 'sequence.c', 'threads.c', 'throttle.c',
  'value_predictor.c',
  dependencies: [isa_dep, mem_dep])
tls_dep = declare_dependency(link_with: tls_library, dependencies: [isa_dep, mem_dep])
