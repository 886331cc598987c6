"""Trial runs: what they choose, and that the training input is used up only once."""
import re
from pathlib import Path

import pytest
from tools import SPMTCC, run, simulate, spmtcc

# With an argument, it makes another call if it reads back some other run's time.
SOURCE = """#include <stdio.h>
#include <stdlib.h>
#include <time.h>
unsigned long cells[4096];
__attribute__((noinline)) static unsigned long mix(unsigned long x) {
    for (int i = 0; i < 60 + (int)(x & 1); i++)
        x = x * 31 + (x >> 9);
    return x;
}
int main(int argc, char **argv) {
    int rounds = 0;
    FILE *log = fopen("log", "a");
    if (scanf("%d", &rounds) != 1 || fputs("ran", log) < 0 || fclose(log))
        return 1;
    for (int round = 0; round < rounds; round++)
        for (int i = 0; i < 4096; i++)
            cells[i] = mix(cells[i] + i);
    printf("%lu\\n", cells[7]);
    struct timespec now, kept;
    clock_gettime(CLOCK_MONOTONIC, &now);
    FILE *file = argc > 1 ? tmpfile() : NULL;
    if (file && fwrite(&now, sizeof now, 1, file) && !fseek(file, 0, SEEK_SET) &&
        fread(&kept, sizeof kept, 1, file) && kept.tv_nsec != now.tv_nsec)
        return remove("log");
    return 0;
}
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("mix.c").write_text(SOURCE)


def train(rounds, *options, arguments=""):
    Path("input").write_text(str(rounds))
    done = run(SPMTCC, "mix.c", "--tls=spmt", "--train", arguments, "--train-stdin", "input",
               "--report=-", *options, "-o", "trained")
    assert done.status == 0, done.stderr
    return done.stdout.decode()


def claimed(report):
    return float(re.search(r"([\d.]+) as chosen", report)[1])


def speed_up(rounds, *flags):
    plain, trained = (simulate(program, stdin=str(rounds).encode(), flags=flags)
                      for program in (spmtcc("./plain", "mix.c"), "./trained"))
    assert plain.stdout == trained.stdout
    return plain.stats["cycles"] / trained.stats["cycles"]


def test_trials_change_no_file_and_report_the_true_speed_up():
    report = train(1, "--trials=4")
    assert Path("log").read_text() == "ran"
    assert "trials on the whole training run" in report and "kept by the trials" in report
    assert claimed(report) == pytest.approx(speed_up(1), rel=0.01) and claimed(report) > 2


def test_spawns_that_lose_on_the_target_machine_are_all_pruned():
    # The estimates know nothing of this cost.
    slow = "--set=spmt.assign_latency=100000"
    report = train(1, slow, "--trials=4")
    assert "pruned by a trial" in report and ": chosen:" not in report
    assert speed_up(1, slow) == pytest.approx(1, abs=0.001)


def test_a_long_run_is_judged_well_from_samples():
    report = train(40, "--trials=2")
    assert "trials on samples of the training run" in report
    assert claimed(report) == pytest.approx(speed_up(40), rel=0.03)


def test_a_run_that_cannot_be_repeated_leaves_the_choice_to_the_estimates():
    report = train(1, arguments="clock")
    assert Path("log").exists()
    assert "no trials, as the training run could not be repeated" in report
    assert ": chosen:" in report
