"""The memory system and the messages between cores, against counts derived from docs/machine.md."""
import pytest
from microbenchmark import cycles_per_trip, exit_status_of_loop, repeat

KB = 1024
LINE = 128

# From a load's issue until its value can be an address.
L1 = 1 + 1
L2 = 5 + 1
L3 = 5 + 3 + 12 + 3 + 1  # L2 look-up, bus, L3 look-up, bus
MEMORY = L3 + 141


def ring(size):
    """Links one word of each line into a ring, and goes round once to write them all back."""
    return f"""
        mv a0, s10
        li a1, {size // LINE - 1}
    1:  addi a2, a0, {LINE}
        sd a2, 0(a0)
        mv a0, a2
        addi a1, a1, -1
        bnez a1, 1b
        sd s10, 0(a0)
    1:  ld a0, 0(s10)
    2:  ld a0, 0(a0)
        bne a0, s10, 2b
    """


def chase(folder, size, **settings):
    lines = size // LINE
    return cycles_per_trip(folder, repeat(8, "ld a0, 0(a0)"), ring(size), trips=lines // 8,
                           **settings) / 8


@pytest.mark.parametrize("size, cycles", [
    (8 * KB, L1), (128 * KB, L2), (1024 * KB, L3), (8192 * KB, MEMORY)])
def test_pointer_chase(tmp_path, size, cycles):
    assert chase(tmp_path, size) == cycles


@pytest.mark.parametrize("size, setting, cycles", [
    (8 * KB, {"l1d__latency": 3}, L1 + 2),
    (8 * KB, {"latency__load_to_address": 0}, L1 - 1),
    (8 * KB, {"l1d__size": "2KB"}, L2),
    (128 * KB, {"l2__latency": 9}, L2 + 4),
    (128 * KB, {"l2__size": "32KB"}, L3),
    (1024 * KB, {"l3__latency": 20}, L3 + 8),
    (1024 * KB, {"bus__stages": 5}, L3 + 2 * 2),
    # Each crossing takes 6. A line holds the bus for 16, and the next request is ready after 12.
    (1024 * KB, {"bus__latency": 2}, L3 + 2 * 3 + (16 - 12)),
    (8192 * KB, {"memory__latency": 200}, MEMORY + 59),
])
def test_pointer_chase_follows_the_configuration(tmp_path, size, setting, cycles):
    assert chase(tmp_path, size, **setting) == cycles


@pytest.mark.parametrize("reads, latency", [(1, 5), (2, 7), (3, 9), (4, 9)])
def test_l2_takes_5_7_or_9_cycles_as_its_bank_is_busy(tmp_path, reads, latency):
    # Floating-point loads go to L2, for one cycle more. The last one's value makes the address.
    body = repeat(reads, "fld fa0, 0(a1)") + "\n fmv.x.d a0, fa0\n add a1, s10, a0"
    assert cycles_per_trip(tmp_path, body, "mv a1, s10") == latency + 1 + 5 + 1


def test_l1_does_not_allocate_on_a_write(tmp_path):
    # The load would hit L1 if the store had brought the line; it finds the store buffer instead.
    body = "sd s9, 0(a1)\n ld a0, 0(a1)\n addi a1, a1, 128\n add a1, a1, a0"
    assert cycles_per_trip(tmp_path, body, "mv a1, s10", memory__latency=1, bus__width=128) == 5 + 1


@pytest.mark.parametrize("cached", [0, LINE])
def test_a_load_across_two_lines_waits_for_the_slower(tmp_path, cached):
    # One line is in L3 alone: a one-line L2 set has given it up for a third line.
    body = f"""
        ld a0, {cached}(s10)
        fence
        li a3, {4096 + cached}
        add a3, a3, s10
        ld a0, 0(a3)
        fence
        rdcycle a1
        ld a0, {LINE - 4}(s10)
        send a0, a0  # to no core: it only waits for the value
        rdcycle a2
        sub a0, a2, a1
        addi s10, s10, {4 * LINE}
        li a7, 94
        li a1, 1
        beq s11, a1, exit
    """
    waited = exit_status_of_loop(tmp_path, body, "", "exit: ecall", l2__size="4KB", l2__ways=1)
    assert MEMORY - 1 <= waited <= MEMORY + 1


