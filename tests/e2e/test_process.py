"""The Linux process: real programs behave as under qemu, and the host does not show through."""
import json
import os
import pty
import shutil
import signal
import subprocess

import pytest

from tools import (CLANG, GUEST, SPMTSIM, TIME_LIMIT, build, clang, outside_host, qemu, run,
                   simulate)

SOURCES = GUEST / "process"
GCC = ["riscv64-linux-gnu-gcc", "-static"]
COMPILERS = {"clang": CLANG, "gcc": GCC}
INPUT = b"a line of input\n" * 1000 + b"stop\n" + b"never read\n" * 10


@pytest.fixture(scope="module")
def actions(tmp_path_factory):
    return clang(tmp_path_factory.mktemp("actions") / "actions", SOURCES / "actions.c")


@pytest.fixture(scope="module")
def surroundings(tmp_path_factory):
    return clang(tmp_path_factory.mktemp("surroundings") / "program", SOURCES / "surroundings.c")


def folder_at(path):
    path.mkdir(parents=True)
    return path


def files_in(folder):
    return {path.relative_to(folder): path.read_bytes()
            for path in folder.rglob("*") if not path.is_symlink() and path.is_file()}


def assert_runs_as_under_qemu(program, status, stdin=b""):
    theirs, ours = (folder_at(program.parent / name) for name in ("theirs", "ours"))
    expected = qemu(program, cwd=theirs, stdin=stdin)
    actual = simulate(program, cwd=ours, stdin=stdin)
    assert actual.stdout.decode().splitlines() == expected.stdout.decode().splitlines()
    assert actual.status == status
    assert expected.status in (status, 128 - status)  # qemu dies of the guest's signal
    assert files_in(ours) == files_in(theirs)


@pytest.mark.parametrize("compiler", COMPILERS)
@pytest.mark.parametrize("name, status",
                         [("files", 0), ("memory", 0), ("signals", 128 + signal.SIGABRT)])
def test_system_calls_behave_as_under_qemu(tmp_path, compiler, name, status):
    program = build(COMPILERS[compiler], tmp_path / name, "-O2", SOURCES / f"{name}.c", "-lm")
    assert_runs_as_under_qemu(program, status)


def test_cpp_library_behaves_as_under_qemu(tmp_path):
    program = build(["clang++-19", *CLANG[1:]], tmp_path / "library", SOURCES / "library.cpp")
    assert_runs_as_under_qemu(program, 3, stdin=b"to be or not to be")


def observe(program, folder, **streams):
    """Runs with the given standard streams; returns the statistics that must not vary."""
    stats = folder.parent / "stats.json"
    subprocess.run([SPMTSIM, "--quiet", "--stats", stats, program], cwd=folder, check=True,
                   timeout=TIME_LIMIT, **streams)
    return outside_host(json.loads(stats.read_text()))


def test_name_place_environment_and_file_history_change_nothing(surroundings, tmp_path):
    runs = []
    for place, name, order in [("a", "x", "pqr"), ("much/deeper/down", "a-longer-name", "rpq")]:
        folder = folder_at(tmp_path / place / "work")
        for index, file in enumerate(order):
            (folder / file).write_text(file)
            os.utime(folder / file, (index, index))
        program = shutil.copy(surroundings, folder.parent / name)
        runs.append(simulate(program, cwd=folder, stdin=INPUT, env={"TZ": name, name: place}))
    assert b"lines: 1000\n" in runs[0].stdout
    assert runs[0].stdout == runs[1].stdout
    assert outside_host(runs[0].stats) == outside_host(runs[1].stats)


def test_kind_of_standard_streams_changes_nothing(surroundings, tmp_path):
    folder = folder_at(tmp_path / "work")
    source = tmp_path / "input"
    source.write_bytes(INPUT)
    piped = observe(surroundings, folder, input=INPUT, stdout=subprocess.PIPE)

    with source.open("rb") as stdin, (tmp_path / "output").open("wb") as stdout:
        assert observe(surroundings, folder, stdin=stdin, stdout=stdout) == piped

    controller, terminal = pty.openpty()
    with subprocess.Popen(["dd", f"if={source}", "bs=1", "status=none"],
                          stdout=subprocess.PIPE) as trickle:
        assert observe(surroundings, folder, stdin=trickle.stdout, stdout=terminal) == piped
    os.close(controller)
    os.close(terminal)


