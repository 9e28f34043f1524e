"""configs/slurm.sh, on a real Slurm."""

import json
import os
import re
from dataclasses import dataclass

import numpy as np
import pytest
from support.runner import ROOT, Runner, assert_same_bits, digests
from support.servers import PacedJob, wait_for
from support.slurm import BETWEEN_NODES, Cluster, running_slurm

pytestmark = pytest.mark.system

SCRIPT = ROOT / "configs" / "slurm.sh"
SUM = """
datasets: {x: {generate: arange, shape: [100000], dtype: int64}}
operations: {total: sum(x)}
outputs: {total: print}
"""


@dataclass
class Submission:
    cluster: Cluster
    runner: Runner
    number: str

    def log(self):
        path = self.runner.folder / f"gpubatch-{self.number}.log"
        return path.read_text() if path.exists() else ""

    def records(self):
        return [json.loads(line) for line in self.log().splitlines() if line.startswith("{")]

    def warn(self):
        """As Slurm does before the time limit, which it looks at only every 30 s."""
        name = re.search(r"^#SBATCH --signal=B:(\w+)@", SCRIPT.read_text(), re.MULTILINE)[1]
        self.cluster.command("scancel", "--batch", f"--signal={name}", self.number)

    def end(self):
        job = self.cluster.await_end(self.number)
        return job["ExitCode"], int(job["Restarts"])


def submit(cluster, runner, resources, *arguments, **variables):
    environment = {"GPUBATCH": str(runner.program), **BETWEEN_NODES, **runner.environment}
    environment |= variables
    command = ["sbatch", "--parsable", *resources.split(), SCRIPT, *arguments]
    number = cluster.command(*command, cwd=runner.folder, environment=environment)
    return Submission(cluster, runner, number)


def paced_in(cpu, name):
    folder = cpu.folder / name
    folder.mkdir()
    return Runner("cpu", cpu.program, folder, cpu.environment), PacedJob(folder)


@pytest.fixture(scope="module")
def cluster():
    with running_slurm() as cluster:
        yield cluster


def test_the_allocation_sets_cores_memory_and_gpus(cluster, sim):
    sim.write(SUM)
    cases = {
        "-c3 --mem=1000": "--threads 3 --devices cpu --host-memory 750MiB",
        "-c2 --mem-per-cpu=400 --gpus-per-node=2": "--threads 2 --devices gpu --host-memory 600MiB",
        "-c1 --mem-per-gpu=800 --gres=gpu:1": "--threads 1 --devices gpu --host-memory 600MiB",
    }
    jobs = [submit(cluster, sim, case, "job.yaml", "--json") for case in cases]
    for job, flags, devices in zip(jobs, cases.values(), [["cpu"], ["0", "1"], ["0"]], strict=True):
        assert job.end() == ("0:0", 0), job.log()
        assert f"with {flags}\n" in job.log()
        [record] = job.records()
        assert record["results"] == {"total": 4999950000}
        assert [worker["device"] for worker in record["workers"]] == devices
    assert jobs[0].records()[0]["workers"][0]["threads"] == 3


def test_each_rank_gets_its_share_of_its_own_node(cluster, cpu):
    """The nodes have 16 cores and 3 GPUs, and 6 cores and 1 GPU. A core comes with 200 MB."""
    cases = {  # the threads, MiB and GPUs that each rank is given
        "-N2 --exclusive": [(16, 2400, 3), (6, 900, 1)],
        "-N2 --exclusive --ntasks-per-node=2 --mem=800 --gres=gpu:1": [(8, 300, 1)] * 2
        + [(3, 300, 1)] * 2,
        "-N2 --gpus=4 --cpus-per-gpu=3 --mem-per-gpu=400": [(9, 900, 3), (3, 300, 1)],
        "-N2 -n3 -c2 --mem=800": [(2, 300, 0), (2, 300, 0), (2, 600, 0)],
        "-n2 --gpus-per-task=1 --cpus-per-gpu=2 --mem-per-cpu=100": [(2, 150, 1)] * 2,
    }
    script = '#!/bin/bash\necho "got $SLURM_PROCID $* [${CUDA_VISIBLE_DEVICES//[0-9]/x}]"\n'
    echo = cpu.write(script, "echo")
    echo.chmod(0o755)
    jobs = [submit(cluster, cpu, case, "a $job.yaml", GPUBATCH_MPI=echo) for case in cases]
    for job, shares in zip(jobs, cases.values(), strict=True):
        assert job.end() == ("0:0", 0), job.log()
        assert sorted(re.findall("^got (.*)", job.log(), re.MULTILINE)) == [
            f"{rank} run --threads {threads} --devices {'gpu' if gpus else 'cpu'} "
            f"--host-memory {memory}MiB a $job.yaml [{','.join('x' * gpus)}]"
            for rank, (threads, memory, gpus) in enumerate(shares)
        ]


