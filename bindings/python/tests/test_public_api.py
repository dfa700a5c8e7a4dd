"""The public names are frozen: public_api.txt may only grow. Running this file prints its lines."""

import enum
import importlib.util
import inspect
from pathlib import Path

import kernlet as kl

BASELINE = Path(__file__).with_name("public_api.txt")
ARITHMETIC = (
    "matmul",
    "add",
    "sub",
    "mul",
    "truediv",
    "floordiv",
    "mod",
    "pow",
    "and",
    "or",
    "xor",
    "lshift",
    "rshift",
)
PROTOCOLS = {
    *("__array__", "__bool__", "__cuda_array_interface__", "__cuda_stream__", "__dlpack__", "__dlpack_device__"),
    *("__enter__", "__exit__", "__float__", "__getitem__", "__int__", "__iter__", "__len__", "__setitem__"),
    *("__complex__", "__copy__", "__deepcopy__", "__index__", "__contains__", "__divmod__", "__rdivmod__"),
    *(f"__{name}__" for name in ("neg", "pos", "abs", "invert", "lt", "le", "gt", "ge")),
    *(f"__{form}{name}__" for form in ("", "r", "i") for name in ARITHMETIC),
}
HAS_DASK = importlib.util.find_spec("distributed") is not None
MADE_BY_THE_PACKAGE = (kl.Array, kl.Kernel)


def parameters(name, function):
    """A line for each, so that a new one is an addition. The required ones share a line too, so that one is not."""
    listed = [each for each in inspect.signature(function).parameters.values() if each.name != "self"]
    yield f"{name}({', '.join(each.name for each in listed if each.default is each.empty)})"
    for place, each in enumerate(listed):
        position = "" if each.kind in (each.KEYWORD_ONLY, each.VAR_KEYWORD) else f" {place}"
        default = "" if each.default is each.empty else f" = {each.default!r}"
        yield f"{name} {each.kind.description}{position}: {each.name}{default}"


def members(name, cls):
    ours = [base for base in cls.__mro__ if base.__module__.startswith("kernlet")]
    yield from (f"{name} is a {base.__name__}" for base in cls.__mro__[1:] if issubclass(base, Exception))
    if issubclass(cls, enum.Enum):
        yield from (f"{name}.{member.name} = {member.value}" for member in cls)
        return
    if cls not in MADE_BY_THE_PACKAGE:
        yield from parameters(name, cls)
    for member in sorted({key for base in ours for key in vars(base) if key in PROTOCOLS or key[0] != "_"}):
        yield from describe(f"{name}.{member}", getattr(cls, member))


def describe(name, value):
    if inspect.isfunction(value) or inspect.ismethod(value):
        yield from parameters(name, value)
    else:
        yield name
        if inspect.isclass(value):
            yield from members(name, value)


def surface():
    names = sorted({*kl.__all__, *(name for name in vars(kl) if not name.startswith("_"))} - {"dask"})
    values = {name: getattr(kl, name) for name in names}
    values |= {f"random.{name}": getattr(kl.random, name) for name in kl.random.__all__}
    if HAS_DASK:
        dask = importlib.import_module("kernlet.dask")
        values |= {f"dask.{name}": getattr(dask, name) for name in dask.__all__}
    return [line for name, value in values.items() for line in describe(name, value)]


def test_nothing_is_removed_or_changed():
    recorded = {line for line in BASELINE.read_text().splitlines() if HAS_DASK or not line.startswith("dask.")}
    assert sorted(recorded - set(surface())) == []


def test_additions_are_recorded():
    assert sorted(set(surface()) - set(BASELINE.read_text().splitlines())) == []


if __name__ == "__main__":
    print(*surface(), sep="\n")
