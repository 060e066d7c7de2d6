from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress


def progress_bars() -> Progress:
    """On standard error, so that a result can be piped."""
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    return Progress(*columns, console=Console(stderr=True), refresh_per_second=2)
