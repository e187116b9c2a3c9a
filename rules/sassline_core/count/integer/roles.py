"""Gives every operation its role: data, address or control. The first that fits wins.

Parameters and special registers are not loads. Flow passes through spills, but not through a load's address into its
result, and through a predicate only where that becomes a number, a minimum or a maximum.
"""

from collections.abc import Iterable

from sassline_core.count.integer.calls import callees
from sassline_core.sass import truth_tables, values
from sassline_core.sass.lifting import Lifted
from sassline_core.sass.values import Value, Values, reach

DATA, ADDRESS, CONTROL = "data", "address", "control"
ROLES = (DATA, ADDRESS, CONTROL)
Shares = tuple[tuple[str, frozenset[int]], ...]

_PASSING = (values.MERGE, values.SELECT, values.CARRY, values.MOVE)
_SCALES = (*values.PRODUCTS, values.LEFT, values.FUNNEL_RIGHT)
_INDEXING = (values.ADD, *_SCALES)
_ALIGNMENTS = (1, 3, 7, 15)


class Roles:
    def __init__(self, graph: Lifted, wide: set[Value]) -> None:
        functions, floats = callees(graph), _joins_of_floats(graph)
        parameters = {parameter for function in functions for parameter in function.parameters}
        bypasses = {result: args for function in functions for result, args in function.bypasses(_inputs).items()}
        results: dict[Value, list[Value]] = {}
        for result, args in bypasses.items():
            for arg in args:
                results.setdefault(arg, []).append(result)
        steering = {choice.args[2] for choice in graph.of(values.SELECT)}

        def inputs(value: Value) -> Iterable[Value]:
            return bypasses[value] if value in bypasses else _inputs(value)

        def stored_inputs(value: Value) -> Iterable[Value]:
            return [arg for arg in inputs(value) if arg.op not in _INDEXING] if value in floats else inputs(value)

        def outputs(value: Value) -> Iterable[Value]:
            users = _outputs(value) if value in steering else value.users
            return [user for user in users if user not in parameters] + results.get(value, []) if functions else users

        stored, loaded = reach(graph.of(values.STORE), stored_inputs), reach(graph.of(values.LOAD), outputs)
        gathers = _ends_of_gathers(graph, wide)
        self._data, self._addressing = stored | (loaded - gathers), reach(graph.of(values.ADDRESS), inputs)
        self._uses: dict[int, list[tuple[set[Value], set[Value], frozenset[int]]]] = {}
        """For each instruction of such a function, and each set of calls that use it alike, the values that they
        make data and addresses."""
        for function in functions:
            alike: dict[tuple[frozenset[Value], ...], list[int]] = {}
            for call in function.calls:
                ends = (
                    frozenset(
                        arg for each in call.results if each in wanted for arg in each.args if function.holds(arg)
                    )
                    for wanted in (stored, self._addressing)
                )
                given = frozenset(parameter for parameter, arg in call.arguments.items() if arg in loaded)
                alike.setdefault((*ends, given), []).append(call.position)
            uses = []
            for (to_store, to_address, given), calls in alike.items():
                on_loads = function.follow((user for each in given for user in outputs(each)), outputs)
                data = function.follow(to_store, stored_inputs) | (on_loads - gathers)
                uses.append((data, function.follow(to_address, inputs), frozenset(calls)))
            self._uses.update(dict.fromkeys(function.body, uses))

    def of(self, value: Value) -> tuple[str, Shares]:
        """The first role that it has in any call, and its role by calls if they differ."""
        own = DATA if value in self._data else ADDRESS if value in self._addressing else CONTROL
        if own == DATA or value.index not in self._uses:
            return own, ()
        shares = tuple(
            (DATA if value in data else ADDRESS if value in addressing else own, calls)
            for data, addressing, calls in self._uses[value.index]
        )
        found = {role for role, _ in shares}
        return min(found, key=ROLES.index), shares if len(found) > 1 else ()


def _joins_of_floats(graph: Values) -> set[Value]:
    """On a path that never sets the float, its register still holds some earlier index, which is not stored."""
    joins = (user for value in graph.of(values.FLOAT) for user in value.users if user.index < 0)
    return reach(joins, lambda join: [arg for arg in join.args if arg.index < 0])


def _carries_its_condition(choice: Value) -> bool:
    """A predicate steers, unless the select turns it into a number or makes a minimum or a maximum with it."""
    a, b, condition = choice.args
    return a.op == b.op == values.CONSTANT or (a in condition.args and b in condition.args)


def _inputs(value: Value) -> Iterable[Value]:
    return value.args if value.op != values.SELECT or _carries_its_condition(value) else value.args[:2]


def _outputs(value: Value) -> Iterable[Value]:
    return [user for user in value.users if user.op != values.SELECT or value in _inputs(user)]


def _ends_of_gathers(graph: Values, wide: set[Value]) -> set[Value]:
    """What turns an index into an address: the adds of a base, and before them one scaling by a constant."""

    def towards_index(value: Value) -> Iterable[Value]:
        return (
            arg for arg in _inputs(value) if arg.op in _PASSING or (arg.op == values.ADD and adds_a_base(arg, value))
        )

    def adds_a_base(add: Value, user: Value) -> bool:
        """Below a 64-bit add, a 32-bit one computes the index."""
        return add in wide or user.op != values.ADD or user not in wide

    ends = reach(graph.of(values.ADDRESS), towards_index)
    for arg in [arg for value in ends for arg in value.args]:
        if _scales(arg):
            ends.add(arg)
            ends.update(index for index in arg.args if _offsets(index))
        elif (mask := arg.mask) and _scales(shift := arg.args[0]):
            # The compiler moves the scaling ahead of a mask, or into a right shift whose low bits it then clears.
            ends.update([shift] if shift.op == values.LEFT and len(shift.users) == 1 else ())
        elif mask and arg.args[0].op == values.RIGHT and (amount := arg.args[0].args[1].constant):
            ends.update([arg] if values.WORD >> amount ^ mask in _ALIGNMENTS else ())
    return ends


def _scales(value: Value) -> bool:
    return value.op in _SCALES and any(arg.constant is not None for arg in value.args)


def _offsets(index: Value) -> bool:
    """Adds a constant that other targets fold into the load. An or of bits that a mask has cleared is an add."""
    if len(index.args) != 2 or not (offset := index.args[1].constant):
        return False
    is_or = index.table == truth_tables.OR
    return index.op == values.ADD or (is_or and not offset & (index.args[0].mask or values.WORD))
