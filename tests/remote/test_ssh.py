"""scripts/remote.sh and `make remote`, against a real sshd."""

import json
import os
import shlex
import signal
import subprocess
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from support.runner import ROOT, assert_same_bits
from support.servers import PacedJob, wait_for
from support.sshd import Server, running_sshd

pytestmark = pytest.mark.system

# An expansion would leave the file `expanded`, or change the name.
AWKWARD = '-it\'s a "b" $(touch expanded) `touch expanded`; \\ [x] é'


@dataclass
class Laptop:
    server: Server
    build: Path
    folder: Path

    @property
    def mirror(self):
        return self.server.home / "gpubatch-remote" / "files" / self.folder.relative_to("/")

    def command(self, job, *options, host="server", settings=()):
        script = [ROOT / "scripts" / "remote.sh", "--build", self.build, *settings]
        script += ["--ssh-config", self.server.client_config, "--", host, job]
        return [*script, "--devices", "cpu", "--threads", "2", *options]

    def run(self, *arguments, status=0, **keywords):
        command = self.command(*arguments, **keywords)
        result = subprocess.run(
            command, cwd=self.folder, capture_output=True, text=True, timeout=120
        )
        assert result.returncode == status, result.stderr
        return result

    @contextmanager
    def started(self, *arguments, **keywords):
        """In a process group of its own, as a terminal's command is."""
        with (
            open(self.folder / "messages", "w") as messages,
            subprocess.Popen(
                self.command(*arguments, **keywords),
                cwd=self.folder,
                stdout=subprocess.PIPE,
                stderr=messages,
                text=True,
                start_new_session=True,
            ) as process,
        ):
            try:
                yield process
            finally:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGTERM)

    def messages(self):
        return (self.folder / "messages").read_text()

    def await_message(self, words):
        wait_for(lambda: words in self.messages(), self.messages)

    def finish(self, process, status=0):
        output = process.communicate(timeout=120)[0]
        assert process.returncode == status, self.messages()
        return [json.loads(line) for line in output.splitlines()]

    def records(self):
        return [json.loads(path.read_text()) for path in self.folder.glob("logs/*/run.json")]

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, np.ndarray):
            np.save(path, content)
        else:
            path.write_text(content if isinstance(content, str) else json.dumps(content))
        return path


@pytest.fixture(scope="module")
def server(tmp_path_factory, kernel_cache):
    with running_sshd(tmp_path_factory.mktemp("sshd"), kernel_cache) as server:
        yield server


@pytest.fixture
def laptop(server, program, tmp_path):
    server.link.mend()
    return Laptop(server, program.parent, tmp_path)


@pytest.fixture
def paced(tmp_path):
    job = PacedJob(tmp_path)
    yield job
    job.release()


def doubling(source, target):
    return {"datasets": {"x": source}, "operations": {"y": "2 * x"}, "outputs": {"y": target}}


def make_remote(laptop, *variables):
    """The tools are built already, and a test installs nothing."""
    command = ["make", "-C", ROOT, "-s", "-o", "remote-tools", "remote", f"BUILD={laptop.build}"]
    command += [f"SSH_CONFIG={laptop.server.client_config}", *variables]
    environment = {**os.environ, "MAKEFLAGS": "", "HOST": "from-the-shell"}
    return subprocess.run(command, capture_output=True, text=True, env=environment, timeout=120)


def test_make_keeps_names_as_text(laptop, machine):
    x = np.arange(1000.0)
    laptop.write('data/it\'s [1] "x".npy', x)
    job = laptop.write(
        f"{AWKWARD}/$(shell touch expanded).yaml",
        {"params": {"tag": ""}} | doubling("../data/it's *.npy", "-out/$tag.npy"),
    )
    logs = os.path.relpath(laptop.folder / "logs", ROOT)
    arguments = ["--json", "--devices", "cpu", "--logs", logs, "--set", "tag=a 'b' *"]
    # The driver's stand-in also shows that NVRTC goes to a server that could use it.
    driver = laptop.server.folder / "bin" / "nvidia-smi"
    driver.touch(0o755)
    try:
        variables = [f"JOB={job}", f"REMOTE_DIR={AWKWARD}", f"ARGS={shlex.join(arguments)}"]
        result = make_remote(laptop, "HOST=server", *variables)
    finally:
        driver.unlink()
    assert result.returncode == 0, result.stderr
    assert_same_bits(np.load(job.parent / "-out" / "a 'b' *.npy"), 2 * x)
    [record] = laptop.records()
    assert record["id"] == json.loads(result.stdout)["id"]
    assert record["job_file"] == f"{laptop.server.home}/{AWKWARD}/files{job}"
    assert not [*laptop.server.home.rglob("expanded"), *ROOT.glob("expanded")]
    libraries = list((laptop.build / "dist" / "remote" / "nvrtc").iterdir())
    assert libraries or not machine["versions"]["nvrtc"]
    for library in libraries:
        copy = laptop.server.home / AWKWARD / "program" / "lib" / library.name
        assert copy.lstat().st_size == library.stat().st_size


