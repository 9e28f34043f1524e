"""Reading HDF5 and NeXus files that h5py wrote."""

import fcntl
import json
import os
import resource
import zlib

import h5py
import numpy as np
import pytest
from numpy.testing import assert_allclose
from support.examples import load_example
from support.runner import assert_same_bits

DTYPES = ["?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8", "c8", "c16"]


def sample(shape, dtype="f4"):
    values = np.random.default_rng(1).integers(0, 120, (2, *shape))
    dtype = np.dtype(dtype)
    numbers = {"b": values[0] % 2, "c": values[0] + 1j * values[1]}.get(dtype.kind, values[0])
    return np.asarray(numbers).astype(dtype)


def create(runner, name="a.h5", **options):
    return h5py.File(runner.folder / name, "w", **options)


def assert_reads_as_h5py(runner, *options, path="a.h5", keys=None, **keywords):
    with h5py.File(runner.folder / path) as file:
        expected = {key: np.asarray(file[key][()]) for key in keys or file}
    datasets = {f"x{i}": {"path": str(path), "key": key} for i, key in enumerate(expected)}
    results = runner.evaluate({f"{x}_copy": x for x in datasets}, datasets, *options, **keywords)
    for (key, array), result in zip(expected.items(), results.values(), strict=True):
        dtype = np.dtype("f4" if array.dtype.char == "e" else array.dtype.char)
        assert_same_bits(result, array.astype(dtype), key)


def read_default(runner, path="a.h5"):
    return runner.evaluate({"y": "x"}, {"x": {"path": path}})["y"]


def refusal(runner, key="x", path="a.h5"):
    message = runner.refuse({"y": "x"}, {"x": {"path": path, **({"key": key} if key else {})}})
    assert path in message
    assert "HDF5-DIAG" not in message
    return message


def create_low_level(file, name, array, *settings, stored_type=None):
    """Each setting is a method of the creation properties, and its arguments."""
    properties = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
    for method, *arguments in settings:
        getattr(properties, method)(*arguments)
    space = h5py.h5s.create_simple(array.shape)
    stored_type = stored_type or h5py.h5t.py_create(array.dtype)
    h5py.h5d.create(file.id, name.encode(), stored_type, space, properties)
    file[name][...] = array


def overwrite(path, offset, data):
    with open(path, "r+b") as file:
        file.seek(offset)
        file.write(data)


def test_on_every_back_end(runner):
    with create(runner) as file:
        file["plain"] = sample((300, 7), ">i2")
        file.create_dataset("packed", data=sample((300, 7)), chunks=(64, 3), compression="gzip")
    assert_reads_as_h5py(runner, chunk_sizes=(None, "1KiB"))


@pytest.mark.parametrize("order", "<>")
def test_types(cpu, order):
    with create(cpu) as file:
        for code in DTYPES:
            array = sample((9, 5), order + code)
            file[code] = array
            file.create_dataset(f"{code} shuffled", data=array, chunks=(4, 3), shuffle=True)
        states = h5py.enum_dtype({"off": 0, "on": 1, "broken": 7}, basetype=order + "i2")
        file.create_dataset("enumeration", data=[0, 7, 1], dtype=states)
        twelve_bits = (h5py.h5t.STD_I16LE if order == "<" else h5py.h5t.STD_I16BE).copy()
        twelve_bits.set_precision(12)
        twelve_bits.set_offset(3)
        create_low_level(file, "12 bits", sample((9,), "i2") - 60, stored_type=twelve_bits)
    assert_reads_as_h5py(cpu)


