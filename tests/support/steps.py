"""The notebook's large jobs, inside a test's own transaction."""


def at_one_go(steps):
    while True:
        try:
            next(steps)
        except StopIteration as end:
            return end.value
