"""Starting, containing and reaping child processes. Nothing else in dea spawns one."""
