"""Redirects numpy.linalg's functions to hyla.linalg's, for `hyla run --numpy`.

Each public function of NumPy's is a dispatcher, which passes itself to __array_function__ or calls
a Python implementation. Libraries compare and pickle the dispatchers by identity, so they stay.
A dispatcher's implementation is read-only, so the code of that implementation is replaced instead.
"""

import functools
import types
from collections.abc import Callable
from typing import Any

import numpy as np

from hyla import linalg
from hyla._graph import add_fallback


def _call_replacement(*arguments: Any, _replacement: Callable[..., Any], **keywords: Any) -> Any:
    """This code runs with NumPy's globals, so its target is the default of `_replacement`."""
    return _replacement(*arguments, **keywords)


def _copy_function(function: types.FunctionType) -> Callable[..., Any]:
    copy = types.FunctionType(
        function.__code__, function.__globals__, None, function.__defaults__, function.__closure__
    )
    copy.__kwdefaults__ = function.__kwdefaults__
    return functools.update_wrapper(copy, function, updated=())


def _redirect_function(name: str) -> None:
    implementation = getattr(np.linalg, name).__wrapped__
    if implementation.__code__ is _call_replacement.__code__:
        return
    original = _copy_function(implementation)
    del original.__wrapped__  # type: ignore[attr-defined]
    offloading = add_fallback(getattr(linalg, name).__wrapped__, lambda *_: original)

    def call_by_array_type(*arguments: Any, **keywords: Any) -> Any:
        if arguments and type(arguments[0]) is np.ndarray:
            try:
                return offloading(*arguments, **keywords)
            except np.linalg.LinAlgError:
                # For non-finite input, some of NumPy's functions return NaN instead of raising.
                if arguments[0].dtype.kind not in "fc" or np.isfinite(arguments[0]).all():
                    raise
        return original(*arguments, **keywords)

    implementation.__wrapped__ = original  # for inspect.signature and inspect.getsource
    implementation.__kwdefaults__ = {"_replacement": call_by_array_type}
    implementation.__code__ = _call_replacement.__code__
    implementation.__defaults__ = None


def install() -> None:
    for name in filter(str.islower, linalg.__all__):
        _redirect_function(name)
