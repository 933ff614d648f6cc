#pragma once

#include <cstddef>
#include <cstdint>

// The service as a shared library, which the Python package loads. A change to these functions
// needs a new number in the library's name. Messages are those of the API, encoded; an error is an
// encoded google.rpc.Status.
namespace rulecov {

struct SharedService;
class RelayedCall;

// Unless said otherwise, valid until the same thread calls the library again.
struct Bytes {
  const char* data;
  size_t size;
};

enum class CallEvent : uint8_t { kStillWorking, kWantsRequest, kResponse, kSucceeded, kFailed };

extern "C" {

// Takes the flags that the server shares with the command line. Returns null after an error.
SharedService* RulecovStartService(const char* const* flags, size_t count, Bytes* error) noexcept;
// The service ends with the last of its calls.
void RulecovReleaseService(SharedService* service) noexcept;

// Answers one AskRequest on this thread. If that fails or is not over soon, `data` is null, and an
// ordinary call will tell why or can be interrupted.
Bytes RulecovAskBriefly(SharedService* service, const char* request, size_t size) noexcept;

// Runs the method at `path` on a thread of its own. Returns null if there is no such method.
RelayedCall* RulecovStartCall(SharedService* service, const char* path) noexcept;
// A null `request` says that no more will come.
void RulecovSend(RelayedCall* call, const char* request, size_t size) noexcept;
// `bytes` gets the response or the error, which is valid until the next wait on this call.
CallEvent RulecovWait(RelayedCall* call, double seconds, Bytes* bytes) noexcept;
// Cancels the call if it still runs, and waits for its thread.
void RulecovEndCall(RelayedCall* call) noexcept;

}  // extern "C"

}  // namespace rulecov
