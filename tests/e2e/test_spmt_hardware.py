"""The SpMT hardware, on markers placed by hand: docs/spmt.md says what to expect."""
import os
import random

import pytest
from marked_programs import RandomProgram, marked_program
from tools import assemble, outside_host, qemu, simulate

RANDOM_MACHINES = int(os.environ.get("SPMT_RANDOM_MACHINES", 24))
PRESETS = ["itanium2-cmp", "spmt-ooo"]
UNTHROTTLED = {"spmt.throttle_entries": 0}
TRIPS = 200


def run_checked(program, preset="itanium2-cmp", settings=None):
    """Holds a run to qemu's output, and to the sums that its statistics must make."""
    done = simulate(program, flags=["--config", preset, "--check"], settings=settings)
    expected = qemu(program)
    assert (done.status, done.stdout) == (expected.status, expected.stdout), done.stderr
    stats = done.stats
    assert stats["tls"]["spawned"] == stats["tls"]["committed"] + stats["tls"]["squashed"]
    assert stats["instructions"] == simulate(program, flags=["--functional"]).stats["instructions"]
    for core in stats["cores"]:
        assert min(core["cycle_stack"].values()) >= 0
        assert sum(core["cycle_stack"].values()) == stats["cycles"]
    return stats


@pytest.fixture
def build(tmp_path):
    return lambda main, rest="": assemble(tmp_path / "program", marked_program(main, rest))


def loop(body, trips=TRIPS):
    return f"""li s0, {trips}
        top: join 1; addi s0, s0, -1; beqz s0, last; spawn 1, top
        last: {body}; bnez s0, top"""


def squashes(stats):
    return {cause: count for cause, count in stats["tls"]["squashes"].items() if count}


def spent(stats, use):
    return sum(core["cycle_stack"][use] for core in stats["cores"])


def speedup(program, stats, preset="itanium2-cmp"):
    alone = simulate(program, flags=["--config", preset], settings={"cores": 1}).stats
    return alone["cycles"] / stats["cycles"]


@pytest.mark.parametrize("preset", PRESETS)
def test_independent_trips_keep_every_core_busy(build, preset):
    program = build(loop("work 500"))
    stats = run_checked(program, preset)
    assert stats["tls"]["committed"] == TRIPS - 1 and not squashes(stats)
    assert 0.9 < speedup(program, stats, preset) / len(stats["cores"]) < 1


def test_a_register_that_changes_squashes_once_and_is_then_forwarded(build):
    program = build(loop("work 450; mul s1, s1, s0; addi s1, s1, 3; work 50"))
    stats = run_checked(program)
    assert squashes(stats)["register"] == 1
    assert spent(stats, "receive") > 0 and speedup(program, stats) > 3


def test_a_register_that_changes_but_is_not_read_squashes_nothing(build):
    assert not squashes(run_checked(build(loop("mv s1, s0; work 500"))))


# Each is read at the start of a trip, and changes at its end.
PREDICTABLE = {
    "stride": "mv s2, s1; work 500; addi s1, s2, 24",
    "context": "mv s2, s1; work 500; slli s1, s2, 1; addi s1, s1, 1; li t0, 11; remu s1, s1, t0",
    "memory": "ld s2, 0(gp); work 500; addi s2, s2, 24; sd s2, 0(gp)",
}


@pytest.mark.parametrize("body", PREDICTABLE.values(), ids=PREDICTABLE.keys())
def test_the_value_predictor_lets_trips_overlap(build, body):
    program = build(loop(body, 1000))
    assert speedup(program, run_checked(program, settings=UNTHROTTLED)) > 3
    assert speedup(program, run_checked(program, settings={"spmt.value_entries": 0})) < 1.05


@pytest.mark.parametrize("body, cause", [
    ("mv s2, s1; work 500; addi t0, s0, -50; seqz t0, t0; add s1, s2, t0; addi s1, s1, 8",
     "register"),
    ("ld s2, 0(gp); work 500; addi t0, s0, -50; seqz t0, t0; add s2, s2, t0; addi s2, s2, 8;"
     "sd s2, 0(gp)", "value")])
def test_a_wrong_prediction_squashes(build, body, cause):
    steady = run_checked(build(loop(body.replace("-50", "1"))), settings=UNTHROTTLED)
    jumping = run_checked(build(loop(body)), settings=UNTHROTTLED)
    assert squashes(jumping)[cause] > squashes(steady).get(cause, 0)


UNPREDICTABLE_CELL = "ld t0, 0(gp); mul t0, t0, s0; addi t0, t0, 7; work 300; sd t0, 0(gp)"


def test_a_load_that_has_squashed_waits_for_its_store_and_no_longer(build):
    program = build(loop(f"{UNPREDICTABLE_CELL}; work 300"))
    stats = run_checked(program, settings=UNTHROTTLED)
    assert squashes(stats)["conflict"] < 10 and spent(stats, "dependence") > 0
    assert 1.7 < speedup(program, stats) < 2  # half of each trip follows the store
    forgetful = run_checked(program, settings={**UNTHROTTLED, "spmt.dependence_entries": 0})
    assert squashes(forgetful)["conflict"] > TRIPS / 2


