"""Refuses a process in which loading the C++ module would crash. It must be imported first."""

import ctypes

# Every release has this symbol, and the module's own Protobuf would bind to the other one.
if hasattr(ctypes.CDLL(None), "_ZN6google8protobuf23ShutdownProtobufLibraryEv"):
    raise ImportError(
        "another module has loaded its own Protobuf with RTLD_GLOBAL: import rulecov first"
    )