@pytest.mark.parametrize("version, user_block", [("earliest", 0), ("v110", 2048)])
def test_layouts_and_filters(cpu, version, user_block):
    array = sample((23, 11, 7), "i4")
    with create(cpu, libver=(version, "v110"), userblock_size=user_block) as file:
        file["contiguous"], file["scalar"], file["empty"] = array, 2.5, np.zeros((0, 3))
        create_low_level(file, "compact", array, ("set_layout", h5py.h5d.COMPACT))
        for name, options in {
            "chunked": {},
            "gzip": {"compression": "gzip"},
            "all three": {"compression": "gzip", "shuffle": True, "fletcher32": True},
            "growing": {"maxshape": (23, None, 7), "compression": "gzip"},
            "growing twice": {"maxshape": (None, None, 7)},
            "one chunk": {"chunks": array.shape, "compression": "gzip"},
            "chunk past the end": {"chunks": (40, 20, 3), "maxshape": (None, 20, 7)},
            "scale and offset": {"scaleoffset": 0},
            "szip": {"compression": "szip"},
        }.items():
            file.create_dataset(name, data=array, **{"chunks": (5, 4, 3), **options})
        netcdf_order = ("set_fletcher32",), ("set_shuffle",), ("set_deflate", 4)
        create_low_level(
            file, "netcdf", array.astype("f8"), ("set_chunk", (5, 4, 3)), *netcdf_order
        )
        for byte in (0, 1, 255):
            bytes_ = np.full(2002, byte, "u1")
            file.create_dataset(
                f"odd checksum {byte}", data=bytes_, chunks=(1001,), fletcher32=True
            )
        file.create_dataset("eight axes", data=sample((3,) * 8, "u1"), chunks=(2,) * 8)
        skipping = file.create_dataset("skips", data=np.arange(8), chunks=(4,), compression="gzip")
        skipping.id.write_direct_chunk((4,), np.arange(4).tobytes(), filter_mask=1)
    assert_reads_as_h5py(cpu)


def test_ranges_that_start_and_end_anywhere(cpu):
    array = sample((7, 5, 6, 11))
    with create(cpu) as file:
        file.create_dataset("x", data=array, chunks=(3, 2, 4, 5), compression="gzip")
    operations, datasets = {"y": "reshape(x, (-1,))[13:-17]"}, {"x": {"path": "a.h5"}}
    result = cpu.evaluate(operations, datasets, chunk_sizes=(None, 148, 1900))["y"]
    assert_same_bits(result, array.ravel()[13:-17])


def test_unwritten_elements_are_fill_values(cpu):
    with create(cpu, userblock_size=512) as file:
        file.create_dataset("contiguous", (9, 4), "f4", fillvalue=np.nan)
        file.create_dataset("no chunk", (9, 4), ">i4", chunks=(2, 3), fillvalue=-7)
        for name, options in {
            "zero": {},
            "gzip": {"fillvalue": 3, "compression": "gzip"},
            "never": {"fillvalue": 3, "fill_time": "never"},
        }.items():
            file.create_dataset(name, (9, 4), "i2", chunks=(2, 3), **options)[4:6, :3] = 9
    assert_reads_as_h5py(cpu)


def test_links(cpu):
    (cpu.folder / "scan").mkdir()
    with create(cpu, "scan/frames.h5", userblock_size=512) as file:
        file["group/plain"] = sample((50, 3))
        file.create_dataset("packed", data=sample((50, 3)), compression="gzip")
    with create(cpu, "scan/a.h5") as file:
        file["own"] = np.arange(5)
        file["soft"] = h5py.SoftLink("/own")
        file["group"] = h5py.ExternalLink("frames.h5", "/group")
        file["packed"] = h5py.ExternalLink("/where/it/once/was/frames.h5", "/packed")
        file["dangling"] = h5py.SoftLink("/nothing")
        file["circle"] = h5py.SoftLink("/circle")
    (cpu.folder / "a.h5").symlink_to("scan/a.h5")
    for path in ("scan/a.h5", "a.h5"):
        assert_reads_as_h5py(cpu, path=path, keys=["/soft", "group/plain", "packed"])
    assert "follows a link to '/nothing', which is missing" in refusal(cpu, "dangling")
    assert "follows a link to '/circle'" in refusal(cpu, "circle")
    (cpu.folder / "scan/frames.h5").unlink()
    assert "'/group' in frames.h5, which is missing" in refusal(cpu, "group/plain")
    os.mkfifo(cpu.folder / "scan/frames.h5")
    assert "'/packed' in /where/it/once/was/frames.h5" in refusal(cpu, "packed")


