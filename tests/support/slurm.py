"""A real Slurm of two unequal nodes on loopback, with its own config, key, ports and folders."""

import getpass
import os
import re
import subprocess
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from support.servers import LOCAL_MPI, daemon, free_ports, installed, wait_for

# A node has what it is said to have. Slurm holds a requeued job for cred_expire seconds, 120 by
# default and 5 at least.
CONFIG = """
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort={ports[0]}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser={user}
SlurmdUser={user}
AuthType=auth/munge
AuthInfo=socket={folder}/munge.socket,cred_expire=5
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool-%n
TmpFS={folder}/tmp-%n
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd-%n.pid
MailProg=/bin/true
ProctrackType=proctrack/pgid
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SchedulerType=sched/builtin
SchedulerParameters=batch_sched_delay=0,sched_interval=1,sched_min_interval=0
SlurmdParameters=config_overrides
ReturnToService=2
KillWait=120
DefMemPerCPU=200
GresTypes=gpu
NodeName=large {local} Port={ports[1]} CPUs=16 RealMemory=8000 Gres=gpu:3
NodeName=small {local} Port={ports[2]} CPUs=6 RealMemory=4000 Gres=gpu:1 Weight=2
PartitionName=all Nodes=large,small Default=YES State=UP
"""
# Told not to listen everywhere, the daemons listen at the address of the machine's name.
LOCALHOST = """
#include <string.h>
int gethostname(char *name, size_t size) {
    strncpy(name, "localhost", size);
    return 0;
}
"""
# Ranks on different nodes cannot use shared memory, so Open MPI's go through loopback. PMIx goes
# through the nodes' daemons, and opens no port of its own.
BETWEEN_NODES = LOCAL_MPI | {
    "OMPI_MCA_btl": "self,tcp",
    "OMPI_MCA_btl_tcp_if_include": "lo",
    "SLURM_PMIX_DIRECT_CONN": "false",
}


@dataclass
class Cluster:
    folder: Path
    environment: dict

    def command(self, name, *arguments, check=True, cwd=None, environment=None):
        result = subprocess.run(
            [installed(name), *map(str, arguments)],
            env=self.environment | (environment or {}),
            cwd=cwd,
            capture_output=True,
            text=True,
            timeout=120,
        )
        assert result.returncode == 0 or not check, result.stderr + self.logs()
        return result.stdout.strip()

    def logs(self):
        return "".join(path.read_text() for path in sorted(self.folder.glob("*.log")))

    def job(self, number):
        return dict(re.findall(r"(\S+?)=(\S*)", self.command("scontrol", "show", "job", number)))

    def await_state(self, number, *states):
        wait_for(lambda: self.job(number)["JobState"] in states, self.logs)
        return self.job(number)

    def await_end(self, number):
        return self.await_state(number, "COMPLETED", "FAILED", "CANCELLED", "TIMEOUT")

    def clear(self):
        self.command("scancel", "--full", "--signal=KILL", "--partition=all", check=False)
        self.command("scancel", "--partition=all", check=False)
        wait_for(lambda: not self.command("squeue", "--noheader"), self.logs)


def write_configs(folder):
    local = "NodeHostname=localhost NodeAddr=127.0.0.1"
    config = CONFIG.format(folder=folder, local=local, ports=free_ports(3), user=getpass.getuser())
    (folder / "slurm.conf").write_text(config)
    # Slurm takes any character device for a GPU.
    (folder / "gres.conf").write_text(
        f"NodeName=large Name=gpu File={folder}/gpu[0-2]\n"
        f"NodeName=small Name=gpu File={folder}/gpu0\n"
    )
    for number, device in enumerate(["null", "zero", "full"]):
        (folder / f"gpu{number}").symlink_to(f"/dev/{device}")
    for name in "state", "spool-large", "spool-small", "tmp-large", "tmp-small":
        (folder / name).mkdir()
    (folder / "munge.key").touch(0o600)
    (folder / "munge.key").write_bytes(os.urandom(128))
    compiler = ["cc", "-shared", "-fPIC", "-x", "c", "-", "-o", folder / "localhost.so"]
    subprocess.run(compiler, input=LOCALHOST, text=True, check=True)


@contextmanager
def running_slurm():
    with ExitStack() as stack:
        # munged wants its socket where all users can reach it, which pytest's folders are not.
        folder = Path(stack.enter_context(TemporaryDirectory(prefix="slurm-", dir="/tmp")))
        folder.chmod(0o755)
        write_configs(folder)
        inherited = {k: v for k, v in os.environ.items() if not re.match("SLURM|SBATCH|SRUN", k)}
        cluster = Cluster(folder, inherited | {"SLURM_CONF": str(folder / "slurm.conf")})
        local = cluster.environment | {"LD_PRELOAD": str(folder / "localhost.so")}
        munged = [installed("munged"), "--foreground", f"--socket={folder}/munge.socket"]
        munged += [f"--{kind}-file={folder}/munge.{kind}" for kind in ("key", "pid", "seed")]
        stack.enter_context(daemon(munged, folder / "munged.log", local))
        wait_for((folder / "munge.socket").exists, cluster.logs)
        for name, *options in ["slurmctld"], ["slurmd", "-N", "large"], ["slurmd", "-N", "small"]:
            command = [installed(name), "-D", *options]
            stack.enter_context(daemon(command, folder / f"{name}.log", local))
        wait_for(lambda: cluster.command("sinfo", "-ho", "%t", check=False) == "idle", cluster.logs)
        stack.callback(cluster.clear)
        yield cluster
