"""Which device each worker keeps its shard on. By default no two share a GPU."""

import os
import socket
from collections.abc import Mapping
from typing import NamedTuple, TypeAlias

from ._dask_workers import Workers
from ._devices import Device, devices
from ._errors import Error, refusal
from ._settings import get_setting

Devices: TypeAlias = str | Device | Mapping[str, str | Device] | None


class Choice(NamedTuple):
    name: str
    required: bool = True

    def device(self) -> Device:
        """On the worker. A GPU that nobody asked for may be busy or full."""
        try:
            return Device(self.name).default_queue.device
        except Error:
            if self.required:
                raise
            return Device("cpu")


class Offer(NamedTuple):
    """A worker's `device` setting, and its name for each GPU, by a name that all workers agree on."""

    setting: str
    gpus: dict[str, str]


def choose_devices(workers: Workers, wanted: Devices, operation: str) -> list[Choice]:
    if wanted is None:
        return share_out(workers.ask(operation, _offer))
    if not isinstance(wanted, Mapping):
        return [Choice(str(wanted))] * len(workers)
    if unnamed := [address for address in workers.addresses if address not in wanted]:
        raise refusal(operation, f"device has no entry for the worker {unnamed[0]!r}")
    return [Choice(str(wanted[address])) for address in workers.addresses]


def share_out(offers: list[Offer]) -> list[Choice]:
    """A worker's own setting decides. Each of the others takes the first GPU that nobody has, or else the CPU."""
    taken = {
        gpu for offer in offers for gpu, name in offer.gpus.items() if name in (offer.setting, f"{offer.setting}:0")
    }
    choices = []
    for offer in offers:
        if offer.setting != "auto":
            choices.append(Choice(offer.setting))
        elif free := [gpu for gpu in offer.gpus if gpu not in taken]:
            taken.add(free[0])
            choices.append(Choice(offer.gpus[free[0]], required=False))
        else:
            choices.append(Choice("cpu"))
    return choices


def _offer() -> Offer:
    setting = get_setting("device")
    names = [] if setting == "cpu" else [device.id for device in devices() if device.is_gpu]
    visible = os.environ.get("CUDA_VISIBLE_DEVICES", "").replace(",", " ").split() or range(len(names))
    return Offer(setting, {f"{socket.gethostname()}/{gpu}": name for gpu, name in zip(visible, names, strict=False)})