def test_the_ranks_are_launched_again_without_a_gpu_that_failed(cluster, sim):
    sim.write(SUM)
    variables = {"GPUBATCH_MPI": os.environ["GPUBATCH_SIM_MPI"], "GPUSIM_LOSE": "1:1"}
    variables["GPUSIM_STATE"] = str(sim.folder / "driver")
    arguments = ("job.yaml", "--json", "--fresh", "--chunk-size", "16KiB")
    job = submit(cluster, sim, "-N1 -n2 -c2 --gpus-per-node=3", *arguments, **variables)
    assert job.end() == ("0:0", 0), job.log()
    [record] = job.records()
    assert record["results"] == {"total": 4999950000}
    assert [gpu["device"] for gpu in record["dropped"]] == ["1"]
    assert job.log().count("launching the ranks again") == 1


def test_requeued_jobs_resume_to_the_uninterrupted_digest(cluster, cpu):
    """Several at once, so that they share the seconds for which Slurm holds a requeued job."""
    works, jobs = {}, {}
    ranks = {"GPUBATCH_MPI": os.environ["GPUBATCH_MPI"]}
    for name in "warned", "preempted", "in-a-folder", "on-ranks":
        runner, works[name] = paced_in(cpu, name)
        if name == "in-a-folder":
            runner.write("datasets: [", "0-broken.yaml")
        operand = "." if name == "in-a-folder" else "job.yaml"
        resources = "-N2 -c1" if name == "on-ranks" else "-c2"
        arguments = (operand, "--fresh", *PacedJob.options)
        jobs[name] = submit(cluster, runner, resources, *arguments, **ranks)
    for name, job in jobs.items():
        works[name].await_progress(job.log)
        if name == "preempted":
            cluster.command("scontrol", "requeue", job.number)
        else:
            job.warn()
    for name, job in jobs.items():
        wait_for(lambda job=job: '"interrupted"' in job.log(), job.log)
        works[name].release()

    runner, plain = paced_in(cpu, "uninterrupted")
    plain.release()
    uninterrupted = runner.succeed(runner.folder / "job.yaml")
    for name, job in jobs.items():
        assert job.end() == ("2:0" if name == "in-a-folder" else "0:0", 1), job.log()
        stopped, finished = (record for record in job.records() if record["job"] == "job")
        assert (stopped["status"], finished["status"]) == ("interrupted", "ok")
        assert digests(finished) == digests(uninterrupted)
        assert_same_bits(np.load(works[name].output), works[name].expected)
        assert finished["resumed_chunks"] > 0
        assert finished["ranks"] == (2 if name == "on-ranks" else 1)


def test_a_cancelled_job_checkpoints_and_stays_cancelled(cluster, cpu):
    work = PacedJob(cpu.folder)
    job = submit(cluster, cpu, "-c2", "job.yaml", *work.options)
    work.await_progress(job.log)
    cluster.command("scancel", job.number)
    assert cluster.await_end(job.number)["JobState"] == "CANCELLED"

    limited = submit(cluster, cpu, "-c2", "job.yaml", *work.options, GPUBATCH_REQUEUES="0")
    work.await_progress(limited.log)
    limited.warn()
    assert limited.end() == ("75:0", 0)
    assert "submit it again" in limited.log()
    assert limited.records()[0]["resumed_chunks"] > 0
