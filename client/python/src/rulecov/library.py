"""The functions of the service's shared library. server/library/exports.h explains them."""

from __future__ import annotations

import ctypes
from ctypes import POINTER, c_char_p, c_double, c_size_t, c_uint8, c_void_p
from functools import cache
from pathlib import Path

from rulecov.errors import UnavailableError
from rulecov.local import find_program

STILL_WORKING, WANTS_REQUEST, RESPONSE, SUCCEEDED, FAILED = range(5)
_SYMBOL_OF_EVERY_PROTOBUF = "_ZN6google8protobuf23ShutdownProtobufLibraryEv"


class Bytes(ctypes.Structure):
    _fields_ = (("data", POINTER(ctypes.c_char)), ("size", c_size_t))

    def copy(self) -> bytes:
        copied: bytes = self.data[: self.size]
        return copied


_SIGNATURES = {
    "RulecovStartService": (c_void_p, [POINTER(c_char_p), c_size_t, POINTER(Bytes)]),
    "RulecovReleaseService": (None, [c_void_p]),
    "RulecovAskBriefly": (Bytes, [c_void_p, c_char_p, c_size_t]),
    "RulecovStartCall": (c_void_p, [c_void_p, c_char_p]),
    "RulecovSend": (None, [c_void_p, c_char_p, c_size_t]),
    "RulecovWait": (c_uint8, [c_void_p, c_double, POINTER(Bytes)]),
    "RulecovEndCall": (None, [c_void_p]),
}


def load() -> ctypes.CDLL:
    """The one that was built or installed with the `rulecov-server` on PATH."""
    prefix = Path(find_program("rulecov-server")).resolve().parent.parent
    try:
        return _load(prefix / "lib/rulecov/service-1.so")
    except (OSError, AttributeError) as error:
        raise UnavailableError(f"cannot load rulecov's library: {error}", "NO_LIBRARY") from None


@cache
def _load(path: Path) -> ctypes.CDLL:
    if not path.exists():
        raise OSError(f"this build has no {path}")
    # Ours would bind to it and crash. RTLD_DEEPBIND is no cure: it bypasses a preloaded malloc.
    if hasattr(ctypes.CDLL(None), _SYMBOL_OF_EVERY_PROTOBUF):
        raise OSError("another module has loaded its own Protobuf with RTLD_GLOBAL")
    library = ctypes.CDLL(str(path))
    for name, (result, arguments) in _SIGNATURES.items():
        function = getattr(library, name)
        function.restype, function.argtypes = result, arguments
    return library
