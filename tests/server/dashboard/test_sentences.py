"""The dashboard has a sentence for every reason and failure that the source can give."""

import ast
import gc
import re
from collections import defaultdict
from pathlib import Path

import pytest

import senter_proxy
from senter_proxy.server.dashboard.pages import FOLDER

PACKAGE = Path(senter_proxy.__file__).parent
# What a reason is put into, and at which argument.
CARRIERS = {"Decision": 1, "escalated": 0, "Reading": 1, "Unanswered": 0, "TooMuch": 0}
KEYWORDS = {"Decision": "reason", "Reading": "reason", "replace": "reason", "Contents": "demand"}
# Taken out of a carrier again, or else a rule's name, or a refusal that is in no decision log.
HANDED_ON = re.compile(r".*\.(reason|demand)|str\(error\)|rule\.name|error\.code\.replace\(.*")


def name_of(node):
    return getattr(node, "attr", None) or getattr(node, "id", None)


class Source:
    """Follows an expression back to the texts that it can be, by the names of things."""

    def __init__(self, files):
        self.functions, self.calls, self.constants = (defaultdict(list) for _ in range(3))
        self.within, self.files, self.seen = {}, {}, set()
        for file in files:
            self._index(ast.parse(file.read_text()), None, file)

    def _index(self, node, function, file):
        self.files[node] = file
        if isinstance(node, ast.Name):
            self.within[node] = function
        elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            self.functions[node.name].append(function := node)
        elif isinstance(node, ast.Call):
            if name_of(node.func) != "Reading" or "Source." in ast.unparse(
                node
            ):  # others are so named
                self.calls[name_of(node.func)].append(node)
        elif function is None:
            for name, value in assignments(node):
                self.constants[name].append(value)
        for child in ast.iter_child_nodes(node):
            self._index(child, function, file)

    def reasons(self):
        given = [
            call.args[at]
            for name, at in CARRIERS.items()
            for call in self.calls[name]
            if call.args[at:]
        ]
        for name, keyword in KEYWORDS.items():
            named = (each for call in self.calls[name] for each in call.keywords)
            given += [each.value for each in named if each.arg == keyword]
        return {text for node in given for text in self.texts(node)}

    def texts(self, node):
        if isinstance(node, ast.Constant):
            yield from [node.value] if isinstance(node.value, str) else ()
        elif node not in self.seen and not HANDED_ON.fullmatch(ast.unparse(node)):
            self.seen.add(node)
            origins = self._origins(node)
            assert origins, f"cannot tell which reasons `{ast.unparse(node)}` can be"
            for origin in origins:
                yield from self.texts(origin)

    def _origins(self, node):
        match node:
            case ast.IfExp():
                return [node.body, node.orelse]
            case ast.BoolOp(op=ast.And()):
                return node.values[-1:]
            case ast.BoolOp() | ast.Dict():
                return node.values
            case ast.Await() | ast.NamedExpr() | ast.Subscript():
                return [node.value]
            case ast.Call():
                return self._returned_by(name_of(node.func))
            case ast.Attribute() if node.attr.isupper():
                return self._constants(node.attr, name_of(node.value))
            case ast.Attribute():
                return self._returned_by(node.attr)
            case ast.Name():
                bound = self._bound_to(node.id, self.within[node])
                return bound or self._constants(node.id, self.files[node].stem)

    def _constants(self, name, module):
        named = self.constants[name]
        return [each for each in named if self.files[each].stem == module] or named

    def _returned_by(self, name):
        inside = (each for function in self.functions[name] for each in ast.walk(function))
        return [each.value for each in inside if isinstance(each, ast.Return) and each.value]

    def _bound_to(self, name, function):
        if function is None:
            return []
        bound = [v for node in ast.walk(function) for n, v in assignments(node) if n == name]
        parameters = [each.arg for each in function.args.args if each.arg not in ("self", "cls")]
        if name in parameters:
            calls = self.calls[function.name]
            if len(self.functions[function.name]) > 1:  # the others' callers are in other packages
                folder = self.files[function].parent
                calls = [each for each in calls if self.files[each].parent == folder]
            for call in calls:
                bound += call.args[parameters.index(name) :][:1]
                bound += [each.value for each in call.keywords if each.arg == name]
        return bound


def assignments(node):
    if not isinstance(node, ast.Assign | ast.AnnAssign | ast.NamedExpr) or node.value is None:
        return []
    target = node.targets[0] if isinstance(node, ast.Assign) else node.target
    if isinstance(target, ast.Tuple) and isinstance(node.value, ast.Tuple):
        return list(zip(map(name_of, target.elts), node.value.elts, strict=False))
    return [(name_of(target), node.value)]


def described_in(script):
    text = (FOLDER / "shared" / script).read_text()
    return set(re.findall(r'^  "?([a-z-]+)"?: \[?"\w', text, re.MULTILINE))


@pytest.fixture(autouse=True)
def no_collecting():
    """Python 3.11's parser fails if a finaliser prints a traceback meanwhile."""
    gc.disable()
    yield
    gc.enable()


def test_every_reason_has_a_sentence():
    reasons = Source(set(PACKAGE.rglob("*.py")) - set(PACKAGE.glob("cli/**/*.py"))).reasons()
    assert reasons >= {"client-has-tool", "unanswered-turn", "token-limit", "logprobs", "mode-off"}
    assert reasons - described_in("reasons.js") == set(), "describe these in shared/reasons.js"


def test_a_new_reason_is_found_wherever_it_comes_from_or_else_named_as_untraceable(tmp_path):
    (added := tmp_path / "added.py").write_text("""
NEW = "constant"
def objection(turn):
    return "one" if turn else NEW
async def decide(decision, turn):
    if why := objection(turn):
        return decision.escalated(why)
    return replace(decision, reason="two")
""")
    assert Source([added]).reasons() == {"one", "two", "constant"}
    added.write_text('Decision(route, f"made-{up}")')
    with pytest.raises(AssertionError, match="cannot tell"):
        Source([added]).reasons()


def test_every_failure_of_a_chat_request_has_a_sentence():
    folders = (PACKAGE / name for name in ("upstreams", "dispatch", "server/chat"))
    source = "".join(file.read_text() for folder in folders for file in folder.rglob("*.py"))
    codes = {code.replace("_", "-") for code in re.findall(r'\(\s*[45]\d\d,\s*"(\w+)"', source)}
    assert "upstream-unreachable" in codes
    assert codes - described_in("failures.js") == set(), "describe these in shared/failures.js"
