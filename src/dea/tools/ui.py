"""The `ui_*` tools."""

from dea.tools.tool import Tool

TOOLS: list[Tool] = []