def create_virtual(runner, names, part=slice(None)):
    """Each source gives one row; one more row is mapped to nothing."""
    layout = h5py.VirtualLayout((len(names) + 1, len(range(6)[part])), "f4")
    for i, name in enumerate(names):
        source = h5py.VirtualSource(name, "x", (6,))
        layout[i] = source if part == slice(None) else source[part]
    with create(runner) as file:
        file.create_virtual_dataset("x", layout, fillvalue=-1)


def create_sources(runner, count):
    for i in range(count):
        with create(runner, f"{i}.h5") as file:
            file.create_dataset("x", data=np.arange(6, dtype=">f4") + i, compression="gzip")
    return [f"{i}.h5" for i in range(count)]


@pytest.mark.parametrize("part", [slice(None), slice(1, 6, 2)])
def test_virtual_datasets(cpu, part):
    create_virtual(cpu, create_sources(cpu, 3), part)
    assert_reads_as_h5py(cpu)
    with create(cpu, "1.h5") as file:
        file.create_dataset("x", data=np.zeros(4, "f4"), maxshape=(None,))
    assert "its source 'x' in 1.h5 does not have the shape that is mapped" in refusal(cpu)
    with create(cpu, "1.h5") as file:
        file.create_dataset("x", data=np.zeros(6, "f4"), compression="lzf")
    assert "in 1.h5 needs the HDF5 filter 32000" in refusal(cpu)
    create(cpu, "1.h5").close()
    assert "its source 'x' in 1.h5 cannot be opened" in refusal(cpu)
    (cpu.folder / "1.h5").unlink()
    assert "its source file 1.h5 is missing" in refusal(cpu)


def test_virtual_dataset_that_is_its_own_source(cpu):
    layout = h5py.VirtualLayout((6,), "f4")
    layout[:] = h5py.VirtualSource(".", "x", (6,))
    with create(cpu) as file:
        file.create_virtual_dataset("x", layout)
    assert "form a circle" in refusal(cpu)


def test_virtual_datasets_that_grow(cpu):
    create_sources(cpu, 2)

    def endless(block):
        space = h5py.h5s.create_simple((6,), (h5py.h5s.UNLIMITED,))
        space.select_hyperslab((0,), (h5py.h5s.UNLIMITED,), (block,), (block,))
        return space

    with create(cpu) as file:
        for key, target, name, taken in [
            (b"growing", endless(1), b"1.h5", endless(1)),
            (b"pattern", endless(6), b"%b.h5", h5py.h5s.create_simple((6,))),
        ]:
            properties = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
            properties.set_virtual(target, name, b"x", taken)
            h5py.h5d.create(file.id, key, h5py.h5t.IEEE_F32LE, target, properties)
    assert_reads_as_h5py(cpu, keys=["growing"])
    assert "names its sources by a pattern" in refusal(cpu, "pattern")


def test_a_glob_of_files(cpu):
    create_sources(cpu, 12)
    stacked = cpu.evaluate({"y": "x"}, {"x": {"path": "*.h5", "stack": True}})["y"]
    assert stacked.tolist() == [list(range(i, i + 6)) for i in range(12)]


def test_running_out_of_descriptors_gives_no_fill_values(cpu):
    create_virtual(cpu, create_sources(cpu, 40))
    result = cpu.run(
        cpu.job_for({"y": "x"}, {"x": {"path": "a.h5"}}),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (30, 30)),
    )
    assert result.returncode == 4
    assert "Too many open files" in result.stderr


@pytest.mark.parametrize("text", [str, np.bytes_])
def test_nexus_default(cpu, text):
    with create(cpu, "a.nxs") as file:
        for i, entry in enumerate(("first", "second")):
            file[f"{entry}/plot/counts"], file[f"{entry}/plot/angle"] = [i, i], [5, 6]
            file[entry].attrs["NX_class"] = text("NXentry")
            file[f"{entry}/plot"].attrs.update(NX_class=text("NXdata"), signal=text("counts"))
    assert "give 'key' as one of 'first/plot/angle'" in refusal(cpu, None, "a.nxs")
    with h5py.File(cpu.folder / "a.nxs", "r+") as file:
        file.attrs["default"] = text("second")
    assert read_default(cpu, "a.nxs").tolist() == [1, 1]
    with h5py.File(cpu.folder / "a.nxs", "r+") as file:
        del file.attrs["default"], file["second"]
    assert read_default(cpu, "a.nxs").tolist() == [0, 0]


