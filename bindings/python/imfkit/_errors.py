import warnings

from imfkit._results import Export


class Error(Exception):
    """The base of every error that imf raises."""

    file: str | None = None
    """The file, folder, zip member or URL at fault."""
    option: str | None = None
    """The keyword argument that fixes the error."""


class UsageError(Error, ValueError):
    """An argument is out of range, or contradicts another."""


class InputError(Error, ValueError):
    """A file or a text is wrong. The same call will fail again."""


class IoError(Error, OSError):
    """The disk or the network failed. The same call may succeed later."""


class GateError(Error):
    """A precision failed the gate and was not written. The precisions that passed were written."""

    export: Export
    """The zips that were written, and the gate's figures for every precision."""


class ModelWarning(UserWarning):
    """A checkpoint, a zip or its index may not give what its owner expects."""


class TruncationWarning(UserWarning):
    """The length cap cut an output, or a loop was cut from it."""


def warn_of_cuts(cut: int, looping: int, cut_back: int, rows: int, stacklevel: int = 3) -> None:
    """Warns of cut or looping outputs, by default at the line that called the caller."""
    if cut:
        message = f"the length cap cut {cut} of {rows} outputs"
        if looping:
            message += f", and in {looping} the output repeats itself"
        if looping < cut:
            message += "; raise max_len"
        warnings.warn(message, TruncationWarning, stacklevel=stacklevel)
    if cut_back:
        message = f"in {cut_back} of {rows} outputs the model repeated itself, and was cut back to its first round"
        warnings.warn(message, TruncationWarning, stacklevel=stacklevel)
