from dea.tools.table import TOOLS
from harness.pages import hold_current

MARK = "<!-- Generated from the schemas: run this page's test with DEA_RECORD=1. -->\n"


def argument(name, entry, required):
    notes = [", ".join(f"`{choice}`" for choice in entry.get("enum", ())), entry.get("description", "")]
    note = ". ".join(filter(None, notes)).replace("*", "\\*")
    label = f"`{name}{'[]' * (entry['type'] == 'array')}`"
    return (f"**{label}**" if required else label) + f" ({note})" * bool(note)


def reference(tool):
    schema = tool.arguments.flat_schema()
    arguments = (argument(name, it, name in schema.get("required", ())) for name, it in schema["properties"].items())
    return f"- **`{tool.name}`**: {tool.description}\n  {', '.join(arguments)}\n"


def test_the_reference_is_that_of_the_schemas():
    sets = dict.fromkeys(tool.set for tool in TOOLS)
    text = "".join(f"\n### `{name}`\n\n" + "".join(reference(it) for it in TOOLS if it.set == name) for name in sets)
    hold_current("tools.md", lambda page: page.partition(MARK)[0] + MARK + text)
