# Guest code. It stays unoptimised IR until it is part of a program.
runtime_parts = []
foreach name : ['invocation', 'launch', 'planner', 'workers']
  runtime_parts += custom_target('runtime-' + name,
    input: name + '.c',
    output: name + '.bc',
    depfile: name + '.d',
    command: [spmtcc_clang, '--target=riscv64-linux-gnu', '-march=rv64gc', '-std=gnu17', '-O2',
      '-mtune=sifive-7-series', '-Xclang', '-target-feature', '-Xclang', '+short-forward-branch-opt',
      '-Wall', '-Wextra', '-Werror', '-fno-ident', '-Xclang', '-disable-llvm-passes', '-emit-llvm',
      '-I', meson.project_source_root(), '-MD', '-MF', '@DEPFILE@', '-c', '@INPUT@', '-o', '@OUTPUT@'])
endforeach

runtime_bitcode = custom_target('runtime-bitcode',
  input: runtime_parts,
  output: 'runtime.bc',
  command: [find_program(llvm_tools / 'llvm-link'), '@INPUT@', '-o', '@OUTPUT@'])

runtime_object = custom_target('runtime-object',
  input: ['bitcode.S', runtime_bitcode],
  output: 'bitcode.o',
  command: [meson.get_compiler('c').cmd_array(), '-DBITCODE="@INPUT1@"', '-c', '@INPUT0@',
    '-o', '@OUTPUT@'])
