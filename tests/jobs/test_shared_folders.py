"""Outputs among other users and other names: locks, access rights, hard links and folded case."""

import errno
import fcntl
import os
import stat
import struct

import numpy as np
import pytest
from support.runner import wait_while_running
from support.servers import PacedJob

OWNER, GROUP, FRIEND = 4001, 4002, 4003
ACL, DEFAULT_ACL = "system.posix_acl_access", "system.posix_acl_default"
as_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can make another user's file")


def job(**paths):
    """Each output holds the length of its name."""
    return {"operations": {name: f"arange({len(name)})" for name in paths}, "outputs": paths}


def drop_privileges(runner):
    """Root without its capabilities is bound by modes and owners, like any user."""
    if os.geteuid() == 0:
        command = f'setpriv --bounding-set=-all --inh-caps=-all "{runner.program}" "$@"'
        runner.program = runner.write(f"#!/bin/sh\nexec {command}\n", "unprivileged")
        runner.program.chmod(0o755)


def acl(*, owner=6, friend, group, mask, other):
    """The attribute of an ACL with one named user, as linux/posix_acl_xattr.h lays it out."""
    entries = [(1, owner, -1), (2, friend, FRIEND), (4, group, -1), (16, mask, -1), (32, other, -1)]
    return struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)


def rights(path):
    status = path.stat()
    listed = os.getxattr(path, ACL) if ACL in os.listxattr(path) else None
    return status.st_uid, status.st_gid, stat.S_IMODE(status.st_mode), listed


def others_lock(host):
    """A lock's file on NFS that this user may only read."""
    drop_privileges(host)
    host.environment["HOST_NFS_LOCKS"] = "1"
    lock = host.folder / ".y.npy.lock"
    lock.write_text("process 1 on elsewhere: run 1 of theirs.yaml\n")
    return lock


def test_another_users_live_lock_on_nfs_is_not_taken(host):
    lock = others_lock(host)
    with lock.open("a") as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        lock.chmod(0o444)
        result = host.run(job(y="y.npy"))
    assert result.returncode == 4 and "in use by process 1 on elsewhere" in result.stderr
    assert lock.exists() and not (host.folder / "y.npy").exists()


def test_a_jobs_name_does_not_make_its_run_pass_for_a_cleaner(cpu):
    """A cleaner would be waited for, and this holder lets go only after the run has ended."""
    lock = cpu.folder / ".y.npy.lock"
    lock.write_text("process 1 on elsewhere: run 1 of notes: a run that clears up.yaml\n")
    with lock.open("a") as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        result = cpu.run(job(y="y.npy"), timeout=15)
    assert result.returncode == 4 and "in use by process 1 on elsewhere" in result.stderr


def test_another_users_dead_lock_on_nfs_is_replaced_by_a_real_one(host):
    lock = others_lock(host)
    lock.chmod(0o444)
    leftover = host.folder / ".y.npy.0123456789abcdef.0.tmp"
    leftover.touch()
    endless = job(y="y.npy") | {"operations": {"y": "max(arange(100000000000000) % 7)"}}
    with host.started(endless, "--threads", 1) as process:
        wait_while_running(process, lambda: not leftover.exists())
        with lock.open() as file, pytest.raises(BlockingIOError):
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        assert f"process {process.pid} " in lock.read_text()
    assert [path.name for path in host.folder.glob(".y.npy.lock*")] == [lock.name]


def test_a_lock_in_a_shared_folder_can_be_read_whatever_the_umask(cpu):
    cpu.folder.chmod(0o775)
    lock = cpu.folder / ".y.npy.lock"
    endless = job(y="y.npy") | {"operations": {"y": "max(arange(100000000000000) % 7)"}}
    with cpu.started(endless, "--threads", 1, umask=0o077) as process:
        wait_while_running(process, lambda: lock.exists() and lock.read_text())
    assert stat.S_IMODE(lock.stat().st_mode) == 0o644


@pytest.mark.parametrize(
    ("cause", "status"), [("ENOSYS", 0), ("EOPNOTSUPP", 0), ("ENOLCK", 0), ("EIO", 4), ("EBADF", 4)]
)
def test_only_a_lack_of_locks_excuses_flock(host, cause, status):
    host.environment["HOST_FLOCK_ERRNO"] = str(getattr(errno, cause))
    result = host.run(job(y="y.npy"))
    assert result.returncode == status
    assert ("cannot lock y.npy" in result.stderr) == (status == 4)
    assert (host.folder / "y.npy").exists() == (status == 0)


@pytest.mark.parametrize("name", ["y.npy", "y.csv", "y.h5"])
def test_a_replaced_output_keeps_its_acl_group_and_owner(cpu, name):
    old = cpu.folder / name
    old.touch()
    os.setxattr(old, ACL, acl(owner=4, friend=6, group=0, mask=6, other=0))
    if os.geteuid() == 0:
        os.chown(old, OWNER, GROUP)
    before = rights(old)
    cpu.succeed(job(y=name))
    assert rights(old) == before and old.stat().st_size > 0


def test_only_a_new_output_inherits_its_folders_acl(cpu):
    old, new = cpu.folder / "old.npy", cpu.folder / "new.npy"
    old.touch()
    old.chmod(0o640)
    os.setxattr(cpu.folder, DEFAULT_ACL, acl(owner=7, friend=6, group=4, mask=6, other=0))
    cpu.succeed(job(a=old.name, b=new.name))
    assert rights(old)[2:] == (0o640, None)
    assert rights(new)[3] == acl(friend=6, group=4, mask=6, other=0)