def test_guest_sees_the_simulated_machine(surroundings, tmp_path):
    lines = simulate(surroundings, settings={"cores": 3}, cwd=tmp_path).stdout.splitlines()
    assert {b"cores: 3", b"on its stack: 1", b"/program"} <= set(lines)


def test_redirected_input_can_be_measured(actions, tmp_path):
    (tmp_path / "input").write_bytes(bytes(12345))
    with (tmp_path / "input").open("rb") as stdin:
        output = subprocess.check_output([SPMTSIM, "--quiet", actions, "measure_input"],
                                         stdin=stdin, timeout=TIME_LIMIT)
    assert output.split()[-1] == b"12345"


@pytest.mark.parametrize("version", [4, 5])
@pytest.mark.parametrize("compiler", COMPILERS)
def test_fault_names_function_and_line(tmp_path, compiler, version):
    source = SOURCES / "actions.c"
    line = next(number for number, text in enumerate(source.read_text().splitlines(), 1)
                if "the wild store" in text)
    program = build(COMPILERS[compiler], tmp_path / "actions", "-O2", f"-gdwarf-{version}",
                    "-ffunction-sections", "-Wl,--gc-sections", source)
    done = simulate(program, "store_wildly")
    assert done.status == 128 + signal.SIGSEGV
    assert "store_wildly" in done.stderr
    assert f"actions.c:{line}" in done.stderr
    assert str(SOURCES) not in done.stderr


def test_stack_ends_at_its_limit_unless_that_is_raised(actions):
    # The recursion needs 20 MB.
    assert simulate(actions, "recurse").status == 128 + signal.SIGSEGV
    assert b"= 5001" in simulate(actions, "recurse", settings={"process.stack": "32MB"}).stdout
    assert b"= 5001" in simulate(actions, "raise_stack_limit").stdout


def test_malloc_fails_at_the_memory_limit(actions):
    # The program and its first heap take a little of the 64 MB.
    done = simulate(actions, "exhaust_memory", settings={"process.memory": "64MB"})
    assert int(done.stdout) in (62, 63)


def test_wait_that_cannot_end_is_a_deadlock(actions):
    assert simulate(actions, "lock_twice").stats["outcome"] == "deadlock"


def test_sockets_and_other_processes_fail_gently(actions):
    done = simulate(actions, "reach_out")
    errors = [line.split()[-1] for line in done.stdout.decode().splitlines()]
    assert (done.status, errors) == (0, ["EAFNOSUPPORT", "ENOSYS", "ENOSYS", "ENOSYS"])


def test_guest_closing_and_moving_leaves_the_simulator_alone(actions, tmp_path):
    done = run(SPMTSIM, "--stats", "stats.json", actions, "leave_home", cwd=tmp_path)
    assert done.status == 0
    assert "cycles" in done.stderr
    assert (tmp_path / "elsewhere").is_dir()
    assert (tmp_path / "stats.json").stat().st_mode & 0o600 == 0o600


def test_closed_output_kills_the_guest_and_not_the_simulator(actions, tmp_path):
    stats = tmp_path / "stats.json"
    with subprocess.Popen([SPMTSIM, "--quiet", "--stats", stats, actions, "print_for_ever"],
                          stdout=subprocess.PIPE) as simulator:
        simulator.stdout.close()
        assert simulator.wait(TIME_LIMIT) == 128 + signal.SIGPIPE
    assert json.loads(stats.read_text())["outcome"] == "faulted"


def test_unrunnable_builds_are_refused_in_one_line(tmp_path):
    source = SOURCES / "actions.c"
    dynamic = [word for word in CLANG if word != "-static"]
    for cause, compiler in [("dynamically linked", dynamic),
                            ("shared library", [*dynamic, "-shared", "-fPIC"]),
                            ("relocatable object", [*dynamic, "-c"])]:
        done = run(SPMTSIM, build(compiler, tmp_path / "program", source))
        assert (done.status, len(done.stderr.splitlines())) == (125, 1)
        assert cause in done.stderr


def test_static_position_independent_program_runs(tmp_path):
    source = tmp_path / "exit.S"
    source.write_text(".globl _start\n_start: lw a0, status\nli a7, 93\necall\n"
                      ".data\nstatus: .word 42\n")
    assert simulate(clang(tmp_path / "exit", "-nostdlib", "-static-pie", source)).status == 42


def test_alarm_interrupts_a_loop_without_system_calls(actions):
    assert simulate(actions, "spin_until_alarm").stdout.split()[-1] == b"14"
