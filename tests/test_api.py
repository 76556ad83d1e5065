import functools
import inspect
import re

import pytest
from numpydoc.docscrape import NumpyDocString

import vrbehavior as vb
from tests.helpers import ROOT

MADE_BY_US = (
    "Recovery",
    "Comparison",
    "Result",
    "SimulatedLog",
)  # users get these, and do not call them


def public(name="vb", thing=vb):
    """Yield every public function, class and method, by the name that a user types."""
    if inspect.ismodule(thing):
        for member in thing.__all__:
            yield from public(f"{name}.{member}", getattr(thing, member))
        return
    yield name, thing
    for member, method in inspect.getmembers(thing) if inspect.isclass(thing) else ():
        is_ours = inspect.isroutine(method) and "vrbehavior" in str(
            getattr(method, "__module__", "")
        )
        if is_ours and not member.startswith("_"):
            yield f"{name}.{member}", method


PUBLIC = dict(public())
CALLED = [
    name
    for name, thing in PUBLIC.items()
    if not name.endswith(MADE_BY_US)
    and not getattr(thing, "_is_protocol", False)
    and not (inspect.isclass(thing) and issubclass(thing, Exception))
]


@pytest.mark.parametrize("name", CALLED)
def test_a_public_name_has_its_parameters_its_result_and_an_example(name):
    thing = PUBLIC[name]
    doc, signature = NumpyDocString(inspect.getdoc(thing)), inspect.signature(thing)
    entries = [entry for entry in doc["Parameters"] if entry.type and entry.desc]
    described = {part.strip("*\\ ") for entry in entries for part in entry.name.split(",")}
    assert described == {name for name in signature.parameters if name[0] != "_"} - {"self"}
    if not inspect.isclass(thing) and signature.return_annotation not in (None, "None"):
        assert doc["Returns"]
        assert all(entry.desc for entry in doc["Returns"])
    owner = PUBLIC.get(name.rpartition(".")[0])
    # A method of an agent, or of one of its parts, is shown in the example of its class.
    has_own = owner is None or not name.startswith("vb.modeling.")
    assert ">>> " in inspect.getdoc(thing if has_own else owner)


def test_the_api_page_lists_every_public_name():
    page = (ROOT / "docs" / "api.md").read_text("utf-8")
    listed = {
        f"vb{module}.{name}"
        for module, block in re.findall(r"currentmodule:: vrbehavior(\S*)\n(.*?)```", page, re.S)
        for name in re.findall(r"^   (\w+)$", block, re.MULTILINE)
    }
    assert listed == {name for name in PUBLIC if name.rpartition(".")[0] not in PUBLIC}


def test_every_released_name_and_parameter_is_still_there():
    for line in (ROOT / "tests" / "formats" / "api_0.2.0.txt").read_text("utf-8").splitlines():
        name, *parameters = re.findall(r"[\w.]+", line)
        thing = functools.reduce(getattr, name.split(".")[1:], vb)
        assert not parameters or set(parameters) <= set(inspect.signature(thing).parameters), name