def test_a_hidden_output_is_no_more_open_than_the_old_one(cpu):
    work = PacedJob(cpu.folder)
    work.output.parent.mkdir()
    work.output.touch()
    os.setxattr(work.output, ACL, acl(friend=4, group=0, mask=4, other=0))
    with cpu.started(cpu.folder / "job.yaml", *work.options, "--checkpoint", 0) as process:
        [hidden] = wait_while_running(process, lambda: list(work.output.parent.glob(".*.0.tmp")))
        assert rights(hidden) == rights(work.output)


@as_root
def test_a_group_that_cannot_be_kept_opens_the_file_to_nobody(cpu):
    modes = {"a": (0o664, 0o644), "b": (0o640, 0o600), "c": (0o604, 0o600)}
    for name in *modes, "d":
        (cpu.folder / f"{name}.npy").touch()
        os.chown(cpu.folder / f"{name}.npy", OWNER, GROUP)
    for name, (before, _) in modes.items():
        (cpu.folder / f"{name}.npy").chmod(before)
    os.setxattr(cpu.folder / "d.npy", ACL, acl(friend=6, group=4, mask=6, other=0))
    drop_privileges(cpu)
    cpu.succeed(job(**{name: f"{name}.npy" for name in "abcd"}))
    for name, (_, after) in modes.items():
        assert rights(cpu.folder / f"{name}.npy") == (0, os.getegid(), after, None)
    assert rights(cpu.folder / "d.npy")[3] == acl(friend=6, group=0, mask=6, other=0)


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("closed/y.npy", "closed: Permission denied"),
        ("closed/new/deeper/y.npy", "closed: Permission denied"),
        ("into-closed.npy", "closed: Permission denied"),
        ("nowhere/y.npy", "nowhere: No such file"),
        ("into-nowhere.npy", "unmounted: No such file"),
        pytest.param("sticky/theirs.npy", "only a file's owner", marks=as_root),
        ("new/deeper/y.npy", None),
        ("sticky/y.npy", None),
        ("closed/link-out.npy", None),
    ],
)
def test_check_foresees_whether_an_output_can_be_written(cpu, path, cause):
    closed, sticky = cpu.folder / "closed", cpu.folder / "sticky"
    closed.mkdir()
    (closed / "link-out.npy").symlink_to("../y.npy")
    closed.chmod(0o555)
    sticky.mkdir()
    sticky.chmod(0o1777)
    (sticky / "theirs.npy").touch()
    if os.geteuid() == 0:
        for theirs in sticky, sticky / "theirs.npy":
            os.chown(theirs, OWNER, GROUP)
    (cpu.folder / "into-closed.npy").symlink_to("closed/y.npy")
    (cpu.folder / "nowhere").symlink_to("unmounted")
    (cpu.folder / "into-nowhere.npy").symlink_to("unmounted/y.npy")
    drop_privileges(cpu)
    written = cpu.write(f"operations: {{y: arange(3)}}\noutputs:\n  y: {path}\n")
    result = cpu.command("check", written.name, "--devices", "cpu")
    assert result.returncode == (2 if cause else 0), result.stderr
    assert not cause or (result.stderr.startswith("job.yaml:3:6: ") and cause in result.stderr)
    assert not (cpu.folder / "new").exists()
    assert cpu.run(written).returncode == (4 if cause else 0)


def test_hard_links_are_separate_outputs(cpu):
    (cpu.folder / "sub").mkdir()
    np.save(cpu.folder / "x.npy", [7, 8])
    paths = {"a": "a.npy", "bb": "A.npy", "ccc": "sub/x.npy"}
    for path in paths.values():
        (cpu.folder / path).hardlink_to(cpu.folder / "x.npy")
    (cpu.folder / ".a.npy.lock").touch()
    (cpu.folder / ".A.npy.lock").hardlink_to(cpu.folder / ".a.npy.lock")
    operations = {name: f"x * {len(name)}" for name in paths}
    cpu.succeed({"datasets": {"x": "x.npy"}, "operations": operations, "outputs": paths})
    for name, path in (paths | {"x": "x.npy"}).items():
        assert np.load(cpu.folder / path).tolist() == [7 * len(name), 8 * len(name)]


@pytest.mark.parametrize("links", [0, 1, 2])
def test_names_that_differ_only_in_a_folded_case_are_one_output(host, links):
    folded = host.folder / "folded"
    folded.mkdir()
    if links > 0:
        (folded / "y.npy").touch()
    if links > 1:
        (folded / "other.npy").hardlink_to(folded / "y.npy")
    result = host.run(job(a="folded/y.npy", b="folded/Y.npy"))
    assert result.returncode == 2
    assert result.stderr.startswith("job.yaml:") and "cannot write folded/Y.npy" in result.stderr
    assert not list(folded.glob(".*"))


def test_an_input_with_hard_links_is_not_replaced_under_a_folded_name(host):
    folded = host.folder / "folded"
    folded.mkdir()
    np.save(folded / "x.npy", [1])
    (folded / "other.npy").hardlink_to(folded / "x.npy")
    result = host.run({"datasets": {"x": "folded/x.npy"}, "outputs": {"x": "folded/X.npy"}})
    assert result.returncode == 2 and "also the input 'x'" in result.stderr
