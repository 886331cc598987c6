# The host predicts best when each handler keeps its own jump to the next.
interpreter_args = meson.get_compiler('c').get_supported_arguments('-fno-crossjumping', '-fno-gcse')

core_needs = [code_dep, config_dep, tls_dep]
core_dep = declare_dependency(
  link_with: static_library('core',
    'atomics.c', 'branch_predictor.c', 'chip.c', 'control_registers.c', 'core.c', 'front_end.c',
    'interpret_functional.c', 'interpret_local.c', 'interpret_parallel.c', 'interpret_timed.c',
    'interpret_watched.c', 'interpret_warming.c', 'machine_model.c',
    'memory_access.c', 'region_clocks.c', 'scoreboard.c', 'special.c', 'speculation.c', 'traps.c',
    'interpret_out_of_order.c', 'out_of_order.c', 'out_of_order_memory.c', 'store_table.c',
    'window.c', 'storage.c', 'turns.c', coproc_sources, spmt_sources,
    c_args: interpreter_args, dependencies: core_needs),
  dependencies: core_needs)
