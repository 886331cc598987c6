"""spmtsim as a user meets it: options, errors, statistics, faults and listings."""
import json
import shutil

import pytest
from tools import BUILD, CLANG, GUEST, SPMTSIM, assemble, build, clang, outside_host, run, simulate

SOURCE = GUEST / "cli" / "faults.c"


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return clang(tmp_path_factory.mktemp("cli") / "faults", "-g", SOURCE)


def assert_refused(done, *causes):
    assert (done.status, done.stdout) == (125, b"")
    assert len(done.stderr.splitlines()) == 1
    assert all(cause in done.stderr for cause in causes), done.stderr


@pytest.mark.parametrize("options, cause", [
    (["--fast"], "--fast"),
    (["--set", "l2.sise=1MB"], "l2.size"),
    (["--set", "cores=0"], "cores"),
    (["--set", "cores=four"], "four"),
    (["--set", "cores"], "KEY=VALUE"),
    (["--set", "l2.size=1000"], "l2.size"),
    (["--config", "no-such-machine"], "no-such-machine"),
    (["--env", "NAME"], "NAME=VALUE"),
    (["--functional", "--lockstep"], "--lockstep"),
    (["--stats", "/no/such/folder/stats.json"], "/no/such/folder"),
    (["--stats", "/"], "directory"),
    (["--baseline", "no-such-build"], "no-such-build"),
    (["--disassemble", "no_such_function"], "no_such_function"),
])
def test_a_bad_option_is_refused_before_the_run(program, options, cause):
    assert_refused(run(SPMTSIM, *options, program, "printed"), cause)


def test_a_program_is_needed():
    assert_refused(run(SPMTSIM), "no program")


def test_a_bad_binary_is_refused_by_its_cause(program, tmp_path):
    (tmp_path / "short").write_bytes(program.read_bytes()[:20000])
    build([word for word in CLANG if word != "-static"], tmp_path / "shared", SOURCE)
    for path, cause in [(tmp_path / "absent", "No such file"), (tmp_path / "short", "cut short"),
                        (tmp_path / "shared", "dynamic"), (SPMTSIM, "RISC-V"), (SOURCE, "ELF")]:
        assert_refused(run(SPMTSIM, path), path.name, cause)


def test_an_output_that_names_an_input_is_refused(program, tmp_path):
    copy = shutil.copy(program, tmp_path / "copy")
    (tmp_path / "link").symlink_to(copy)
    (tmp_path / "data").write_text("cores: 2\n")
    assert_refused(run(SPMTSIM, "--stats", tmp_path / "link", copy), "input")
    assert_refused(run(SPMTSIM, "--stats", tmp_path / "data", copy, tmp_path / "data"), "input")
    assert_refused(run(SPMTSIM, "--config", tmp_path / "data", "--stats", tmp_path / "data", copy),
                   "input")
    assert copy.read_bytes() == program.read_bytes()


def test_options_end_at_the_program_and_its_status_is_the_guests(program):
    done = run(SPMTSIM, "--quiet", program, "--functional", "--help", "--", "-x")
    assert (done.status, done.stdout, done.stderr) == (3, b"--functional\n--help\n--\n-x\n", "")


def test_statistics_can_go_to_a_stream(program):
    done = run(SPMTSIM, "--quiet", "--stats", "/dev/stdout", program)
    assert json.loads(done.stdout)["outcome"] == "exited"


def test_a_printed_machine_gives_the_same_run(program, tmp_path):
    printed = run(SPMTSIM, "--set", "l2.size=512KB", "--set", "cores=2", "--print-config")
    (tmp_path / "machine.yaml").write_bytes(printed.stdout)
    from_file = simulate(program, flags=["--config", tmp_path / "machine.yaml"]).stats
    assert (from_file["config"]["l2"]["size"], len(from_file["cores"])) == (512 * 1024, 2)
    assert outside_host(from_file) == outside_host(
        simulate(program, settings={"l2.size": "512KB", "cores": 2}).stats)


@pytest.mark.parametrize("flags", [[], ["--functional"], ["--lockstep"]])
def test_instructions_are_counted_exactly(tmp_path, flags):
    # Each trip has four, and one more when its branch does not skip it: every other trip.
    program = assemble(tmp_path / "count", """
        .globl _start
    _start: li t0, 100
    1:  andi t1, t0, 1
        beqz t1, 2f
        addi a0, a0, 1
    2:  addi t0, t0, -1
        bnez t0, 1b
        li a7, 93
        ecall
    """)
    done = simulate(program, flags=flags)
    assert (done.status, done.stats["instructions"]) == (50, 1 + 4 * 100 + 50 + 2)
    for core in done.stats["cores"]:
        assert sum(core["cycle_stack"].values()) == done.stats["cycles"]


@pytest.mark.parametrize("flags", [[], ["--functional"]])
@pytest.mark.parametrize("how, signal, function", [
    ("load", 11, "read_through"), ("store", 11, "main"), ("library", 11, "strlen"),
    ("jump", 11, "main"), ("illegal", 4, "main"), ("abort", 6, "main"), ("inlined", 11, "clear")])
def test_a_fault_names_its_function_and_line(program, flags, how, signal, function):
    done = simulate(program, how, flags=["--quiet", *flags])
    (line,) = [number for number, text in enumerate(SOURCE.read_text().splitlines(), 1)
               if f"/* {how} */" in text]
    assert (done.status, done.stats["outcome"]) == (128 + signal, "faulted")
    assert function in done.stderr and f"faults.c:{line}\n" in done.stderr


def test_endless_recursion_is_a_fault_of_the_guests(program):
    done = simulate(program, "stack")
    assert done.status == 128 + 11 and "descend" in done.stderr


def test_code_that_rewrites_itself_runs_the_new_code(tmp_path):
    program = assemble(tmp_path / "rewrite", """
        .section .rewritten, "awx"
        .option norvc
        .globl _start
    _start: jal answer
        mv s0, a0
        lw t0, other
        sw t0, answer, t1
        fence.i
        jal answer
        add a0, a0, s0
        li a7, 93
        ecall
    answer: li a0, 1
        ret
    other: li a0, 40
    """)
    assert [simulate(program, flags=flags).status for flags in ([], ["--functional"])] == [41, 41]


def test_the_listing_shows_bundles_stops_and_predicates(program):
    listing = run(SPMTSIM, "--disassemble", "main", program).stdout.decode()
    assert "faults.c:" in listing and ";;" in listing and "nop." in listing
    assert "cmp." in listing and "(p1)   br 0x" in listing
    assert any(line.startswith(("  MIB", "  MMB")) for line in listing.splitlines())


def test_the_installed_tools_work_by_themselves(tmp_path):
    assert run("meson", "install", "-C", BUILD, "--no-rebuild", "--destdir", tmp_path).status == 0
    (spmtsim,), (spmtcc,) = (tmp_path.glob(f"**/bin/{name}") for name in ("spmtsim", "spmtcc"))
    (source,) = tmp_path.glob("**/list_minimum.c")
    fast = build([spmtcc], tmp_path / "fast", "--tls=spice", "--train", "1000 200 2", source)
    done = run(spmtsim, fast, 1000, 50, 1)
    assert done.status == 0 and " committed" in done.stderr
