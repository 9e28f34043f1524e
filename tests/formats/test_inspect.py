"""gpubatch inspect, whose lines must work when pasted into a job."""

import json

import numpy as np
from safetensors.numpy import save_file

AWKWARD = [
    *["plain", "a/plain", "plain_2", "class", "007", "1e3", "true", "null", "~", "-", "", " x "],
    *["a: b", "a #b", "{a,b}", "$HOME", "it's", 'a "b" \\n', "two\nlines", "\x1b[0m\x85\u2028é"],
]


def test_lines_can_be_pasted(cpu):
    arrays = {key: np.array([i]) for i, key in enumerate(AWKWARD)}
    save_file(arrays, cpu.folder / "a, $b [1].safetensors")
    np.save(cpu.folder / "2026 #1.npy", [100])
    (cpu.folder / "plain.bin").write_bytes(bytes([101]))
    files = ["a, $b [1].safetensors", "2026 #1.npy", "plain.bin"]
    result = cpu.command("inspect", *files)
    assert result.returncode == 0, result.stderr
    assert "\x1b" not in result.stdout
    listings = map(json.loads, cpu.command("inspect", "--json", *files).stdout.split("\n")[:-1])
    expected = {}
    for listing in listings:
        for array in listing["arrays"]:
            assert f"\n  {array['line']}  # " in result.stdout
            unnamed = [101] if listing["format"] == "raw" else [100]
            value = unnamed if array["key"] is None else arrays[array["key"]].tolist()
            expected[array["line"].partition(":")[0]] = value
    assert len(expected) == len(AWKWARD) + 2
    outputs = "".join(f"  {name}: print\n" for name in expected)
    assert cpu.succeed(f"{result.stdout}outputs:\n{outputs}")["results"] == expected


def test_types_shapes_and_arrays_that_cannot_be_read(cpu):
    np.savez(cpu.folder / "a.npz", image=np.zeros((2, 3), ">u2"), names=np.array(["a"]))
    lines = cpu.command("inspect", "a.npz").stdout.splitlines()
    assert lines[:3] == [
        "datasets:",
        "  # a.npz: npz",
        "  image: {path: a.npz, key: image}  # uint16 (2, 3)",
    ]
    assert lines[3].startswith("  # cannot read 'names': ")
    image, names = json.loads(cpu.command("inspect", "a.npz", "--json").stdout)["arrays"]
    assert (image["dtype"], image["shape"], image["refusal"]) == ("uint16", [2, 3], None)
    assert "strings" in names["refusal"]


def test_a_bad_file_does_not_stop_the_others(cpu):
    np.save(cpu.folder / "a.npy", [1])
    result = cpu.command("inspect", "--json", "gone.npy", "a.npy")
    assert result.returncode == 2
    assert "cannot open gone.npy" in result.stderr
    gone, found = map(json.loads, result.stdout.splitlines())
    assert "cannot open" in gone["error"]
    assert (found["format"], found["error"]) == ("npy", None)
    assert "no data file is named" in cpu.command("inspect").stderr
