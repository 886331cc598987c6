platform_needs = [core_dep, systemc]
platform_dep = declare_dependency(
  link_with: static_library('platform',
    'bus_module.cpp', 'coprocessor_module.cpp', 'dma_module.cpp',
    'core_driver.cpp', 'core_module.cpp', 'interconnect.cpp', 'l3_module.cpp',
    'memory_client.cpp', 'memory_module.cpp', 'platform.cpp', 'shared_l1_module.cpp',
    'transaction.cpp',
    dependencies: platform_needs),
  dependencies: platform_needs)
