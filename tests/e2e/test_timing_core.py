"""Each latency, port limit and penalty of the core, with counts derived from docs/machine.md."""
import pytest
from microbenchmark import cycles_per_trip, exit_status_of_loop, repeat

CHAIN = 4

# A chain of dependent operations takes their latency each; the loop's own fit beside them.
LATENCIES = {
    "alu": ("add a0, a0, a1", 1),
    "constant shift": ("slli a0, a0, 7", 1),
    "sign extension": ("sext.w a0, a0", 1),
    "variable shift": ("sll a0, a0, a1", 3),
    "float add": ("fadd.d fa0, fa0, fa1", 4),
    "float multiply": ("fmul.s fa0, fa0, fa1", 4),
    "fused": ("fmadd.d fa0, fa1, fa1, fa0", 4),
    "convert": ("fcvt.s.d fa0, fa0", 4),
    "move both ways": ("fmv.x.d a0, fa0\n fmv.d.x fa0, a0", 5 + 5),
    "compare, then move back": ("feq.d a0, fa0, fa1\n fmv.d.x fa0, a0", 2 + 5),
    "convert to integer and back": ("fcvt.l.d a0, fa0\n fcvt.d.l fa0, a0", (4 + 5) + (5 + 4)),
    "multiply": ("mul a0, a0, s9", 14),
    "divide 32": ("divw a0, a0, s9", 35),
    "divide 64": ("div a0, a0, s9", 42),
    "remainder 32": ("remuw a0, a0, s9", 35 + 4),
    "remainder 64": ("rem a0, a0, s9", 42 + 4),
    "divide single": ("fdiv.s fa0, fa0, fa1", 24),
    "divide double": ("fdiv.d fa0, fa0, fa1", 28),
    "square root single": ("fsqrt.s fa0, fa0", 28),
    "square root double": ("fsqrt.d fa0, fa0", 40),
    "load as a value": ("ld a0, 0(a1)\n add a1, s10, a0", 1 + 1),
    "float load": ("fld fa0, 0(a1)\n fmv.x.d a0, fa0\n add a1, s10, a0", 6 + 5 + 1),
}


@pytest.mark.parametrize("name", LATENCIES)
def test_dependent_operations_take_their_latency(tmp_path, name):
    link, latency = LATENCIES[name]
    assert cycles_per_trip(tmp_path, repeat(CHAIN, link), "mv a1, s10") == CHAIN * latency


# Independent operations issue as fast as their ports allow; the loop's own take spare slots.
PORTS = {
    "integer loads": ("ld a{r}, 8 * {i}(s10)", 2),
    "float loads": ("fld fa{r}, 16 * {i}(s10)", 4),
    "stores": ("sd zero, 8 * {i}(s10)", 2),
    "constant shifts": ("slli a{r}, s9, 7", 1),
    "sign extensions": ("sext.w a{r}, s9", 2),
    "variable shifts": ("sll a{r}, s9, s9", 2),
    "floating point": ("fadd.d fa{r}, fs0, fs0", 2),
    "moves between files": ("fmv.d.x fa{r}, s9", 1),
    "long immediates, one to a bundle": ("lui a{r}, 0x12345", 2),
}


@pytest.mark.parametrize("name", PORTS)
def test_independent_operations_are_limited_by_ports(tmp_path, name):
    operation, per_cycle = PORTS[name]
    # Twice as many take that much longer, whatever the loop's own operations cost.
    few, many = (cycles_per_trip(tmp_path, repeat(count, operation)) for count in (24, 48))
    assert many - few == 24 / per_cycle


@pytest.mark.parametrize("width", [1, 2, 3, 6])
def test_issue_is_as_wide_as_configured(tmp_path, width):
    # 57 adds and the loop's three operations are 60.
    body = repeat(57, "add a{r}, s9, s9")
    assert cycles_per_trip(tmp_path, body, core__issue_width=width) == 60 / width


def test_two_loads_and_two_stores_issue_together(tmp_path):
    body = repeat(16, "ld a{r}, 0(s10)\n sd zero, 64(s10)")
    assert cycles_per_trip(tmp_path, body) == 16 / 2


