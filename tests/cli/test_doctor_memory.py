import json

import pytest

from senter_proxy.cli.memory_checks import check_memory_models
from senter_proxy.models.understanding.recipes import converted_folder
from tests.support.command import run


@pytest.fixture
def checked(settings, tmp_path, monkeypatch):
    def check(problem=None, **sources):
        senter = settings.policy.senter.model_copy(update={"multilingual": None} | sources)
        return {check.part: check for check in check_memory_models(senter, problem)}

    monkeypatch.setenv("HF_HOME", str(tmp_path))
    converted_folder.cache_clear()
    yield check
    converted_folder.cache_clear()


def test_a_large_model_is_off_to_be_fetched_or_there(checked, tmp_path):
    assert checked()["multilingual model"].detail == "switched off"
    assert "not yet downloaded" in checked(reader="some/model")["reader model"].detail
    assert list(tmp_path.iterdir()) == []
    converted_folder("reader", "some/model").mkdir(parents=True)
    for source in ("some/model", str(tmp_path)):
        assert "is there" in checked(reader=source)["reader model"].detail
    assert {check.state for check in checked().values()} == {"ok"}


def test_a_broken_tagger_and_a_missing_folder_come_with_their_mends(checked, tmp_path):
    checks = checked("cannot download it", reader=str(tmp_path / "gone"))
    assert "senter.tagger" in checks["tagger"].mend
    assert "senter.reader" in checks["reader model"].mend


@pytest.mark.slow
async def test_doctor_reports_them_even_when_the_proxy_is_off(own_proxy):
    own_proxy.configure(mode="off", senter={"multilingual": None, "reader": "some/model"})
    ran = await run("doctor", "--json", "--home", own_proxy.home.path)
    details = {each["part"]: each["detail"] for each in json.loads(ran.out)}
    assert "tagger" in details and details["multilingual model"] == "switched off"
    assert "not yet downloaded" in details["reader model"]
