"""The fields of `verdict`."""

from sassline_core.advice.kinds import LABELS
from sassline_core.advice.verdict import Verdict
from sassline_core.base.wording import located, percent, scaled
from sassline_core.present.figures import PERCENT, SECONDS, WORDS, Figure, Header
from sassline_core.present.verdict.stalls import stall_name
from sassline_core.present.verdict.view import floor_name, limit_name


def _first(result: Verdict) -> str | None:
    return LABELS[result.first.cause] if result.first else None if result.unchecked else "none known"


def _saving(result: Verdict) -> str | None:
    if result.first is None:
        return None if result.unchecked else "-"
    pct, ends = result.first.saves_pct, result.first.saves_pct_range
    return None if pct is None or ends is None else "{} ({:.0f} to {:.0f}%)".format(percent(pct), *ends)


def _floor(result: Verdict) -> str | None:
    if result.floor_seconds is None or result.floor_by is None:
        return None
    return f"{scaled(result.floor_seconds, 's')}, by {floor_name(result.floor_by)}"


def _hottest(result: Verdict) -> str | None:
    if not result.hot_spots:
        return None if result.hot_spots is None else "-"
    spot = result.hot_spots[0]
    return f"{stall_name(spot)}{f' at {located(*spot.source)}' if spot.source else ''}, {percent(spot.samples_pct)}"


def _place(result: Verdict) -> str:
    return located(*result.first.source) if result.first and result.first.source else "-"


FIGURES = (
    Figure(
        "limit",
        "A unit, as in `bound.loads_pct`; or `latency`, `idle_sms`, `launch_rate` or `launch_overhead`. Null where a "
        "unit that could be full was not measured",
        WORDS,
        Header(1, "limit", "Limit", words=limit_name),
        csv="limit",
    ),
    Figure("busiest", "The busiest unit, whether or not it limits"),
    Figure("busiest_pct", "Its load", PERCENT),
    Figure(
        "waits_pct",
        "The share of the warps' time by what they stalled on: `memory`, and with enough samples or `--set full` also "
        "`memory_queue`, `shared_memory`, `barrier`, `fence`, `dependency`, `pipe`, `fetch`, `constants`, `sleep`",
        PERCENT,
    ),
    Figure(
        "changes",
        "Those that save 5% or more, in [the order to try them](verdict.md#the-order). Savings do not add up",
        header=Header(2, "first_change", "Change First", words=_first),
    ),
    Figure("changes[].cause", "One of " + ", ".join(f"`{cause}`" for cause in LABELS)),
    Figure(
        "changes[].saves_pct",
        "The share of the launch's time that it alone saves, if its `condition` holds. Null for `debug_build`",
        PERCENT,
        Header(4, "saves", "Time Saved", words=_saving),
    ),
    Figure(
        "changes[].saves_pct_range",
        "The least and the most to expect: [how often it holds](measured.md#the-verdict)",
        PERCENT,
    ),
    Figure(
        "changes[].source",
        "The `file` and `line` with most of the flaw. Null without `-lineinfo`, and for a change to the launch's shape",
        header=Header(3, "source", "Where", words=_place),
    ),
    Figure("changes[].advice", "The evidence and what to do, in words"),
    Figure("changes[].condition", "What must be true of the algorithm for the change to be possible, or null"),
    Figure("changes[].form", "Which remedy of that cause it is, where there are several"),
    Figure("changes[].alters_precision", "Whether the results would differ"),
    Figure("changes[].evidence", "The numbers in `advice`, by name"),
    Figure(
        "changes[].next_limit", "What would limit the kernel afterwards. Null where the report lacks some unit's load"
    ),
    Figure("changes[].sites", "The instructions with most of the flaw"),
    Figure(
        "floor_seconds",
        "How fast the same work could run. Null for a debug build, and without DRAM's traffic or the ops",
        SECONDS,
        Header(5, "floor", "Floor", words=_floor),
        csv="floor_seconds",
    ),
    Figure("floor_by", "What sets it: `dram`, or the main work as in `roofline.work`", WORDS, csv="floor_by"),
    Figure("floor_pct", "The floor as a share of the launch's time", PERCENT),
    Figure(
        "dram_waste_pct", "The share of DRAM's traffic that is known to be waste, which the floor leaves out", PERCENT
    ),
    Figure("unexplained_pct", "The time above the floor that stays after all of the changes", PERCENT),
    Figure(
        "hot_spots",
        "Up to five lines with 5% of the stall samples or more, the most first. Null with under 200 samples",
        header=Header(6, "hot_spot", "Hottest Stall", words=_hottest),
    ),
    Figure("hot_spots[].samples_pct", "Of all samples, but for those of warps that idle by design", PERCENT),
    Figure("hot_spots[].reason", "The stall as ncu's metrics name it, such as `long_scoreboard`"),
    Figure("hot_spots[].source", "The user's `file` and `line` that stalls"),
    Figure("hot_spots[].offset", "With `pc`, that line's instruction with most samples"),
    Figure(
        "hot_spots[].waits_for", "The same of the load or other producer, with `waits_for_offset` and `waits_for_pc`"
    ),
    Figure("hot_spots[].engine", "`cp.async`, `TMA` or `wgmma` where it waits for one of those; else null"),
    Figure("harmless", "Flaws in the code that would save less"),
    Figure("unchecked", "The causes that the report lacks the counters for. If any, no `changes` proves nothing"),
)
