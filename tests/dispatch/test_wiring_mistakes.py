import pytest

from senter_proxy.cli.dispatch_checks import check_dispatch
from senter_proxy.policy.documents import PolicyError
from senter_proxy.policy.home import Home
from senter_proxy.policy.loading import Sources

LOCAL = "upstreams:\n  local:\n    url: http://127.0.0.1:11434/v1\n"


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (LOCAL + "upstream:\n  fallback:\n    - locl", r":6: .*did you mean `local`"),
        (LOCAL + "dispatch:\n  - name: a\n    match: x\n    to: Local", r":7: .*mean `local`"),
        (LOCAL + "budgets:\n  - {name: a, limit: 1, then: nobody}", r":5: .*are main, local"),
        (LOCAL + "budgets:\n  - {name: a, limit: 1,\n     upstreams: [mian]}", r":6: .*`main`"),
        ("escalation:\n  rules:\n    - {name: a, match: x, to: b}", r":3: .*no upstream is named"),
        (
            LOCAL + "    fallback: main\nupstream: {fallback: local}",
            r":4: .*circle: main -> local -> main",
        ),
        ("upstream:\n  fallback: [main]", r":2: .*circle: main -> main"),
        ("upstream:\n  fallback: [senter]", r":2: .*senter.llm is not set"),
        (LOCAL + "notebook:\n  writer: locl", r":5: notebook.writer.*did you mean `local`"),
        ("notebook:\n  writer: senter", r":2: .*senter.llm is not set"),
        ("upstreams:\n  local:\n    model: x", r":2: upstreams.local.*url"),
        (LOCAL + "    formt: chat", r":4: .*did you mean `format`"),
        (LOCAL + "    api_key_env: NO_SUCH_KEY", r":4: .*NO_SUCH_KEY is not set"),
        (LOCAL.replace("local", "main"), r":2: .*choose another"),
        (LOCAL + "dispatch:\n  - {name: a, to: local}", r":5: .*needs a condition"),
        ("budgets:\n  - {name: a, limit: $20}", r":2: budgets.0.limit"),
        ("budgets:\n  - {name: a, limit: 1}\n  - {name: a, limit: 2}", r":3: .*already the name"),
    ],
)
def test_a_mistake_names_its_line(tmp_path, content, complaint):
    (home := Home(tmp_path)).policies.write_text(content)
    with pytest.raises(PolicyError, match=complaint):
        Sources(home).load()


def test_doctor_finds_a_damaged_store_and_a_rule_that_sends_the_wrong_model(tmp_path):
    hosted = "upstreams: {far: {url: 'https://llm.invalid/v1'}}\n"
    rules = "dispatch: [{name: a, match: x, to: far}, {name: b, model: 'far-*', to: far}]"
    (home := Home(tmp_path)).policies.write_text(hosted + rules)
    home.dispatch.write_bytes(b"not a database " * 100)
    checks = check_dispatch(Sources(home).load_policy(), home)
    assert [each.part for each in checks if each.mend] == ["dispatch", "rule a"]
