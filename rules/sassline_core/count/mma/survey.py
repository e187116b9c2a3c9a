"""Which MMAs a launch ran, from the best evidence in its report: SASS, opcode counts or op counters."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from sassline_core.base.records import TYPE_CHECKING, Record
from sassline_core.count.mma import counters, forms, sites
from sassline_core.count.mma.forms import FAMILIES, Form
from sassline_core.count.mma.requests import Request
from sassline_core.count.mma.sites import Group, Sites
from sassline_core.hardware import metrics
from sassline_core.hardware.chips import WARP_SIZE
from sassline_core.launch.executed import Executed, OpcodeCounts, executed_code, opcode_counts
from sassline_core.launch.launch import Launch
from sassline_core.sass.syntax import parse

if TYPE_CHECKING:
    from typing import TypeVar

    T = TypeVar("T")

SASS, OPCODES, MNEMONICS, OP_COUNTERS = "sass", "opcodes", "mnemonics", "op_counters"

_PLACEHOLDER = forms.decode(parse(forms.PLACEHOLDER_OPCODE))
_PLACEHOLDER_SHARE = 0.05
"""Of all warpgroup ops. A placeholder has 4,096 ops, and stands for a batch of several hundred thousand."""


class Use(Record):
    """One form in one launch. None is unknown."""

    form: Form
    request: Request | None
    instructions: int | None
    """Per warp, as ncu counts them."""
    ops: int | None
    places: Mapping[int, int]
    """How often it ran at each instruction of the listing; for an emulation, how often it was asked for."""
    other_instructions: int | None = None

    @property
    def requested(self) -> int:
        return sum(self.places.values())


class Survey(Record):
    evidence: str
    uses: tuple[Use, ...]
    """Most ops first."""
    emulated: bool | None
    is_complete: bool = True
    """No other form can have run."""
    never_run: tuple[Use, ...] = ()
    placeholder_ops: int | None = 0
    """What the op counters count and no MMA did. None where it cannot be told from real work."""
    likely_placeholder_ops: int = 0
    """Left out of `uses`, since they are probably placeholders."""
    predicated_off_ops: int | None = None
    """Of MMAs that a warp reached with a false guard. Measured on an H100: the op counters count them too."""


def survey(launch: Launch) -> Survey | None:
    """None if the report cannot tell whether an MMA ran. Use with `launch.once`."""
    if executed := launch.once(executed_code):
        found = from_sass(executed)
    elif counts := launch.once(opcode_counts):
        found = _from_opcodes(launch, counts)
    else:
        return _from_counters(launch)
    if any(use.ops is None or use.form.issue == forms.TCGEN05 for use in found.uses):
        found = found._replace(uses=_with_counters(found.uses, launch.once(counters.counted).ops))
    return found._replace(uses=_by_ops(found.uses))


def executions(executed: Executed, index: int) -> int | None:
    """How often a warp ran the instruction with its guard true."""
    instruction, warps = executed.listing.instructions[index], executed.warps[index]
    if not warps or instruction.guard is None:
        return warps
    if executed.threads is None:
        return None
    # One thread issues a tcgen05 MMA, but every active thread is counted.
    by_one_thread = instruction.mnemonic in FAMILIES and FAMILIES[instruction.mnemonic].issue == forms.TCGEN05
    return None if by_one_thread and executed.threads[index] else -(-executed.threads[index] // WARP_SIZE)


def _by_ops(uses: Iterable[Use]) -> tuple[Use, ...]:
    return tuple(sorted(uses, key=lambda use: (-(use.ops or 0), -(use.instructions or 0), use.form.opcode or "")))


def from_sass(executed: Executed) -> Survey:
    found = executed.listing.once(Sites)
    uses = [_use(executed, form, request, group) for (form, request), group in found.groups.items()]
    placeholders = sum(executions(executed, index) or 0 for index in found.placeholders)
    skipped = (
        (executed.warps[index] - count) * mmas * (form.ops_each or 0)
        for (form, _), group in found.groups.items()
        for index, mmas in group.mmas.items()
        if executed.listing.instructions[index].mnemonic in FAMILIES and form.issue != forms.TCGEN05
        if (count := executions(executed, index)) is not None
    )
    ran = tuple(use for use in uses if use.instructions != 0 or use.requested)
    return Survey(
        SASS,
        ran,
        emulated=any(use.request for use in ran),
        never_run=tuple(use for use in uses if use not in ran),
        placeholder_ops=placeholders * (_PLACEHOLDER.ops_each or 0),
        predicated_off_ops=sum(skipped),
    )


def _use(executed: Executed, form: Form, request: Request | None, group: Group) -> Use:
    def total(weights: Mapping[int, int]) -> int | None:
        counts = [executions(executed, index) for index in weights]
        return None if None in counts else sum((n or 0) * w for n, w in zip(counts, weights.values(), strict=True))

    instructions = total(group.mmas)
    if not form.is_mma:
        ops = total(group.scalar_ops)
    else:
        ops = None if instructions is None or form.ops_each is None else instructions * form.ops_each
    counts = ((index, executions(executed, index)) for index in (group.requests if request else group.mmas))
    places = {index: executed.warps[index] if count is None else count for index, count in counts}
    return Use(form, request, instructions, ops, places, total(group.others) if request else None)


def _from_opcodes(launch: Launch, counts: OpcodeCounts) -> Survey:
    instructions: Counter[Form] = Counter()
    for opcode, warps in counts.warps.items():
        if (instruction := parse(opcode)).mnemonic in FAMILIES:
            form, threads = forms.decode(instruction), None if counts.threads is None else counts.threads.get(opcode, 0)
            if warps and threads != 0:
                instructions[form] += threads // WARP_SIZE if threads and form.issue != forms.TCGEN05 else warps
    uses = [Use(form, None, n, form.ops_each and n * form.ops_each, {}) for form, n in instructions.items()]
    ran = {opcode.partition(".")[0] for opcode, warps in counts.warps.items() if warps}
    found = Survey(OPCODES if counts.has_modifiers else MNEMONICS, tuple(uses), _may_emulate(launch, ran) and None)
    return _without_placeholders(found)


def _from_counters(launch: Launch) -> Survey | None:
    counted = launch.once(counters.counted)
    if not counted.ops and not counted.is_complete:
        return None
    uses = _by_ops(Use(form, None, None, ops, {}) for form, ops in counted.ops.items())
    emulated = None if launch.cc in sites.CALLS_ROUTINES else False
    return _without_placeholders(Survey(OP_COUNTERS, uses, emulated, counted.is_complete))


def _may_emulate(launch: Launch, ran: set[str]) -> bool:
    """Whether all the mnemonics of some emulation ran."""
    cc = None if launch.value(metrics.CC_MAJOR) is None else launch.cc
    return any(ran.issuperset(needed) and (cc is None or cc in chips) for chips, needed in sites.SIGNS_OF_EMULATION)


def _without_placeholders(found: Survey) -> Survey:
    """Without operands a placeholder looks like a small FP16 MMA."""
    warpgroup = [use for use in found.uses if use.form.issue == forms.WARPGROUP]
    suspects = [use for use in warpgroup if counters.may_be_same(use.form, _PLACEHOLDER)]
    suspect = next((use for use in suspects if use.form.shape in (None, _PLACEHOLDER.shape)), None)
    if suspect is None:
        return found
    limit = 1.0 if suspect.form.shape else _PLACEHOLDER_SHARE
    if suspect.ops and suspect.ops < limit * sum(use.ops or 0 for use in warpgroup):
        uses = tuple(use for use in found.uses if use is not suspect)
        return found._replace(uses=uses, placeholder_ops=None, likely_placeholder_ops=suspect.ops)
    return found._replace(placeholder_ops=None)


def _with_counters(uses: Sequence[Use], counted: Mapping[Form, int]) -> tuple[Use, ...]:
    """The op counters supply the types and ops that the code leaves open."""
    is_open = {use.form: use.ops is None or use.form.issue == forms.TCGEN05 for use in uses}
    matches = {form: [use for use in uses if counters.may_be_same(form, use.form)] for form in counted}
    matches = {form: found for form, found in matches.items() if found and all(is_open[use.form] for use in found)}
    matched = Counter(use.form for found in matches.values() for use in found)
    result = [use for use in uses if not matched[use.form]]
    for form, found in matches.items():
        alone = all(matched[use.form] == 1 for use in found)
        if alone and all(use.ops for use in found) and sum(use.ops or 0 for use in found) == counted[form]:
            result += found
        else:
            result.append(_merged(form, counted[form], found, alone))
    return tuple(result)


def _merged(counter: Form, ops: int, found: Sequence[Use], alone: bool) -> Use:
    def common(values: "Iterable[T]") -> "T | None":
        distinct = set(values)
        return distinct.pop() if len(distinct) == 1 else None

    coded = [use.form for use in found]
    form = Form(
        family=counter.family or common(each.family for each in coded),
        inputs=tuple(name for name in counter.inputs if any(name in each.inputs for each in coded)),
        accumulator=counter.accumulator or common(each.accumulator for each in coded),
        sparse=common(each.sparse for each in coded) if counter.sparse is None else counter.sparse,
        block_scaled=common(each.block_scaled for each in coded),
        opcode=common(each.opcode for each in coded),
        shape=common(each.shape for each in coded),
        formats=common(each.formats for each in coded) or (),
        ops_each=common(each.ops_each for each in coded),
    )
    if form.ops_each:
        instructions: int | None = ops // form.ops_each
    else:
        counts = [use.instructions for use in found]
        instructions = sum(filter(None, counts)) if alone and None not in counts else None
    return Use(form, None, instructions, ops, {index: n for use in found for index, n in use.places.items()})