def test_one_conflict_does_not_hold_up_the_threads_that_follow(build):
    program = build(loop("ld s2, 0(gp); work 2000; addi t0, s0, -195; bnez t0, 1f;"
                         "sd s0, 0(gp); 1:"))
    stats = run_checked(program, settings=UNTHROTTLED)
    assert squashes(stats)["conflict"] < 5 and speedup(program, stats) > 3.3


def test_a_load_whose_store_is_repeated_waits_to_be_oldest(build):
    program = build(loop(f"li s1, 4; 1: {UNPREDICTABLE_CELL}; addi s1, s1, -1; bnez s1, 1b"))
    assert squashes(run_checked(program, settings=UNTHROTTLED))["conflict"] < 10


def test_a_prelude_predicts_registers_and_memory(build):
    step = "addi s0, s0, -1; ld t0, 0(gp); mul t0, t0, s0; addi t0, t0, 7; sd t0, 0(gp)"
    program = build(f"""li s0, {TRIPS}
        top: join 1; spawn 1, prelude; ld s1, 0(gp); work 500; {step}; bnez s0, top; cancel 1""",
                    f"prelude: {step}; j top")
    stats = run_checked(program)
    assert set(squashes(stats)) == {"cancel"} and speedup(program, stats) > 3.5


def test_saving_and_restoring_a_pending_register_does_not_wait(build):
    program = build(loop("call callee; mul s1, s1, s0; addi s1, s1, 3"), """
        callee: addi sp, sp, -16; sd s1, 0(sp); li s1, 0; work 500
        ld s1, 0(sp); addi sp, sp, 16; ret""")
    assert speedup(program, run_checked(program)) > 3
    assert speedup(program, run_checked(program, settings={"spmt.deferred_saves": 0})) < 1.05


def test_a_cancel_spares_the_thread_that_does_not_depend_on_the_branch(build):
    stats = run_checked(build("""spawn 1, after; spawn 2, not_taken; work 2000; cancel 2
        work 2000; j after
        not_taken: join 2; sd gp, 0(gp); ld t0, 0(zero)
        after: join 1; work 1000"""))
    assert stats["tls"]["committed"] == 1 and squashes(stats) == {"cancel": 1}


def test_a_thread_that_awaits_a_frame_which_has_gone_is_cancelled(build):
    stats = run_checked(build("addi sp, sp, -16; spawn 1, lost; work 900; addi sp, sp, 16; join 2",
                              "lost: join 1; j ."))
    assert squashes(stats) == {"cancel": 1}


def test_a_parent_that_arrives_first_runs_on(build):
    assert squashes(run_checked(build("spawn 1, next; next: join 1"))) == {"unstarted": 1}


def test_system_calls_keep_their_order(build):
    stats = run_checked(build(loop("sd s0, 0(gp); li a0, 1; mv a1, gp; li a2, 1; li a7, 64; ecall;"
                                   "work 200")), settings=UNTHROTTLED)
    assert stats["tls"]["committed"] > 0.9 * TRIPS and spent(stats, "commit") > 0


@pytest.mark.parametrize("preset", PRESETS)
def test_taking_and_releasing_a_lock_does_not_serialise_threads(build, preset):
    program = build(loop("1: lr.w t0, (gp); bnez t0, 1b; li t0, 1; sc.w t0, t0, (gp); bnez t0, 1b;"
                         "work 5; amoswap.w zero, zero, (gp); work 500", 1000))
    assert speedup(program, run_checked(program, preset), preset) > 3


def test_a_fault_is_raised_when_its_thread_is_oldest(build):
    program = build(loop("work 200; addi t0, s0, -100; bnez t0, 1f; work 1; ld t0, 0(t0); 1:"))
    done = simulate(program)
    assert done.status == 128 + 11 and done.stats["tls"]["committed"] == TRIPS - 101


def recursion(height, leaf):
    """A call's continuation is a thread: a complete binary tree, with `leaf` trips at each leaf."""
    return f"li a0, {height}; call walk", f"""
        walk: bnez a0, 1f; work {leaf}; ret
        1: addi sp, sp, -16; sd ra, 0(sp); sd s0, 8(sp); addi s0, a0, -1
        spawn 1, right; mv a0, s0; call walk
        right: join 1; mv a0, s0; call walk
        ld ra, 0(sp); ld s0, 8(sp); addi sp, sp, 16; ret"""


