def pretend_installed(site, name, module, source):
    """Puts a plugin in a folder as pip would have."""
    (site / f"{module}.py").write_text(source)
    (record := site / f"{module}-1.dist-info").mkdir()
    (record / "METADATA").write_text(f"Name: dea-{name}\nVersion: 1\n")
    (record / "entry_points.txt").write_text(f"[dea]\n{name} = {module}\n")