def test_make_names_the_host_and_the_status(laptop):
    assert "name the server" in make_remote(laptop).stderr
    laptop.server.link.cut()
    host = f"{AWKWARD} $(shell touch expanded)"
    result = make_remote(laptop, f"HOST={host}")
    assert f"remote: cannot connect to {host}\n" in result.stderr
    assert (result.returncode, "Error 4" in result.stderr) == (2, True)
    assert not (ROOT / "expanded").exists()


@pytest.mark.parametrize(
    "arguments, words",
    [
        (["absent.yaml"], "no job or folder 'absent.yaml'"),
        (["job.yaml", "--thread", "2"], "did you mean '--threads'"),
        (["job.yaml", "job.yaml"], "one job or one folder"),
        (["job.yaml", "--config", "absent.yaml"], "absent.yaml"),
        (["data"], "has no .yaml"),
        (["linked.yaml"], "'..' after a symbolic link"),
    ],
)
def test_mistakes_are_found_before_connecting(laptop, arguments, words):
    laptop.server.link.cut()
    laptop.write("job.yaml", doubling("data/x.npy", "y.npy"))
    laptop.write("data/x.npy", np.arange(3))
    (laptop.folder / "data" / "deep").mkdir()
    (laptop.folder / "link").symlink_to("data/deep")
    laptop.write("linked.yaml", doubling("link/../x.npy", "y.npy"))
    assert words in laptop.run(*arguments, status=2).stderr


def test_a_folder_runs_on_the_files_that_are_here_now(laptop):
    parts = [laptop.write(f"parts/{i}.npy", np.array([i, 10 * i])) for i in range(3)]
    laptop.write("night/1.yaml", doubling("../parts/*.npy", "../out/middle.npy"))
    laptop.write("night/2.yaml", doubling("../out/middle.npy", "../out/end.npy"))
    laptop.write("out/false.npy", np.array([7]))
    false = laptop.write("night/3.yml", doubling("../parts/0.npy", "../out/false.npy"))
    false.write_text(json.dumps(json.loads(false.read_text()) | {"expect": ["y > 0"]}))
    laptop.write("machine.yaml", "logs: history\n")
    laptop.run("night", "--config", "machine.yaml", status=1)
    assert np.load(laptop.folder / "out/end.npy").tolist() == [0, 0, 4, 40, 8, 80]
    assert np.load(laptop.folder / "out/false.npy").tolist() == [7]
    assert len(list(laptop.folder.glob("history/*/run.*"))) == 6

    untouched = (laptop.mirror / "parts/0.npy").stat()
    earlier = parts[1].stat().st_mtime_ns
    np.save(parts[1], np.array([5, 6]))
    os.utime(parts[1], ns=(earlier ^ 1, earlier ^ 1))  # the same size and second
    parts[2].unlink()
    false.unlink()
    result = laptop.run("night/")
    assert np.load(laptop.folder / "out/end.npy").tolist() == [0, 0, 20, 24]
    assert (laptop.mirror / "parts/0.npy").stat().st_ctime_ns == untouched.st_ctime_ns
    assert f"{parts[2]} is only on the server" in result.stderr
    aside = laptop.server.home / "gpubatch-remote" / "set-aside" / parts[2].relative_to("/")
    assert np.load(aside).tolist() == [2, 20]


def test_files_of_the_server_stay_there(laptop):
    own = laptop.server.home / "own"
    own.mkdir()
    (laptop.mirror / "big").mkdir(parents=True)
    np.save(own / "a.npy", np.array([1, 2]))
    np.save(laptop.mirror / "big" / "b.npy", np.array([10, 20]))
    laptop.write("c.npy", np.array([100, 200]))
    job = {
        "datasets": {"a": f"{own}/a.npy", "b": "big/*.npy", "c": "c.npy"},
        "operations": {"near": "a + b + c", "far": "-near"},
        "outputs": {"near": "near.npy", "far": f"{own}/far.npy"},
    }
    result = laptop.run(laptop.write("job.yaml", job))
    assert np.load(laptop.folder / "near.npy").tolist() == [111, 222]
    assert np.load(own / "far.npy").tolist() == [-111, -222]
    assert f"{own}/far.npy stays on server" in result.stderr
    assert "big/*.npy is not on this machine" in result.stderr


