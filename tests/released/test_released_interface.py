"""What scripts rely on in release 0.2.0 is still there. Later versions may add to it."""

import json

import pytest
from released import observe

# These are null on one machine and filled on another, so only their presence is compared.
DEPENDS_ON_HOST = {"versions.driver", "versions.cuda", "versions.nvrtc"}


def types_by_path(command):
    types = {}
    for kind, paths in sorted(command.get("fields", {}).items()):
        for path in paths.split():
            types[path] = f"{types[path]} or {kind}" if path in types else kind
    return types


def losses(released, now):
    """Lists what the commands of `now` have lost or changed."""
    found = []
    for label, old in released.items():
        new = now[label]
        found += [
            f"{label}: {key} was {old[key]}, is {new[key]}"
            for key in ("exit", "statuses")
            if old[key] != new[key]
        ]
        fields = types_by_path(new)
        for path, types in sorted(types_by_path(old).items()):
            if path not in fields:
                found.append(f"{label}: {path} is gone")
            elif fields[path] != types and path not in DEPENDS_ON_HOST:
                found.append(f"{label}: {path} was {types}, is {fields[path]}")
    return found


@pytest.mark.parametrize("backend", ["cpu", "sim"])
def test_json_fields_and_exit_statuses(request, backend):
    now = observe.interface_of(request.getfixturevalue(backend))
    assert losses(observe.stored(f"interface-{backend}.yaml"), now) == []


def test_a_field_may_be_added_but_not_lost_or_retyped():
    old = {"exit": 0, "statuses": ["ok"], "fields": {"integer": "a", "string": "b c"}}
    new = {"exit": 4, "statuses": ["ok"], "fields": {"float": "a", "string": "c d"}}
    assert losses({"run": old}, {"run": new}) == [
        "run: exit was 0, is 4",
        "run: a was integer, is float",
        "run: b is gone",
    ]


def test_flags(cpu):
    now = observe.flags_of(cpu)
    for command, flags in observe.stored("flags.yaml").items():
        assert set(flags) - set(now[command]) == set(), command


def test_operations_keep_their_arguments(cpu):
    """A later signature may have further arguments at its end."""
    now = observe.operations_of(cpu)
    for signature in observe.stored("operations.yaml"):
        longer = signature.removesuffix(")") + ", "
        assert any(text == signature or text.startswith(longer) for text in now), signature


def test_config_keys(cpu):
    config = observe.FIXTURES / "config.yaml"
    job = cpu.write({"datasets": {"x": {"values": 1}}, "outputs": {"x": "print"}})
    result = cpu.command("run", job, "--config", config, "--json")
    assert result.returncode == 0, result.stderr
    record = json.loads(result.stdout)
    assert [(each["device"], each["threads"]) for each in record["workers"]] == [("cpu", 3)]
    assert record["cost"]["price_per_hour"] == 2.5
