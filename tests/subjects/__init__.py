"""One module a backend, each with a list `SUBJECTS` for the conformance suite."""

import importlib
import pkgutil


def all_subjects():
    modules = (importlib.import_module(f"{__name__}.{found.name}") for found in pkgutil.iter_modules(__path__))
    return [subject for module in modules for subject in module.SUBJECTS]
