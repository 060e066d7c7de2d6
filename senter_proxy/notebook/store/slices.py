"""How long a large job holds the write lock at a time, and how long it then leaves it free."""

SLICE_S = 0.008
LONGEST_PAUSE_S = 0.11


def pause_after(held_s: float) -> float:
    """Long enough for every writer that came meanwhile to ask again.

    SQLite keeps no queue. A writer that finds the lock taken sleeps for about as long as it has
    waited so far, and for 0.1 s at most.
    """
    return min(held_s + 0.003, LONGEST_PAUSE_S)
