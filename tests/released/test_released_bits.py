"""Every operation of release 0.2.0 still gives the bits that it gave, by every route."""

import ast

import pytest
from released import observe

SYMBOLS = {
    ast.Add: "a + b",
    ast.Sub: "a - b",
    ast.Mult: "a * b",
    ast.Div: "a / b",
    ast.FloorDiv: "a // b",
    ast.Mod: "a % b",
    ast.Pow: "a ** b",
    ast.MatMult: "a @ b",
    ast.USub: "-x",
    ast.UAdd: "+x",
    ast.Invert: "~x",
    ast.Not: "not x",
    ast.Eq: "a == b",
    ast.NotEq: "a != b",
    ast.Lt: "a < b",
    ast.LtE: "a <= b",
    ast.Gt: "a > b",
    ast.GtE: "a >= b",
    ast.BitAnd: "a & b",
    ast.BitOr: "a | b",
    ast.BitXor: "a ^ b",
    ast.LShift: "a << b",
    ast.RShift: "a >> b",
    ast.And: "a and b",
    ast.Or: "a or b",
    ast.Subscript: "x[start:stop:step, i, ..., None]",
}


def spelling(node):
    """How `gpubatch ops` writes the operation that a node uses, without its arguments."""
    if isinstance(node, ast.Call):
        return f"{node.func.id}("
    if isinstance(node, ast.Attribute):
        return f"x.{node.attr}"
    return node.id if isinstance(node, ast.Name) else SYMBOLS.get(type(node))


def test_every_released_operation_has_a_digest():
    used = {
        spelling(node)
        for family in observe.FAMILIES
        for expression in observe.stored_digests(family)
        for node in ast.walk(ast.parse(expression))
    }
    released = {"".join(text.partition("(")[:2]) for text in observe.stored("operations.yaml")}
    assert len(released) == 123
    assert released - used == set()


@pytest.mark.parametrize("family", observe.FAMILIES)
def test_digests_of_generated_inputs(hardware, family):
    released = observe.stored_digests(family)
    assert observe.digests_of(hardware, list(released)) == released


@pytest.mark.parametrize("family", observe.FAMILIES)
def test_digests_of_files_in_small_chunks(hardware, family):
    released = observe.stored_digests(family)
    options = ("--chunk-size", "96KiB")
    assert observe.digests_of(hardware, list(released), *options, from_files=True) == released