def test_the_server_reports_a_bad_job(laptop):
    laptop.write("-job.yaml", "datasets: {x: [}\n")
    assert "./-job.yaml:1:" in laptop.run("-job.yaml", status=2).stderr
    assert [record["status"] for record in laptop.records()] == ["invalid"]


def test_a_cut_connection_is_made_again(laptop, paced):
    laptop.write("0.yaml", {"datasets": {"x": {"values": 5}}, "outputs": {"x": "print"}})
    with laptop.started(".", *paced.options) as process:
        assert json.loads(process.stdout.readline())["results"] == {"x": 5}
        paced.await_progress(laptop.messages, calls=1)
        laptop.server.link.cut()
        laptop.await_message("lost the connection")
        paced.await_progress(laptop.messages, calls=3)
        laptop.server.link.mend()
        laptop.await_message("connected again")
        paced.release()
        [record] = laptop.finish(process)
    assert (record["job"], record["resumed_chunks"], len(laptop.records())) == ("job", 0, 2)
    assert_same_bits(np.load(paced.output), paced.expected)


def test_the_same_command_attaches_and_fetches_whole_files(laptop, paced):
    link, impatient = laptop.server.link, {"settings": ["--patience", "0"]}
    laptop.write("out/y.npy", np.array([7]))
    with laptop.started("job.yaml", *paced.options) as process:
        paced.await_progress(laptop.messages, calls=1)
        os.killpg(process.pid, signal.SIGHUP)  # the terminal closes
        process.wait(60)
    with laptop.started("job.yaml", *paced.options, **impatient) as process:
        laptop.await_message("attaching")
        link.allowance = paced.expected.nbytes // 2
        paced.release()
        [record] = laptop.finish(process, status=75)
    assert np.load(paced.output).tolist() == [7]
    link.mend()
    assert "fetching the end" in laptop.run("job.yaml", *paced.options).stderr
    assert_same_bits(np.load(paced.output), paced.expected)
    assert [fetched["id"] for fetched in laptop.records()] == [record["id"]]
    assert os.listdir(paced.output.parent) == ["y.npy"]


def test_an_older_run_does_not_answer_for_changed_files(laptop, paced):
    with laptop.started("job.yaml", *paced.options):
        paced.await_progress(laptop.messages, calls=1)
    np.save(laptop.folder / "x.npy", np.array([1, 2]))
    with laptop.started("job.yaml", *paced.options) as process:
        laptop.await_message("other files or options")
        paced.release()
        totals = [record["results"]["total"] for record in laptop.finish(process)]
    assert totals == [paced.expected.sum(), 10]
    assert np.load(paced.output).tolist() == [3, 7]


def test_ctrl_c_stops_the_run_and_the_same_command_resumes(laptop, paced):
    with laptop.started("job.yaml", *paced.options) as process:
        paced.await_progress(laptop.messages)
        os.killpg(process.pid, signal.SIGINT)
        [record] = laptop.finish(process, status=75)
    assert [fetched["id"] for fetched in laptop.records()] == [record["id"]]
    assert not paced.output.exists()
    paced.release()
    record = json.loads(laptop.run("job.yaml", *paced.options).stdout)
    assert_same_bits(np.load(paced.output), paced.expected)
    assert record["resumed_chunks"] > 0


def test_a_run_that_vanished_resumes(laptop, paced):
    arguments = ["job.yaml", *paced.options, "--checkpoint", "0.01"]
    with laptop.started(*arguments):
        paced.await_progress(laptop.messages, calls=8)
    attempts = laptop.server.home.glob("gpubatch-remote/runs/*/attempt")
    [attempt] = (
        attempt
        for attempt in attempts
        if any(
            laptop.folder.name in path.read_text() for path in attempt.glob("../logs/*/run.json")
        )
    )
    # With the shell that would have noted its status, as when the server restarts.
    os.killpg(os.getpgid(int((attempt / "pid").read_text())), signal.SIGKILL)
    subprocess.run(["flock", attempt.parent / "lock", "true"], check=True, timeout=60)
    paced.release()
    result = laptop.run(*arguments)
    assert "vanished" in result.stderr
    assert_same_bits(np.load(paced.output), paced.expected)
    assert json.loads(result.stdout)["resumed_chunks"] > 0