def test_templates_split_a_group_that_the_ports_would_allow(tmp_path):
    # A jump with two F and two I operations is five, but no template has all of F, I and B. With
    # one I less they fit MFI MFB. The loop's own block takes two cycles.
    floats = "fadd.d fa0, fs0, fs0\n fadd.d fa1, fs0, fs0\n"
    assert cycles_per_trip(tmp_path, floats + "sext.w a0, s9\n j 1f\n1:", latency__float=1) == 1 + 2
    assert cycles_per_trip(tmp_path, floats + "sext.w a0, s9\n sext.w a1, s9\n j 1f\n1:",
                           latency__float=1) == 2 + 2


@pytest.mark.parametrize("ports", [1, 2, 3])
def test_branches_issue_together_up_to_the_branch_ports(tmp_path, ports):
    # Each group of branches has its compares beside it. The loop's own block takes two cycles.
    body = repeat(12, "bnez s9, never")
    assert cycles_per_trip(tmp_path, body, core__branch_ports=ports) == 12 / ports + 2


def test_issue_splits_after_an_atomic(tmp_path):
    # The two load ports could take two a cycle.
    few, many = (cycles_per_trip(tmp_path, repeat(count, "amoadd.d zero, zero, (s10)"))
                 for count in (8, 16))
    assert many - few == 8


def test_reusing_a_register_orders_nothing(tmp_path):
    # Four chains of two 4-cycle adds, all through ft0, overlap: two start in cycle 0 and two in
    # cycle 1, so the last issues in cycle 5.
    body = repeat(4, "fadd.d ft0, fs0, fs0\n fadd.d fa{r}, ft0, ft0")
    assert cycles_per_trip(tmp_path, body) == 6


def test_an_unready_operand_stalls_its_whole_group(tmp_path):
    # The second block's first group has the divide's consumer, and the head of a chain of 10 adds.
    body = "div a0, s9, s9\n j 1f\n1: add a1, a0, a0\n" + repeat(10, "add a2, a2, s9")
    assert cycles_per_trip(tmp_path, body) == 42 + 10


def test_a_stall_that_hides_another_latency_does_not_hide_a_result(tmp_path):
    # The second block waits 42 cycles for a0, which is long enough for its own divide, and then
    # takes one more group. The third block has to wait for the rest of the multiply.
    body = """
        div a0, s9, s9
        j 1f
    1:  divw a3, s9, s9
        add a1, s9, s9
        add a1, a1, s9
        mul a2, a1, a0
        add a3, a3, a3
        j 2f
    2:  add a2, a2, a2
    """
    assert cycles_per_trip(tmp_path, body) == 42 + 14 + 2


def test_a_counter_read_stays_between_its_neighbours(tmp_path):
    # The second read issues with the last of ten multiplies.
    body = "rdcycle a1\n" + repeat(10, "mul a0, a0, s9") + """
        rdcycle a2
        sub a0, a2, a1
        li a7, 94
        ecall
    """
    assert exit_status_of_loop(tmp_path, body, "", "") == 9 * 14


def test_flushing_code_leaves_it_in_the_caches(tmp_path):
    # fence.i takes its cycle, and restarts the front end.
    assert cycles_per_trip(tmp_path, "fence.i") == 1 + 6 + 2


def test_independent_work_hides_a_latency(tmp_path):
    body = "div a0, a0, s9\n j 1f\n1:" + repeat(30, "add a2, a2, s9")
    assert cycles_per_trip(tmp_path, body) == 42


@pytest.mark.parametrize("constant, steps", [
    (5, 1),  # (x << 2) + x is one operation
    (10, 2),  # and then a shift
    (31, 2),  # (x << 5) - x
    (1000, 4),  # 1000 = ((31 << 2) + 1) << 3
    (0x5555_5555_5555_5555, 14),  # 31 operations would be slower than the multiplier
])
def test_multiplying_by_a_constant_takes_its_shifts_and_adds(tmp_path, constant, steps):
    body = repeat(CHAIN, "mul a0, a0, a1")
    function = ".type _start, @function\n .size _start, never - _start"
    assert cycles_per_trip(tmp_path, body, f"li a1, {constant}", function) == CHAIN * steps


