# The first python3 on PATH need not be the one that sees Debian's modules; this script knows which.
pytest = find_program('pytest-3', required: false, disabler: true)

listing = run_command('sh', '-c', 'cd "$1" && ls test_*.py', 'sh', meson.current_source_dir(),
  check: true)
foreach file : listing.stdout().split()
  test(file.replace('test_', '').replace('.py', ''), pytest,
    args: ['-q', '-p', 'no:cacheprovider', files(file)],
    env: {'SPMT_BUILD': meson.project_build_root(), 'PYTHONDONTWRITEBYTECODE': '1'},
    suite: 'e2e', timeout: 900)
endforeach
