"""The built-in backends. Like any plugin, they import only `dea.api`."""