def test_only_array_of_a_locked_file_known_by_its_content(cpu):
    with create(cpu, "scan.dat", userblock_size=1024) as file:
        file["deep/down/x"] = [1, 2, 3]
    with open(cpu.folder / "scan.dat") as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        assert read_default(cpu, "scan.dat").tolist() == [1, 2, 3]


def test_arrays_that_are_refused(cpu):
    with create(cpu) as file:
        file["text"], file["bytes"] = "title", np.array([b"a", b"b"])
        file["records"] = np.zeros(3, [("re", "f4"), ("im", "f4")])
        file["long"] = np.zeros(3, np.longdouble)
        file["null"], file["nine"] = h5py.Empty("f4"), np.zeros((1,) * 9)
        file["group/counts"] = [1]
        file.create_dataset("huge", (2**30, 2**30), "f4", chunks=(1, 1))
        file.create_dataset("lzf", data=np.zeros(99), compression="lzf")
        file.create_dataset("outside", (4,), "f4", external="elements.bin")
    for key, cause in {
        "text": "'text' holds strings",
        "bytes": "'bytes' holds strings",
        "records": "a compound type",
        "long": "floats of an unusual width",
        "null": "null dataspace",
        "nine": "has 9 dimensions",
        "huge": "more than 2^48 elements",
        "lzf": "needs the HDF5 filter 32000 (lzf)",
        "outside": "format: raw",
        "group": "'group' is a group, not an array",
        "group/count": "did you mean 'group/counts'?",
    }.items():
        assert cause in refusal(cpu, key)


def test_files_that_are_refused(cpu):
    with create(cpu) as file:
        file["x"] = np.zeros(12345, "u1")
    whole = (cpu.folder / "a.h5").read_bytes()
    length = (12345).to_bytes(8, "little")
    for content, cause in [
        (b"", "empty"),
        (b"1,2,3\n" * 200, "not an HDF5 file"),
        (whole[:-1], f"byte {len(whole) - 1}: the file is truncated"),
        (whole[:20], "a.h5"),
        (whole[:8] + b"\xff" * 4000, "cannot read it as HDF5"),
        (whole.replace(length * 2, (2**40).to_bytes(8, "little") * 2), "'x'"),
    ]:
        (cpu.folder / "a.h5").write_bytes(content)
        assert cause in refusal(cpu)


