tls_library = static_library('tls', 'channel.c', 'threads.c', dependencies: [isa_dep, mem_dep])
tls_dep = declare_dependency(link_with: tls_library, dependencies: [isa_dep, mem_dep])