def stream(folder, access, **settings):
    """Cycles for each line of fresh memory, with nothing waiting for the values."""
    body = f"{access} a0, 0(a1)\n addi a1, a1, {LINE}"
    return cycles_per_trip(folder, body, "mv a1, s10", trips=512, **settings)


@pytest.mark.parametrize("access, key", [("ld", "l2__outstanding_loads"),
                                         ("sd", "l2__store_buffer")])
@pytest.mark.parametrize("entries", [1, 4, 16])
def test_misses_overlap_up_to_their_limit(tmp_path, access, key, entries):
    # Each entry is taken for a whole trip to memory. A bus as wide as a line keeps out of the way.
    assert stream(tmp_path, access, bus__width=128, **{key: entries}) == \
        pytest.approx((MEMORY - 1) / entries, rel=0.01)


@pytest.mark.parametrize("width", [8, 16, 32])
def test_the_bus_limits_a_stream_to_its_width(tmp_path, width):
    # One slot asks for a line, and the rest carry it.
    assert stream(tmp_path, "ld", l2__outstanding_loads=128, bus__width=width) == \
        pytest.approx(1 + LINE / width, rel=0.01)


START_CORE_1 = "li s2, 2\n li s3, 1\n lla t0, worker\n resteer s2, t0"
MESSAGE = 1 + 10  # a bus slot, and the latency


@pytest.mark.parametrize("latency", [10, 40])
def test_a_message_takes_a_slot_and_its_latency(tmp_path, latency):
    # There and back; on each side the send follows the receive by a cycle. The loop's branch needs
    # a group of its own between them.
    body = "send s2, a0\n receive a0, s3"
    worker = "worker: li s3, 1\n1: receive a0, zero\n send s3, a0\n j 1b"
    assert cycles_per_trip(tmp_path, body, START_CORE_1, worker,
                           speculation__message_latency=latency) == 2 * (1 + latency + 1) + 1


def test_a_resteer_costs_a_message_and_a_misprediction(tmp_path):
    # The target sets up its mask, and answers in the next cycle. The loop's branch follows the
    # receive in its group, and the next trip starts a cycle later.
    body = "resteer s2, t0\n receive a0, s3\n add t0, t0, a0"
    worker = "worker: li s3, 1\n send s3, zero\n receive a0, zero"
    assert cycles_per_trip(tmp_path, body, "li s2, 2\n li s3, 1\n lla t0, worker", worker) == \
        MESSAGE + 6 + 1 + MESSAGE + 2


def commit_trip(folder, lines):
    """Core 1 writes `lines` that core 0 also holds, and commits when core 0 has waited a while."""
    body = repeat(lines, "ld a{r}, 128 * {i}(s10)") + """
        fence
        send s2, zero
        li a0, 500
    1:  addi a0, a0, -1
        bnez a0, 1b
        rdcycle a1
        spec_pass s2
        receive a0, s3
        rdcycle a2
        sub a0, a2, a1
        li a7, 94
        beq s11, s3, exit
    """
    worker = f"""
    exit: ecall
    worker: li s3, 1
        lla s10, memory
    1:  receive a0, zero
        spec_enter s3
        {repeat(lines, "sd s3, 128 * {i}(s10)")}
        spec_commit
        send s3, zero
        j 1b
    """
    return exit_status_of_loop(folder, body, START_CORE_1, worker)


@pytest.mark.parametrize("lines", [1, 8])
def test_a_commit_costs_the_token_and_a_slot_for_each_shared_line(tmp_path, lines):
    # The token goes one way and the answer the other, behind the claims.
    assert commit_trip(tmp_path, lines) - commit_trip(tmp_path, 0) == lines


def test_a_line_from_another_cache_costs_two_l2_look_ups_and_two_bus_crossings(tmp_path):
    # Core 1 writes the line, and core 0 then times a load of it.
    body = """
        send s2, zero
        receive a0, s3
        rdcycle a1
        ld a0, 0(s10)
        send a0, a0  # to no core: it only waits for the value
        rdcycle a2
        sub a0, a2, a1
        li a7, 94
        beq s11, s3, exit
    """
    worker = """
    exit: ecall
    worker: li s3, 1
        lla s10, memory
    1:  receive a0, zero
        sd zero, 0(s10)
        fence
        send s3, zero
        j 1b
    """
    # The receive and the first rdcycle take both load ports, so the load issues a cycle later.
    assert exit_status_of_loop(tmp_path, body, START_CORE_1, worker) == 1 + 5 + 3 + 5 + 3
