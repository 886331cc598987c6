"""An index that wraps round, or a scalar that changes between launches, gives what qemu gives."""
import pytest

from tools import GUEST, qemu, simulate, spmtcc


@pytest.mark.parametrize("kernel, training, arguments", [
    ("rare_change", "20000 -1", "150000 10"),
    ("top_bits", "3000 0x1000000000", "4001 0x4000000000000000"),
    ("clamp", "3000 1", "4000 1000000"),
    ("wide_clamp", "3000 1", "4001 0x4000000000000000")])
def test_a_thread_reads_what_the_main_processor_would(tmp_path, kernel, training, arguments):
    program = spmtcc(tmp_path / "program", GUEST / "coproc" / "wrapping.c", "--tls=coproc",
                     f"--train={kernel} {training}")
    words = [kernel, *arguments.split()]
    done = simulate(program, *words, flags=["--config=soc-coproc", "--check"])
    assert (done.status, done.stdout) == (0, qemu(program, *words).stdout), done.stderr
    assert done.stats["coproc"]["activations"] > 0
