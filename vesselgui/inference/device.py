"""Choose where a network runs, and in what precision."""

import threading
from functools import cache

import torch

from vesselgui.errors import UsageError

# One for all models: two threads on Apple's GPU can kill the process (pytorch#197805).
GPU_TURN = threading.Lock()


def choose_device(name: str = "auto") -> torch.device:
    accelerator = torch.accelerator.current_accelerator(check_available=True)
    if name == "auto":
        return accelerator or torch.device("cpu")
    kind, _, index = name.partition(":")
    if name == "cpu":
        return torch.device(name)
    present = [str(number) for number in range(torch.accelerator.device_count())]
    if not (accelerator and kind == accelerator.type and index in ("", *present)):
        choices = f"auto, cpu or {accelerator.type}" if accelerator else "auto or cpu"
        raise UsageError(f"This computer has no device {name!r}. Use {choices}.")
    return torch.device(name)


@cache
def fastest_precision(device: torch.device) -> torch.dtype:
    """bfloat16 where the hardware has it. Emulated, it is slower than float32."""
    if device.type == "cuda":
        with torch.cuda.device(device):
            native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        abilities = torch.cpu.get_capabilities()
        native = device.type == "cpu" and any(map(abilities.get, ("avx512_bf16", "amx_bf16")))
    return torch.bfloat16 if native else torch.float32


def describe(device: torch.device) -> str:
    if device.type == "cuda":
        return f"GPU ({torch.cuda.get_device_name(device)})"
    return "Apple GPU" if device.type == "mps" else device.type.upper()
