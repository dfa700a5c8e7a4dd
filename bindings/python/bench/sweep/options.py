"""The command line that the sweep's scripts share."""

import argparse
import importlib.util

import kernlet as kl

from .cases import MAKERS


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def usable_device(name: str) -> str:
    if name == "cuda":
        try:
            kl.Device(name)
        except kl.Error as error:
            raise argparse.ArgumentTypeError(error.message) from None
        if importlib.util.find_spec("torch") is None:
            raise argparse.ArgumentTypeError("the GPU's peer is PyTorch, which is not installed")
    return name


def sweep_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("device", choices=["cpu", "cuda"], type=usable_device)
    parser.add_argument("--seed", type=int, default=1, help="by default 1")
    parser.add_argument(
        "--ops", nargs="+", choices=list(MAKERS), default=list(MAKERS), help="leave out the others' cases"
    )
    return parser
