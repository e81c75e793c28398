"""Provides a client of the Debug Adapter Protocol, and the base classes of every backend that uses it."""

from dea.dap.adapter import Adapter
from dea.dap.backend import DapBackend
from dea.dap.breakpoints import AdapterBreakpoints, Plan, Point, Site
from dea.dap.client import Body, Client, RefusedError
from dea.dap.debuggee import DapDebuggee
from dea.dap.paths import SourceMap
from dea.dap.values import Values

__all__ = [
    "Adapter",
    "AdapterBreakpoints",
    "Body",
    "Client",
    "DapBackend",
    "DapDebuggee",
    "Plan",
    "Point",
    "RefusedError",
    "Site",
    "SourceMap",
    "Values",
]
