"""What reading a trace raises, and warns of."""


class Error(Exception):
    """The trace cannot be read, is damaged, or lacks what was asked for."""


class TraceWarning(UserWarning):
    """Events were lost, or a selection names something that the trace lacks."""
