code_dep = declare_dependency(
  link_with: static_library('code', 'block_timing.c', 'code_cache.c', 'guest_code.c', 'listing.c',
    dependencies: [isa_dep, mem_dep, process_dep]),
  dependencies: [isa_dep, mem_dep, process_dep])
