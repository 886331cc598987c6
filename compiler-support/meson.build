# Meson's own LLVM dependency does not look for releases newer than itself.
llvm_config = find_program('llvm-config-19')
llvm_folders = run_command(llvm_config, '--bindir', '--includedir', '--libdir',
  check: true).stdout().split()
llvm_tools = llvm_folders[0]
llvm = declare_dependency(compile_args: ['-isystem', llvm_folders[1]],
  dependencies: meson.get_compiler('cpp').find_library('LLVM-19', dirs: llvm_folders[2]))
spmtcc_clang = find_program('clang-19')

subdir('coproc')
subdir('dependence')
subdir('runtime')
subdir('trial')

compiler_needs = [glib, jansson, libm, libyaml, llvm]
compiler_library = static_library('compiler',
  'bridge/analysis.cpp',
  'bridge/graph.cpp',
  'bridge/ir.c',
  'bridge/utilities.cpp',
  'choice/candidate.c',
  'choice/cost.c',
  'choice/gain.c',
  'choice/guess.c',
  'choice/machine.c',
  'choice/nest.c',
  'choice/reason.c',
  'driver/offload.c',
  'driver/options.c',
  'driver/partitioning.c',
  'driver/pipeline.c',
  'driver/regions.c',
  'driver/simulator.c',
  'driver/toolchain.c',
  'loops/arithmetic.c',
  'loops/cells.c',
  'loops/decision.c',
  'loops/influence.c',
  'loops/junction.c',
  'loops/live_ins.c',
  'loops/locals.c',
  'loops/outline.c',
  'loops/rule.c',
  'loops/selection.c',
  'loops/selection_code.c',
  'loops/step.c',
  'loops/study.c',
  'loops/verdict.c',
  'loops/words.c',
  'marker/marker.c',
  'profile/instrument.c',
  'profile/keys.c',
  'profile/profile.c',
  'profile/reader.c',
  'profile/scope_rows.c',
  'spice/chunk.c',
  'spice/forwarding.c',
  'spice/gate.c',
  'spice/legality.c',
  'spice/run.c',
  'spice/runtime.c',
  'spice/silent_stores.c',
  'spice/spice.c',
  'spice/threads.c',
  'spmt/chunks.c',
  'spmt/counters.c',
  'spmt/debts.c',
  'spmt/delay.c',
  'spmt/late.c',
  'spmt/leap.c',
  'spmt/loop_threads.c',
  'spmt/nesting.c',
  'spmt/odds.c',
  'spmt/partials.c',
  'spmt/partition.c',
  'spmt/paths.c',
  'spmt/placeholders.c',
  'spmt/plan.c',
  'spmt/prelude.c',
  'spmt/regions.c',
  'spmt/replay.c',
  'spmt/slice.c',
  'spmt/threads.c',
  'spmt/timeline.c',
  coproc_sources,
  dependence_sources,
  runtime_object,
  trial_sources,
  c_args: '-DSPMT_CLANG="@0@"'.format(spmtcc_clang.full_path()),
  # Under the sanitizers, GCC takes the unions in LLVM's inlined containers for uninitialised.
  cpp_args: meson.get_compiler('cpp').get_supported_arguments('-Wno-maybe-uninitialized'),
  include_directories: root,
  dependencies: compiler_needs)

compiler_support = declare_dependency(link_with: compiler_library, include_directories: root,
  dependencies: compiler_needs)

spmtcc = executable('spmtcc', 'driver/main.c', dependencies: compiler_support, install: true)

# spmtcc looks for the guest's header beside itself in the build folder.
configure_file(input: 'include/spmt_roi.h', output: 'spmt_roi.h', copy: true,
  install_dir: get_option('includedir'))
