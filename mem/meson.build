mem_library = static_library('mem',
  'address_space.c', 'bus_arbiter.c', 'cache.c', 'private_caches.c', 'private_coherence.c',
  'private_threads.c', 'private_warming.c',
  'shared_cache.c', 'shared_l1.c', 'version_store.c',
  include_directories: root, dependencies: glib)
mem_dep = declare_dependency(link_with: mem_library, include_directories: root, dependencies: glib)
