"""Files with text that was pasted in, or changed by hand."""

import pytest

from senter_proxy.language.text import normalise
from senter_proxy.notebook.maintenance.archive import read_archive
from senter_proxy.policy.documents import PolicyError
from senter_proxy.policy.patterns import Pattern


def test_accents_saved_as_separate_characters_still_match():
    assert Pattern("cre\u0300me").found_in("crème")
    assert normalise("Danke scho\u0308n") == "danke schön"


def test_a_no_break_space_in_a_pattern_is_named():
    with pytest.raises(ValueError, match="no-break space"):
        Pattern("smart\xa0agent").found_in("smart agent")


def test_an_export_with_a_misspelt_role_is_refused(tmp_path):
    moment = "{id: 1, owner_id: 1, session_id: 1, time: 2026-01-01 00:00:00Z, role: USER}"
    (tmp_path / "export.yaml").write_text(f"senter_notebook: 1\nmoments:\n- {moment}")
    with pytest.raises(PolicyError, match=r":3: moments.0.role: .*'USER'"):
        read_archive(tmp_path / "export.yaml")
