"""Arrays in scratch are resumed, proved intact, and removed when they are no longer needed."""

import errno
import os

import numpy as np
import pytest
from support.runner import assert_same_bits

JOB = """
datasets: {x: x.npy}
operations:
  a: (x + 1).T
  b: (a * 2 - max(a)).T
  y: (b + 3).T
outputs: {y: out/y.npy}
"""
OPTIONS = ("--host-memory=96KiB", "--threads=1", "--checkpoint=2500", "--scratch=scratch")


class Turns:
    """Each of three arrays is written by rows and read by columns, and none fits in memory."""

    def __init__(self, runner, faults):
        self.runner, self.calls = runner, runner.folder / "calls"
        runner.environment |= {**faults, "FAULT_LOG": str(self.calls)}
        x = np.random.default_rng(1).integers(0, 1000, (101, 131))
        np.save(runner.folder / "x.npy", x)
        self.expected = ((x + 1) * 2 - (x + 1).max() + 3).T
        self.finish()
        self.all_calls = [call for call in self.calls.read_text().split() if call != "read"]

    def run(self, *options, **faults):
        variables = {f"FAULT_{name.upper()}": str(value) for name, value in faults.items()}
        return self.runner.run(JOB, *OPTIONS, *options, environment=variables)

    def files(self):
        return list(self.runner.folder.glob("scratch/*"))

    def kill_midway(self):
        renames = [i for i, call in enumerate(self.all_calls) if call == "rename"]
        assert self.run(at=renames[len(renames) // 2] + 2).returncode == -9
        assert self.files()

    def finish(self, *options):
        result = self.run(*options)
        assert result.returncode == 0, result.stderr
        assert_same_bits(np.load(self.runner.folder / "out/y.npy"), self.expected)
        assert not self.files() and not list(self.runner.folder.glob("logs/.resume/*"))
        (self.runner.folder / "out/y.npy").unlink()
        return result


@pytest.fixture
def turns(cpu, faults):
    return Turns(cpu, faults)


def test_a_kill_at_any_point_resumes(turns):
    """The first chunk is drawn at random, so the number of calls varies a little."""
    resumed = []
    for at in np.linspace(1, len(turns.all_calls) * 0.9, 40, dtype=int):
        assert turns.run(at=at).returncode == -9
        assert len(turns.files()) <= 3
        result = turns.finish()
        assert "starting over" not in result.stderr
        resumed.append(result.record["resumed_chunks"])
    assert min(resumed[10:]) > 0 and len(set(resumed)) > 3


def test_resuming_keeps_the_first_runs_folder_and_blocks(turns):
    turns.kill_midway()
    result = turns.finish("--chunk-size=3KiB", "--scratch=elsewhere")
    assert result.record["resumed_chunks"] > 0
    assert not (turns.runner.folder / "elsewhere").exists()


def overwrite(path):
    path.write_bytes(b"\x01" * path.stat().st_size)


@pytest.mark.parametrize("damage", [overwrite, os.unlink, lambda path: os.truncate(path, 8)])
def test_lost_or_damaged_scratch_is_computed_again(turns, damage):
    turns.kill_midway()
    for path in turns.files():
        damage(path)
    result = turns.finish()
    assert result.record["resumed_chunks"] == 0
    assert "starting over" in result.stderr


def test_fresh_removes_the_scratch_of_a_killed_run(turns):
    turns.kill_midway()
    assert turns.finish("--fresh").record["resumed_chunks"] == 0


def test_a_full_scratch_folder_fails_the_run_and_it_resumes(turns):
    for at in range(len(turns.all_calls) // 3, len(turns.all_calls), 3):
        result = turns.run(at=at, errno=errno.ENOSPC)
        if "(--scratch): No space left on device" in result.stderr:
            break
        turns.finish("--fresh")
    assert result.returncode == 4
    assert "cannot write the scratch file of" in result.stderr
    assert turns.finish().record["resumed_chunks"] > 0
