"""Reads a launch shape from the command line, and refuses one that no GPU would launch."""

import math
import re

from sassline.errors import UserError
from sassline.lookup.chip_names import capability
from sassline_core.hardware.chips import CHIPS, WARP_SIZE, dotted
from sassline_core.hardware.occupancy import causes
from sassline_core.hardware.occupancy.calculator import Grid, Shape, fit, warps_by_registers
from sassline_core.hardware.sm import KIB, MAX_BARRIERS, MAX_REGISTERS, MAX_THREADS

_DIMENSION = r"[0-9]{1,10}"
_CROSSED = re.compile(rf"{_DIMENSION}(?:[x*]{_DIMENSION}){{0,2}}")
_AS_NCU_PRINTS = re.compile(rf"\({_DIMENSION}(?:,{_DIMENSION}){{0,2}}\)")
_BYTES = re.compile(r"([0-9]{1,9})(?:b|bytes?)?|([0-9]{1,6}(?:\.[0-9]{1,9})?)(k|kib|kb|kbytes?)")


def shape_of(cc: str, threads: str, registers: int, shared: str, barriers: int, carve_out_pct: int | None) -> Shape:
    shape = Shape(_capability(cc), threads_of(threads), registers, bytes_of(shared), barriers)
    sm = shape.sm
    _check_range("--registers", registers, 1, MAX_REGISTERS)
    _check_range("--barriers", barriers, 0, MAX_BARRIERS)
    _check_range(f"on {dotted(shape.cc)}, --shared", shape.shared_bytes, 0, sm.max_shared - sm.reserved_shared)
    if not fit(shape).limits[causes.REGISTERS]:
        most = warps_by_registers(shape.allocated_registers) * WARP_SIZE
        raise UserError(f"this block cannot be launched: at {registers} registers an SM holds only {most} threads")
    return shape if carve_out_pct is None else shape._replace(carve_out_bytes=carve_out_pct * sm.max_shared // 100)


def grid_of(shape: Shape, blocks: str | None, sms: int | None) -> Grid | None:
    """One whole wave, if only the SMs are given."""
    if sms is None:
        if blocks is not None:
            raise UserError("--grid needs --sms, because GPUs of one compute capability differ in size")
        return None
    slots = sms * fit(shape).blocks
    return Grid(slots if blocks is None else _volume("--grid", blocks), sms, slots)


def threads_of(text: str) -> int:
    _check_range("--threads", threads := _volume("--threads", text), 1, MAX_THREADS)
    return threads


def _check_range(option: str, number: int, least: int, most: int) -> None:
    if not least <= number <= most:
        raise UserError(f"{option} must be from {least} to {most}, not {number}")


def _capability(text: str) -> int:
    if (cc := capability(text)) is None or cc not in CHIPS:
        raise UserError(f"--cc must be one of {', '.join(map(dotted, CHIPS))}, not {text!r}")
    return cc


def _volume(option: str, text: str) -> int:
    """A bare comma is refused: 1,024 could be one number or two."""
    compact = re.sub(r"\s*([x*,()])\s*", r"\1", text.strip().lower())
    if not _CROSSED.fullmatch(compact) and not _AS_NCU_PRINTS.fullmatch(compact):
        raise UserError(f"{option} must look like 1024, 32x32 or (32, 32, 1), not {text!r}")
    if not (volume := math.prod(map(int, re.findall(_DIMENSION, compact)))):
        raise UserError(f"{option} must not be 0")
    return volume


def bytes_of(text: str) -> int:
    found = _BYTES.fullmatch(text.replace(" ", "").lower())
    if not found:
        raise UserError(f"--shared must look like 4096 or 48KiB, not {text!r}")
    if found[1]:
        return int(found[1])
    if found[3].startswith("kb"):
        raise UserError(f"--shared {text!r} is ambiguous: ncu's Kbyte is 1000 bytes, CUDA's KB 1024. Give bytes or KiB")
    return math.ceil(float(found[2]) * KIB)
