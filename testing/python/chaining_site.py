"""A sitecustomize of the kind that tracing tools install. python.sh uses it under --numpy."""

import importlib
import os
import sys


class DelegatingFinder:
    def find_spec(self, name, path, target):
        finders = [finder for finder in sys.meta_path if finder is not self]
        return next(filter(None, (x.find_spec(name, path, target) for x in finders)), None)


sys.meta_path.append(DelegatingFinder())
sys.path.remove(os.path.dirname(__file__))
del sys.modules["sitecustomize"]
importlib.import_module("sitecustomize")
