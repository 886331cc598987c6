"""With --train, trial runs overrule the estimates of coprocessor threads."""
import re

from tools import GUEST, SPMTCC, run, simulate

SOURCE = GUEST / "extraction" / "trials.c"
# The estimates take local memory to be fast, so only a trial finds this out.
SLOW = "--set=coproc.local_latency=100"


def train(folder, *options, text="n"):
    """The report's first line, and the verdicts of each function's candidates."""
    (folder / "input").write_text(text)
    done = run(SPMTCC, SOURCE, "--tls=coproc", "--train=log", "--train-stdin=input", "--report=-",
               *options, "-o", "program", cwd=folder)
    assert done.status == 0, done.stderr
    head, *lines = done.stdout.decode().splitlines()
    verdicts = {}
    for line in lines:
        function, verdict = re.search(r": in (\w+): (.*)", line).groups()
        verdicts.setdefault(function, []).append(verdict)
    return head, verdicts


def chosen(verdicts):
    return {name for name, all in verdicts.items() if any(v.startswith("chosen") for v in all)}


def test_the_reported_speed_up_is_that_of_the_training_run_which_happens_once(tmp_path):
    head, verdicts = train(tmp_path)
    assert len((tmp_path / "log").read_text().splitlines()) == 1
    assert chosen(verdicts) == {"mix", "slide"}
    threaded = (tmp_path / "program").rename(tmp_path / "threaded")
    assert chosen(train(tmp_path, "--markers-only")[1]) == chosen(verdicts)
    marked, launched = (
        simulate(program, "log", flags=["--config=soc-coproc"], stdin=b"n", cwd=tmp_path).stats
        for program in (tmp_path / "program", threaded))
    assert marked["coproc"]["activations"] == 0
    reported = float(re.search(r"a speed-up of ([\d.]+)", head)[1])
    assert abs(reported - marked["cycles"] / launched["cycles"]) < 0.03


def test_threads_that_lose_are_declined(tmp_path):
    head, verdicts = train(tmp_path, SLOW)
    assert not chosen(verdicts) and "no thread pays" in head
    assert any("measured speed-up 0." in verdict for verdict in verdicts["mix"])


def test_a_thread_that_aborts_in_training_is_declined(tmp_path):
    # A trip takes the coprocessor between 10 and 50 cycles, so just the long call is stopped.
    _, verdicts = train(tmp_path, "--set=coproc.watchdog=50000", text="l")
    assert chosen(verdicts) == {"mix"}
    assert any("1 of its 40 activations aborted" in verdict for verdict in verdicts["slide"])


def test_no_thread_is_kept_untried(tmp_path):
    head, verdicts = train(tmp_path, SLOW, "--trials=2")
    assert not chosen(verdicts) and "1 round of trials" in head
    assert any("no trial run was left" in verdict for verdict in verdicts["mix"])
