"""Real launches with some metrics changed."""

from sassline.inputs.listed import Values
from sassline_core.launch.launch import Launch


class _Edited:
    def __init__(self, action, changes):
        self.action, self.changes = action, changes

    def __getattr__(self, name):
        return getattr(self.action, name)

    def metric_names(self):
        return tuple(name for name in {*self.action.metric_names(), *self.changes} if self.metric_by_name(name))

    def metric_by_name(self, name):
        if name not in self.changes:
            return self.action.metric_by_name(name)
        value = self.changes[name]
        return value if isinstance(value, Values | None) else Values(value)


def only(original, counters):
    """A recorded launch with its attributes and time, and no counters but these."""
    stay = ("device__", "launch__", "gpu__time_duration")
    gone = (name for name in original.action.metric_names() if not name.startswith(stay))
    return edited(original, dict.fromkeys(gone) | counters)


def edited(original, changes, settings=None):
    """A recorded launch with the metrics in `changes` replaced; None removes one."""
    return Launch(_Edited(original.action, changes), settings)
