"""How many blocks of a tcgen05 kernel an SM can run at once. ncu's theoretical occupancy leaves this out."""

from sassline_core.hardware.sm import TENSOR_MEMORY_COLUMNS, VIRTUAL_RESOURCES
from sassline_core.sass.flow import Flow
from sassline_core.sass.listing import Listing

_ALLOCATE, _RELINQUISH = "UTCATOMSWS", "UVIRTCOUNT.DEALLOC"
_COLUMN_STEP = 32
"""The unit of an allocation's operand."""


def block_limit(virtual_resources: int, listing: Listing) -> tuple[int | None, bool]:
    """The blocks, if they are known, and whether that is only an upper bound.

    A block holds its virtual resources until it ends, or runs `tcgen05.relinquish_alloc_permit`. After that others
    can start, and those that find enough free columns can work.
    """
    if not any(found.opcode.startswith(_RELINQUISH) for found in listing.instructions):
        return VIRTUAL_RESOURCES // virtual_resources, False
    flow = listing.once(Flow)
    sizes = []
    for index, found in enumerate(flow.accesses):
        if found.base == _ALLOCATE and "FIND_AND_SET" in found.instruction.modifiers:
            producers = [flow.accesses[at] for at in flow.producers(index, found.reads)]
            sizes += [each.sources[0].value if each.base == "MOV" else None for each in producers]
    if not sizes or not all(sizes):
        return None, True
    blocks = TENSOR_MEMORY_COLUMNS // (_COLUMN_STEP * min(filter(None, sizes)))
    return blocks, blocks > 1
