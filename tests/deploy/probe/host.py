"""usage: host.py LIBRARY PROBE

Loads both modules into a Python that already holds the system's libstdc++, as after `import grpc`.
"""

import ctypes
import sys
from ctypes import POINTER, byref, c_char_p, c_double, c_size_t, c_uint8, c_void_p

METHOD = b"/rulecov.v1.RuleCoverage/GetServerInfo"
WANTS_REQUEST, RESPONSE = 1, 2


class Bytes(ctypes.Structure):
    _fields_ = (("data", c_void_p), ("size", c_size_t))

    def text(self):
        return ctypes.string_at(self.data, self.size).decode(errors="replace")


def start(library, *flags):
    library.RulecovStartService.restype = c_void_p
    error = Bytes()
    words = (c_char_p * len(flags))(*flags)
    service = library.RulecovStartService(words, c_size_t(len(flags)), byref(error))
    return c_void_p(service) if service else error.text()


def server_info(library, service):
    library.RulecovStartCall.restype = c_void_p
    library.RulecovWait.restype = c_uint8
    library.RulecovWait.argtypes = (c_void_p, c_double, POINTER(Bytes))
    call = c_void_p(library.RulecovStartCall(service, METHOD))
    assert call, "no such method"
    reply = Bytes()
    while (event := library.RulecovWait(call, 60, reply)) == WANTS_REQUEST:
        library.RulecovSend(call, b"", c_size_t(0))
    text = reply.text()
    assert event == RESPONSE, (event, text)
    library.RulecovEndCall(call)
    return text


def main():
    ctypes.CDLL("libstdc++.so.6", ctypes.RTLD_GLOBAL)
    library, probe = map(ctypes.CDLL, sys.argv[1:])
    probe.RulecovProbe()
    # The flag library refuses by throwing.
    print(start(library, b"--no-such-flag"))
    service = start(library, b"--backend=cpu")
    print(server_info(library, service))
    library.RulecovReleaseService(service)


if __name__ == "__main__":
    main()
