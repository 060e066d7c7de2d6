"""Tools' names and calls' ids, as every provider takes them."""

import hashlib
import re

LONGEST_NAME, LONGEST_CALL_ID = 64, 40
_USUAL_NAMESPACE = "functions"


def fitted(name: str, longest: int) -> str:
    """In the letters and length that providers allow. Different names stay different."""
    plain = re.sub(r"[^\w-]", "_", name, flags=re.ASCII)
    if plain == name and 0 < len(name) <= longest:
        return name
    digest = hashlib.sha256(name.encode(errors="replace")).hexdigest()[:8]
    return f"{plain[: longest - 9]}_{digest}"


def flat_name(name: str, namespace: str | None = None) -> str:
    """It depends on no other tool, so that a history's calls keep their names."""
    is_plain = not namespace or namespace == _USUAL_NAMESPACE
    return fitted(name if is_plain else f"{namespace}__{name}", LONGEST_NAME)
