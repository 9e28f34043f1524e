"""Reading .npz, with NumPy on the other side."""

import io
import struct
import zipfile

import numpy as np
import pytest
from support.sources import assert_reads, every_type, refusal, sum_job

BOTH = pytest.mark.parametrize("save", [np.savez, np.savez_compressed])


def npy_bytes(array):
    buffer = io.BytesIO()
    np.save(buffer, array)
    return buffer.getvalue()


def write_zip(runner, members, method=zipfile.ZIP_DEFLATED):
    path = runner.folder / "a.npz"
    with zipfile.ZipFile(path, "w", method, compresslevel=1) as archive:
        for name, content in members:
            archive.writestr(name, content)
    return path


def patch_directory(path, at, value):
    """Changes a 32-bit field of the last member's entry."""
    data = bytearray(path.read_bytes())
    struct.pack_into("<I", data, data.rindex(b"PK\1\2") + at, value)
    path.write_bytes(data)


def test_two_small_arrays(runner):
    for save in (np.savez, np.savez_compressed):
        save(runner.folder / "a.npz", a=[1, 2, 3], b=[4, 5])
        assert runner.succeed(sum_job(path="a.npz", key="b"))["results"] == {"s": 9}


@BOTH
def test_every_type_in_every_layout(cpu, save):
    arrays = {"scalar é": np.array(1.5), "folder/empty": np.zeros((0, 2))}
    for name, values in every_type().items():
        arrays[name] = values
        arrays[f"{name}.F"] = np.array(values, values.dtype.newbyteorder(">"), order="F")
    save(cpu.folder / "a.npz", **arrays)
    assert_reads(cpu, [({"path": "a.npz", "key": key}, values) for key, values in arrays.items()])


def test_public_files(cpu, shared_data):
    carex, board = (shared_data / f"npy/{n}.npz" for n in ("carex_19_data", "chessboard_RGB_U8"))
    with np.load(carex) as first, np.load(board) as second:
        cases = [({"path": str(carex), "key": key}, first[key]) for key in first]
        assert_reads(cpu, [*cases, ({"path": str(board)}, second["arr_0"])], chunk_sizes=(None,))


@BOTH
def test_a_zip64_directory(cpu, save, monkeypatch):
    monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 10)
    save(cpu.folder / "a.npz", a=np.arange(3), b=np.arange(100))
    assert b"PK\6\6" in (cpu.folder / "a.npz").read_bytes()
    assert_reads(cpu, [({"path": "a.npz", "key": "b"}, np.arange(100))])


@pytest.mark.threads
@pytest.mark.parametrize("order", "CF")
def test_threads_share_a_deflated_member(sim, order):
    values = np.array(np.arange(600_000).reshape(-1, 3) % 1009, order=order)
    write_zip(sim, [("x.npy", npy_bytes(values))])
    job = sum_job(path="a.npz")
    job["operations"]["s"] = "sum(x[::97, 1] * arange(len(x[::97])))"
    record = sim.succeed(job, "--threads", 8, "--chunk-size", "300KiB")
    assert record["results"]["s"] == values[::97, 1] @ np.arange(len(values[::97]))


@pytest.mark.slow
def test_memory_is_flat_where_checkpoints_lie_far_apart(cpu):
    values = np.repeat(np.arange(40_000), 1000)
    with (
        zipfile.ZipFile(cpu.folder / "a.npz", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as file,
        file.open("x.npy", "w") as member,
    ):
        np.save(member, values)
    job = sum_job(path="a.npz")
    job["operations"]["s"] = "sum(x != arange(len(x)) // 1000)"
    record = cpu.succeed(job, "--threads", 4, "--chunk-size", "1500KiB")
    assert record["results"] == {"s": 0}
    assert record["peak_host_bytes"] < values.nbytes / 4


def test_a_wrong_crc_shows_even_if_little_is_read(cpu):
    path = write_zip(cpu, [("x.npy", npy_bytes(np.zeros(500_000)))])
    patch_directory(path, 16, 12345)
    message = cpu.refuse({"y": "x[:3]"}, {"x": {"path": "a.npz"}})
    assert "a.npz, member x.npy, byte " in message
    assert "CRC" in message
    assert not (cpu.folder / "out/y.npy").exists()


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("change, cause", [(-8, "holds less"), (8, "holds more")])
def test_a_stream_of_another_size(cpu, order, change, cause):
    content = npy_bytes(np.array(np.arange(20_000).reshape(-1, 2), order=order))
    path = write_zip(cpu, [("x.npy", (content + bytes(8))[: len(content) + change])])
    patch_directory(path, 24, len(content))
    assert cause in refusal(cpu, path="a.npz")


def test_damage_anywhere_is_refused_or_harmless(cpu):
    values = np.arange(3000) ** 2
    path = write_zip(cpu, [("x.npy", npy_bytes(values))])
    sound = path.read_bytes()
    statuses = set()
    for at in [*range(0, len(sound) - 80, 701), *range(len(sound) - 80, len(sound), 3)]:
        path.write_bytes(sound[:at] + bytes([sound[at] ^ 0x81]) + sound[at + 1 :])
        result = cpu.run(sum_job(path="a.npz"))
        assert result.returncode == 2 or result.record["results"] == {"s": values.sum()}, at
        statuses.add(result.returncode)
    assert statuses == {0, 2}


def test_sizes_that_lie(cpu):
    for method in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        patch_directory(write_zip(cpu, [("x.npy", npy_bytes(np.arange(3)))], method), 24, 2**31)
        assert "claims 2147483648 bytes" in refusal(cpu, path="a.npz")


@pytest.mark.filterwarnings("ignore:Duplicate name")
@pytest.mark.parametrize(
    "members, cause",
    [
        ([], "holds no arrays"),
        ([("archive/data.pkl", b"x")], "without .npy members"),
        ([("x.npy", b"")], "member x.npy: it is empty"),
        ([("x.npy", b"some text")], "member x.npy, byte 0: not a .npy file"),
        ([("x.npy", npy_bytes(np.arange(3))[:-1])], "truncated"),
        ([("x.npy", npy_bytes(np.array([{}])))], "pickled"),
        ([("x.npy", npy_bytes(np.arange(3)))] * 2, "two members named x.npy"),
        ([("xx.npy", npy_bytes(np.arange(3)))], "has no array 'x'"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_members(cpu, members, cause):
    write_zip(cpu, members)
    assert cause in refusal(cpu, path="a.npz", key="x")


def test_bad_archives(cpu):
    path = write_zip(cpu, [("x.npy", npy_bytes(np.arange(3)))], zipfile.ZIP_BZIP2)
    assert "method 12" in refusal(cpu, path="a.npz")
    path.write_bytes(path.read_bytes()[:-30])
    assert "truncated" in refusal(cpu, path="a.npz")
    path.write_bytes(b"")
    assert "empty" in refusal(cpu, path="a.npz")
