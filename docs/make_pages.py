"""Write the pages that follow from the code: ``python -m docs.make_pages``."""

import inspect
import json
import re
from pathlib import Path

import vrbehavior as vb
from docs import make_ablations, make_general_card

DOCS = Path(__file__).parent
WHEN = {
    "analysed": " Added by analysis.",
    "agent": " In an agent's tables only.",
    "orientation": " Only where orientations were logged.",
    "held": " Only where grabs were logged.",
    "target": " Only where a target in 3D was logged.",
    "movable": " Only where the file gives it, and in a Quest log.",
    "tracking": " Only in a study that has any.",
}
COLUMNS_LEAD = """# Columns

People and models produce the same tables. This page is made from their definitions in
`data_schema/` by `python -m docs.make_pages`.

A trial's key is `participant, setup, session, trial`. Identifiers are text and keep their spelling,
so `001` stays `001`. Selectors compare as text, and rows are sorted naturally: 2 before 10. Units
are in the names. A missing value is missing, never 0. In CSV it is empty, and booleans are `True`
and `False`.
"""
API_LEAD = """# API reference

Everything on this page is public, and keeps working in later releases. Any other name in the
package is internal. The page is made from the docstrings by `python -m docs.make_pages`.

```python
import vrbehavior as vb
```
"""


def columns_page():
    """Return the column reference."""
    lines = [COLUMNS_LEAD]
    for table in ("trials", "samples", "actions", "exclusions"):
        schema = json.loads((DOCS.parent / "data_schema" / f"{table}.json").read_text("utf-8"))
        lines += [f"## {table}\n", f"{schema['description']}\n", "| Column | Type | Meaning |"]
        lines.append("|---|---|---|")
        for field in schema["fields"] if table == "trials" else schema["fields"][4:]:
            meaning = field["description"] + WHEN.get(field.get("when"), "")
            lines.append(f"| `{field['name']}` | {field['type']} | {meaning} |")
        lines.append("" if table == "trials" else "\nThe trial's key comes first.\n")
    return "\n".join(lines)


def _markdown(docstring):
    text = re.sub(r"\n(\w+)\n-{3,}\n", r"\n\1:\n\n", docstring.replace("``", "`"))
    text = re.sub(r"^(\w+)\n    ", r"- `\1`: ", text, flags=re.MULTILINE)
    return re.sub(r"^(>>> .*)", r"```\n\1\n```", text, flags=re.MULTILINE | re.DOTALL)


def _signature(function):
    signature = inspect.signature(function)
    empty = inspect.Signature.empty
    kept = [
        parameter.replace(annotation=empty)
        for name, parameter in signature.parameters.items()
        if name != "self" and not name.startswith("_")
    ]
    return str(inspect.Signature(kept)).replace("<factory>", "...")


def _is_called(thing):
    """Return whether users call this: a function, or a class but for errors and results."""
    if not inspect.isclass(thing):
        return inspect.isfunction(thing)
    return not issubclass(thing, Exception) and thing not in (vb.Comparison, vb.modeling.Agent)


def _entries(name, thing):
    if inspect.ismodule(thing):
        yield f"## {name}\n\n{_markdown(inspect.getdoc(thing))}\n"
        members = {member: getattr(thing, member) for member in thing.__all__}
        for member in sorted(members, key=lambda member: inspect.ismodule(members[member])):
            yield from _entries(f"{name}.{member}", members[member])
        return
    call = f"`{name.rpartition('.')[2]}{_signature(thing)}`\n\n" if _is_called(thing) else ""
    yield f"### {name}\n\n{call}{_markdown(inspect.getdoc(thing))}\n"
    if thing in (vb.Study, vb.Behavior, vb.Comparison, vb.modeling.Agent):
        for member in dir(thing):
            shared = thing is vb.Study and hasattr(vb.Behavior, member)
            if not member.startswith("_") and not shared:
                yield from _entries(f"{name}.{member}", getattr(thing, member))
        if thing is vb.Study:
            yield "It has the members of `Behavior`, except `actions` and `velocity`.\n"


def api_page():
    """Return the API reference."""
    return "\n".join([API_LEAD, *_entries("vb", vb)])


PAGES = {
    "columns.md": columns_page,
    "api.md": api_page,
    "ablations.md": make_ablations.page,
    "../modeling/GENERAL_MODEL_CARD.md": make_general_card.page,
}

if __name__ == "__main__":
    for file, make in PAGES.items():
        (DOCS / file).write_text(make(), encoding="utf-8")
