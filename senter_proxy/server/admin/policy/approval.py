"""A code in the home folder, by which someone shows that they could have edited the file itself."""

import hmac
import secrets
from collections.abc import Iterable

from senter_proxy.failure import HttpError
from senter_proxy.policy.editing import replace_text
from senter_proxy.policy.home import Home
from senter_proxy.server.admin.policy.changes import Change

CODE_LENGTH = 16  # hexadecimal digits, too many to guess


class Approval:
    def __init__(self, home: Home) -> None:
        self.file = home.policy_code
        self._key = secrets.token_bytes(32)

    def require(self, text: str, guarded: Iterable[Change], given: str) -> None:
        """A code holds for one text, so it cannot be spent on another edit."""
        code = hmac.new(self._key, text.encode(), "sha256").hexdigest()[:CODE_LENGTH]
        if hmac.compare_digest(given.strip().lower().encode(), code.encode()):
            return
        shown = (change.as_dict() for change in guarded)
        listed = "".join(f"  {each['key']!a} becomes {each['after']!a}\n" for each in shown)
        replace_text(
            self.file, f"The dashboard asks to save a policy in which\n{listed}Code: {code}\n"
        )
        opening = "That is not the code for this edit. " if given else ""
        raise HttpError(409, "code_needed", f"{opening}The code is in {self.file}.")

    def spend(self) -> None:
        self._key = secrets.token_bytes(32)
        self.file.unlink(missing_ok=True)