def test_recursion_needs_spawning_out_of_order(build):
    program = build(*recursion(8, 500))
    unlimited = run_checked(program)
    assert speedup(program, unlimited) > 3.3
    in_order = run_checked(program, settings={"spmt.spawn_depth": 0, "cores": 16})
    assert in_order["tls"]["committed"] == 8  # the right child at each level of the right edge
    assert speedup(program, in_order) < 2  # as the first thread keeps half of the tree
    one_deep = run_checked(program, settings={"spmt.spawn_depth": 1, "cores": 64})
    assert one_deep["tls"]["committed"] == 8 * 9 / 2  # and the same for each left child of those


def test_a_preempted_thread_keeps_its_work(build):
    program = build("""spawn 1, far; work 2000; spawn 2, near; work 1000
        near: join 2; work 1000
        far: join 1; work 3000""")
    stats = run_checked(program, settings={"cores": 2})
    assert not squashes(stats) and stats["executed"] - stats["instructions"] == 2  # two joins
    # A trip takes 2 cycles. `far` has 1,000 left after the 3,000 that the others take.
    assert 8000 < stats["cycles"] < 9500


def test_finished_threads_free_their_core_up_to_a_bound(build):
    program = build(loop("work 200; andi t0, s0, 15; bnez t0, 1f; work 1500; 1:"))
    cycles = [run_checked(program, settings={"spmt.finished_threads": bound})["cycles"]
              for bound in (0, 1, 8)]
    assert cycles[0] > cycles[1] > 1.2 * cycles[2]


def test_the_throttle_stops_spawns_that_are_too_near(build):
    program = build(*recursion(12, 1))
    throttled = run_checked(program)
    eager = run_checked(program, settings=UNTHROTTLED)
    assert throttled["tls"]["spawned"] < eager["tls"]["spawned"] / 4
    assert throttled["cycles"] < eager["cycles"] / 1.5


def test_the_oldest_thread_takes_a_way_from_younger_ones(build):
    touch = "; ".join(f"li t0, {way} << 15; add t0, t0, gp; ld t0, 0(t0)" for way in range(1, 9))
    stats = run_checked(build(f"""spawn 1, far; work 3000; spawn 2, near; work 100
        near: join 2; ld t0, 0(gp); spawn 3, last; work 100
        last: join 3; ld t0, 0(gp); work 100
        far: join 1; {touch}; work 9000"""), settings={"cores": 2})
    assert squashes(stats) == {"capacity": 1}


def test_a_long_block_gets_its_lines_through_a_cache_that_a_younger_thread_fills(build):
    program = build("""spawn 1, far; work 3000; spawn 2, long; work 9000
        near: join 2; work 10
        far: join 1; ld t0, 0(gp); ld t0, 16(gp); ld t0, 32(gp); work 20000""",
                    "long: .rept 100; addi t0, t0, 1; .endr; j near")
    sizes = {f"{cache}.{key}": value for cache in ("l1i", "l1d", "l2")
             for key, value in (("size", 128 if cache == "l2" else 64), ("ways", 1), ("line", 16))}
    stats = run_checked(program, settings={"cores": 2, "l3.line": 16, **sizes})
    assert squashes(stats) == {"capacity": 1}


@pytest.mark.parametrize("key, value", [
    ("spmt.threads", 3), ("spmt.assign_latency", 40), ("spmt.preempt_latency", 40),
    ("spmt.throttle_distance", 5000), ("spmt.ample_distance", 0)])
def test_each_key_changes_a_recursions_time(build, key, value):
    program = build(*recursion(9, 40))
    assert run_checked(program, settings={key: value})["cycles"] != run_checked(program)["cycles"]


def random_machine(choose, preset):
    settings = {
        "cores": choose([2, 3, 4, 8]), "spmt.threads": choose([2, 5, 64, 64]),
        "spmt.spawn_depth": choose([0, 2, 64, 64]), "spmt.finished_threads": choose([0, 1, 8]),
        "spmt.throttle_entries": choose([0, 0, 4, 1024]), "spmt.throttle_distance": 8,
        "spmt.value_entries": choose([0, 3, 4096]), "spmt.dependence_entries": choose([0, 2, 1024]),
        "spmt.watched_loads": choose([1, 8]), "spmt.deferred_saves": choose([0, 3, 32]),
        "spmt.assign_latency": choose([0, 6]), "speculation.message_latency": choose([1, 10, 40])}
    cache = "l2" if preset == "itanium2-cmp" else "l1d"
    return {**settings, f"{cache}.size": choose([1024, 8192, 262144]),
            f"{cache}.ways": choose([1, 2, 8])}


@pytest.mark.parametrize("seed", range(RANDOM_MACHINES))
def test_no_placing_of_markers_changes_a_result(tmp_path, seed):
    program = assemble(tmp_path / "program", RandomProgram(seed).text())
    preset = PRESETS[seed % len(PRESETS)]
    settings = random_machine(random.Random(seed).choice, preset)
    stats = run_checked(program, preset, settings)
    assert stats["tls"]["spawned"] > 0
    clocked = simulate(program, flags=["--config", preset, "--lockstep"], settings=settings)
    assert outside_host(clocked.stats) == outside_host(stats)