@pytest.mark.parametrize(
    "options, stored, cause",
    [
        ({"compression": "gzip"}, b"not gzip", "does not inflate to 4000 bytes"),
        ({"compression": "gzip"}, zlib.compress(bytes(3999)), "does not inflate"),
        ({"compression": "gzip"}, zlib.compress(bytes(4001)), "does not inflate"),
        ({"compression": "gzip"}, b"x", "1 compressed bytes cannot hold its 4000"),
        ({"fletcher32": True}, bytes(4003) + b"\1", "checksum does not match"),
        ({"fletcher32": True}, b"x", "too short for a checksum"),
        ({"shuffle": True}, bytes(3996), "holds 3996 bytes, not 4000"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_damaged_chunk(cpu, options, stored, cause):
    with create(cpu) as file:
        dataset = file.create_dataset("x", data=sample((300, 10)), chunks=(100, 10), **options)
        dataset.id.write_direct_chunk((200, 0), stored)
        offset = dataset.id.get_chunk_info_by_coord((200, 0)).byte_offset
    message = refusal(cpu)
    assert f"the chunk at [200, 0] (byte {offset}) is damaged" in message
    assert cause in message


def test_damaged_index_is_not_taken_for_unwritten_chunks(cpu):
    with create(cpu) as file:
        file.create_dataset("x", data=np.arange(100), chunks=(10,))
    path = cpu.folder / "a.h5"
    overwrite(path, path.read_bytes().index(b"TREE\1"), b"BUSH")
    assert "cannot find the chunk at [0]" in refusal(cpu)


@pytest.mark.threads
def test_threads_share_chunks(cpu):
    array = sample((12, 256, 512))
    with create(cpu) as file:
        for name, chunks in {"small": (5, 50, 60), "large": (3, 256, 512)}.items():
            file.create_dataset(name, data=array, chunks=chunks, compression=1, shuffle=True)
        file.create_dataset("plain", data=array, chunks=(7, 256, 400))
        file.create_dataset("library", data=array.astype("i4"), chunks=(2, 99, 99), scaleoffset=0)
    assert_reads_as_h5py(cpu, "--threads", 8)


@pytest.mark.slow
@pytest.mark.parametrize("chunks", [(1, 1024, 1024), (96, 64, 64)])
def test_memory_stays_flat(cpu, chunks):
    """In the second case, the chunks that one frame crosses hold the whole array."""
    shape = (96, 1024, 1024)
    depth = np.arange(chunks[0], dtype="i4")[:, None, None]
    stored = zlib.compress(np.broadcast_to(depth + 1, chunks).tobytes())
    with create(cpu) as file:
        dataset = file.create_dataset("x", shape, "i4", chunks=chunks, compression="gzip")
        for part in dataset.iter_chunks():
            dataset.id.write_direct_chunk([axis.start for axis in part], stored)
    job = cpu.job_for({"y": "max(x, axis=(1, 2))"}, {"x": {"path": "a.h5"}})
    record = cpu.succeed(job, "--validate", "off", "--chunk-size", "4MiB", "--threads", 4)
    assert np.load(cpu.folder / "out/y.npy").tolist() == [i % chunks[0] + 1 for i in range(96)]
    assert record["peak_host_bytes"] < 200 << 20


@pytest.mark.slow
def test_the_cache_counts_against_the_budget(cpu):
    """The chunks that one frame crosses hold 64 MiB."""
    stored = zlib.compress(np.ones((16, 64, 64), "i4").tobytes())
    with create(cpu) as file:
        dataset = file.create_dataset(
            "x", (16, 1024, 1024), "i4", chunks=(16, 64, 64), compression=1
        )
        for part in dataset.iter_chunks():
            dataset.id.write_direct_chunk([axis.start for axis in part], stored)
    job = {"datasets": {"x": "a.h5"}, "operations": {"y": "sum(x)"}, "outputs": {"y": "print"}}
    record = cpu.succeed(job, "--host-memory", "64MiB", "--threads", 4)
    assert record["results"]["y"] == 2**24
    assert record["peak_host_bytes"] <= 64 << 20
    plan = json.loads(cpu.command("check", "job.yaml", "--json", "--host-memory", "64MiB").stdout)
    assert plan["bytes"]["host_memory"] > 32 << 20


def test_tooth(cpu, shared_data):
    path = shared_data / "hdf5/tooth.h5"
    keys = [f"/exchange/{name}" for name in ("data", "data_dark", "data_white", "theta")]
    assert_reads_as_h5py(cpu, path=path, keys=keys)
    assert "holds strings" in refusal(cpu, "exchange/title", str(path))


def test_tomography_example_on_tooth(runner, shared_data):
    path = shared_data / "hdf5/tooth.h5"
    keys = {
        "data": "/exchange/data",
        "dark": "/exchange/data_dark",
        "white": "/exchange/data_white",
    }
    steps = load_example("tomography")["operations"]
    correction = {name: steps[name] for name in ("floor_level", "beam", "absorption", "deepest")}
    results = runner.evaluate(correction, {x: {"path": str(path), "key": keys[x]} for x in keys})
    with h5py.File(path) as file:
        data, dark, white = (file[key][()].astype("f8") for key in keys.values())
    dark, white = dark.mean(axis=0), white.mean(axis=0)
    expected = -np.log(np.maximum((data - dark) / (white - dark), 1e-6))
    assert_allclose(results["absorption"], expected, rtol=0, atol=1e-6)
    assert results["deepest"] == results["absorption"].max()
