# The fast paths are inline, so their users need these too. Contraction would skip a rounding, and
# errno would turn a square root into a call.
float_args = ['-ffp-contract=off', '-fno-math-errno']

float_dep = declare_dependency(
  link_with: static_library('float', 'soft.c',
    c_args: float_args, include_directories: root, dependencies: libm,
    implicit_include_directories: false),  # or <float.h> would be ours
  compile_args: float_args,
  include_directories: root,
  dependencies: libm)