# A jump is a block of one cycle, and the loop's own block takes two.
def test_a_predicted_taken_branch_costs_nothing(tmp_path):
    body = repeat(4, "j 1f\n ebreak\n1:")
    assert cycles_per_trip(tmp_path, body) == 4 + 2
    assert cycles_per_trip(tmp_path, body, branch__taken_penalty=3) == 4 + 2 + 5 * 3


def test_a_return_costs_one_cycle(tmp_path):
    # A call, a return, and the return's penalty.
    assert cycles_per_trip(tmp_path, repeat(4, "jal leaf"), after="leaf: ret") == 4 * 3 + 2


def test_an_indirect_branch_costs_two_cycles(tmp_path):
    assert cycles_per_trip(tmp_path, "jr a0\n1:", "lla a0, 1f") == 1 + 2 + 2


def test_a_misprediction_costs_six_cycles(tmp_path):
    # The target alternates, so the last one is always wrong. xor, then the jump; then a jump or a
    # no-op that joins the loop's block.
    setup = "lla a0, 1f\n lla a1, 2f\n xor a1, a1, a0"
    body = "xor a0, a0, a1\n jr a0\n1: nop\n2:"
    assert cycles_per_trip(tmp_path, body, setup) == 2 + 6 + 2


@pytest.mark.parametrize("period, misses", [(5, 0), (6, 1), (8, 1)])
def test_four_bits_of_history_predict_a_period_of_five(tmp_path, period, misses):
    # Each inner trip is an add, then a compare and branch. After four taken branches the history
    # is the same, so a longer loop mispredicts its exit. With a period of 6 that history is taken
    # and not taken by turns, and the counter that starts weakly not taken is wrong both times.
    body = f"li a0, {period}\n j 1f\n1: addi a0, a0, -1\n bnez a0, 1b"
    misses += period == 6
    assert cycles_per_trip(tmp_path, body) == 1 + 2 * period + 2 + 6 * misses


@pytest.mark.parametrize("depth, lost", [(8, 0), (9, 1), (12, 4)])
def test_the_return_stack_holds_eight(tmp_path, depth, lost):
    # Each level is a call with its mv, then a mv and a return that waits for it. The innermost is
    # just a return. The outermost returns find their entries overwritten.
    saved = [f"a{i}" for i in range(8)] + ["s2", "s3", "s4"]
    levels = "\n".join(f"f{i}: mv {saved[i]}, ra\n jal f{i + 1}\n mv ra, {saved[i]}\n ret"
                       for i in range(depth - 1)) + f"\nf{depth - 1}: ret"
    issue = 1 + 3 * (depth - 1) + 1 + 2
    assert cycles_per_trip(tmp_path, "jal f0", after=levels) == issue + (depth - lost) + 6 * lost


def test_a_short_forward_branch_is_predicated(tmp_path):
    # The branch follows the low bit of a shift register, which no history predicts. The chain is
    # andi, compare, the predicated xor, and it runs round the loop: srli is beside andi.
    setup = "li a0, 1\n li a2, 0xb400"
    body = "andi a1, a0, 1\n srli a0, a0, 1\n beqz a1, 1f\n xor a0, a0, a2\n1:"
    assert cycles_per_trip(tmp_path, body, setup) == 3
    assert cycles_per_trip(tmp_path, body, setup, core__predication_limit=0) > 4 + 6 * 0.3


def test_fetch_pays_for_bundles_with_their_nops(tmp_path):
    # A jump takes a whole 16-byte bundle for its 2 bytes: 1,000 fit the 16 KB cache. With 2,000
    # every line of four misses, and waits 5 cycles for L2.
    def jumps(count):
        return cycles_per_trip(tmp_path, repeat(count - 1, "j 1f\n1:"), trips=4)
    assert jumps(1000) == 999 + 2
    assert jumps(2000) == pytest.approx(1999 + 2 + 2000 / 4 * 5, abs=5)
