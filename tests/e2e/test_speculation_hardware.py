"""The speculation instructions, driven by hand: docs/instructions.md says what to expect."""
import os
import random

import pytest
from tools import GUEST, clang, outside_host, simulate

RANDOM_MACHINES = int(os.environ.get("SPMT_RANDOM_MACHINES", 24))


@pytest.fixture(scope="module")
def scenarios(tmp_path_factory):
    return clang(tmp_path_factory.mktemp("hardware") / "scenarios", "-g",
                 GUEST / "hardware" / "scenarios.c", "-lm")


@pytest.fixture(scope="module")
def random_chunks(tmp_path_factory):
    return clang(tmp_path_factory.mktemp("hardware") / "chunks",
                 GUEST / "hardware" / "random_chunks.c")


def simulate_both_ways(program, *arguments, **options):
    done = simulate(program, *arguments, **options)
    clocked = simulate(program, *arguments, flags=["--lockstep"], **options)
    assert outside_host(clocked.stats) == outside_host(done.stats)
    threads = done.stats["tls"]
    assert threads["spawned"] == threads["committed"] + threads["squashed"]
    for core in done.stats["cores"]:
        assert min(core["cycle_stack"].values()) >= 0
        assert sum(core["cycle_stack"].values()) == done.stats["cycles"]
    return done


# What each scenario prints, where a thread's restarts count 1,000 each, and its squashes by cause.
SCENARIOS = {
    "isolation": ("0 1", {}),
    "nearest_predecessor": ("2", {"exit": 1}),
    "conflict": ("1007", {"conflict": 1}),
    "conflict_between_threads": ("1001", {"conflict": 1}),
    "same_value": ("7", {}),
    "l1_hit": ("1007", {"conflict": 1}),
    "partial_store": (str(1000 + 0x0105), {"conflict": 1}),
    "squashed_producer": ("1000", {"resteer": 1, "producer": 1}),
    "discarding": ("-1 0", {"discard": 1}),
    "fault_on_stale_value": ("1007", {"conflict": 1}),
    "wrong_threads": ("0", {"resteer": 3}),
    "system_call_write": (str(1000 + ord("A")), {"system_call": 1}),
    "unmapping": ("1000", {"system_call": 1}),
    "overflow": (f"0 {sum(range(1 << 17))}", {}),
    "predicated_off": ("0", {}),
    "float_flags": ("0 0 1", {"resteer": 1}),
    "rounding_mode": ("1 0x1.5555555555556p-2", {"environment": 1}),
    "rounding_mode_of_core_0": ("1 0x1.5555555555556p-2", {"environment": 1}),
    "early_token": ("0", {}),
    "token_out_of_order": ("1000 1", {"overtaken": 1, "producer": 1}),
    "full_channel": ("1", {}),
}


@pytest.mark.parametrize("name", SCENARIOS)
def test_scenario(scenarios, name):
    printed, squashes = SCENARIOS[name]
    done = simulate_both_ways(scenarios, name, stdin=b"A", settings={"cores": 5})
    assert (done.status, done.stdout.decode()) == (0, printed + "\n"), done.stderr
    assert {cause: n for cause, n in done.stats["tls"]["squashes"].items() if n} == squashes


def test_a_thread_with_more_data_than_l2_holds_waits_for_the_token(scenarios):
    # It writes 1 MB, which takes about 100,000 cycles, while core 0 pauses for about a million.
    def waited(size):
        done = simulate(scenarios, "overflow", settings={"l2.size": size})
        return done.stats["cores"][1]["cycle_stack"]["overflow"]
    assert waited("256KB") > 500_000
    assert waited("2MB") == 0


def test_a_conflict_names_its_store_and_its_load(scenarios):
    (conflict,) = simulate(scenarios, "conflict").stats["conflicts"]
    lines = (GUEST / "hardware" / "scenarios.c").read_text().splitlines()
    assert "shared.words[0] = 7" in lines[conflict["store"]["line"] - 1]
    assert "+ shared.words[0]" in lines[conflict["load"]["line"] - 1]
    assert conflict["squashes"] == 1 and conflict["cycles_lost"] > 0


def test_a_fault_waits_until_its_thread_is_the_oldest(scenarios):
    done = simulate_both_ways(scenarios, "true_fault")
    assert (done.status, done.stdout) == (128 + 11, b"still running\n")
    assert "follow_pointer" in done.stderr


def test_a_deadlock_is_reported(scenarios):
    done = simulate_both_ways(scenarios, "deadlock")
    assert (done.status, done.stats["outcome"]) == (125, "deadlock")


@pytest.mark.parametrize("options", [{"flags": ["--functional"]},
                                     {"settings": {"speculation.enabled": "false"}}])
def test_the_instructions_are_illegal_without_the_hardware(scenarios, options):
    assert simulate(scenarios, "conflict", **options).status == 128 + 4


def random_machine(rng):
    line = rng.choice([16, 32, 64, 128, 256])
    machine = {"cores": rng.choice([2, 3, 4, 8, 16]), "l2.line": line, "l3.line": line}
    for cache in ("l1i", "l1d", "l2", "l3"):
        own_line = machine.setdefault(f"{cache}.line", rng.choice([16, max(16, line // 2), line]))
        ways = machine[f"{cache}.ways"] = rng.choice([1, 2, 4])
        machine[f"{cache}.size"] = own_line * ways * rng.choice([8, 12, 64])
    return machine | {
        "l2.outstanding_loads": rng.choice([1, 2, 16]),
        "l2.store_buffer": rng.choice([1, 2, 16]),
        "l2.latency": rng.choice([1, 5]),
        "l3.latency": rng.choice([1, 12]),
        "memory.latency": rng.choice([1, 3, 40]),
        "bus.stages": rng.choice([1, 3]),
        "bus.latency": rng.choice([1, 2]),
        "core.issue_width": rng.choice([1, 3, 6]),
        "speculation.message_latency": rng.choice([1, 10, 40]),
        "speculation.channel_words": rng.choice([2, 256]),
    }


@pytest.mark.parametrize("seed", range(RANDOM_MACHINES))
def test_random_threads_match_sequential_execution_on_random_machines(random_chunks, seed):
    rng = random.Random(seed)
    done = simulate_both_ways(random_chunks, seed, rng.choice([40, 600, 20000]),
                              rng.choice([5, 30]), settings=random_machine(rng))
    assert done.status == 0, (done.stdout, done.stderr)
    assert done.stats["tls"]["committed"] == 12 * (done.stats["config"]["cores"] - 1)
