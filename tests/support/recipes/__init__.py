"""Recipes for random jobs, a module per family of operations.

A module's RECIPES maps each operation's name, as `gpubatch ops` lists it, to a function that takes
a RandomJob, picks operands from it, and returns a Step. The step must be valid for any values that
its operands can have.
"""

import importlib
import pkgutil

FAMILIES = {
    module.name: importlib.import_module(f"{__name__}.{module.name}").RECIPES
    for module in pkgutil.iter_modules(__path__)
}
