"""Advice on atomics that queue for one address."""

from sassline_core.advice.kernel import ACCESSES, CODE, Kernel
from sassline_core.advice.memory import is_scattered
from sassline_core.advice.proposal import Proposal
from sassline_core.advice.record import Kind, Remedy
from sassline_core.base.records import Record
from sassline_core.base.wording import scaled
from sassline_core.hardware.chips import WARP_SIZE
from sassline_core.launch.accesses import Access
from sassline_core.launch.traffic import SECTOR_BYTES
from sassline_core.model.demand import ATOMICS, HOT_ATOMICS
from sassline_core.model.policies import ATOMIC_WAYS, CONTENDED_TURNS, MOST_COMBINED
from sassline_core.sass.opcodes import ATOMIC


class Updates(Record):
    updates: float

    def words(self, form: str | None) -> str:
        return f"{scaled(self.updates)} atomic updates queue for a few addresses in {form} memory."


def _contention(kernel: Kernel) -> Proposal | None:
    """Each block combines its updates first. In shared memory, each warp or lane gets its own copy."""
    code, is_hot = kernel.code, bool(kernel.demand.busy.get(HOT_ATOMICS))
    atomics = [a for a in kernel.accesses if a.kind == ATOMIC]
    queued = {
        a.at: a.threads for a in atomics if a.sectors and (_collides(a) or (is_hot and not _is_a_flush(a, kernel)))
    }
    colliding = {a.at: a.threads for a in atomics if a.shared_wavefronts > ATOMIC_WAYS * a.ideal_wavefronts}
    retried: dict[int, float] = {}
    for each in atomics:
        if each.at in queued or each.shared_wavefronts:
            retried.update(_retries(kernel, each.at))
    if not (queued or colliding or retried):
        return None
    updates = sum(queued.values())
    left = min(1.0, max(kernel.grid.blocks / updates, 1 / MOST_COMBINED)) if updates else 1.0

    def combined(each: Access) -> Access:
        if each.at in queued:
            return each._replace(lines=each.lines * left, sectors=each.sectors * left)
        tries = 1 - retried.get(each.at, 0) / code.warps[each.at]
        wavefronts = each.ideal_wavefronts if each.at in colliding else each.shared_wavefronts
        return each._replace(shared_wavefronts=wavefronts * tries)

    demand = kernel.accessing(kernel.demand, [combined(each) for each in kernel.accesses])
    busy, spared = dict(demand.busy), updates and (1 - left) * updates / sum(a.threads for a in atomics if a.sectors)
    for part, took in kernel.demand.busy.items():
        if part.follows == ATOMICS or (part.unit == HOT_ATOMICS.unit and is_hot):
            busy[part] = took * (1 - spared)
    demand = kernel.without(
        demand._replace(busy=busy), {**retried, **{at: code.warps[at] * (1 - left) for at in queued}}
    )
    shared = {**colliding, **{a.at: a.threads for a in atomics if a.at in retried}}
    places = queued if updates * (1 - left) >= sum(shared.values()) / WARP_SIZE else shared
    demand = kernel.relieved(demand, dict.fromkeys(shared, 1))
    return Proposal(demand, Updates(sum(places.values())), "global" if places is queued else "shared", places)


def _collides(found: Access) -> bool:
    """Whether a warp's threads outnumber the addresses that they touch, twice over."""
    return found.threads * found.thread_bytes > 2 * found.sectors * SECTOR_BYTES


def _is_a_flush(found: Access, kernel: Kernel) -> bool:
    """A block that adds its private copy to the global one has combined its updates already."""
    return bool(kernel.ran("ATOMS")) and not is_scattered(found) and found.threads > 2 * found.requests


def _retries(kernel: Kernel, at: int) -> dict[int, float]:
    """The turns of a compare-and-swap loop after the first."""
    code, loop = kernel.code, kernel.loop(at)
    if loop is None or not {"CAS", "CAST"}.intersection(code.listing.instructions[at].modifiers):
        return {}
    entries = kernel.entries(loop)
    if entries * CONTENDED_TURNS > code.warps[at]:
        return {}
    return {index: max(0, code.warps[index] - entries) for index in loop.body}


ATOMIC_CONTENTION = Kind(
    "atomic_contention",
    "Atomic contention",
    "Atomics load one L2 slice, collide within a warp, or retry",
    f"One global atomic for each block or {MOST_COMBINED} updates; no collisions or retries in shared memory",
    (CODE, ACCESSES),
    _contention,
    {
        "global": Remedy(
            "Combine them in the block first, by a reduction or a copy in shared memory.",
            "Combine them in the program first, with tl.sum or tl.histogram, and use a larger block.",
        ),
        "shared": Remedy("Combine them in registers or by shuffles first, or give each warp or lane its own copy."),
    },
    ("ATOM", "RED.", "REDG"),
)
