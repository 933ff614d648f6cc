#pragma once

#include <functional>
#include <memory>
#include <stop_token>

#include "absl/time/clock.h"
#include "client/cpp/client.h"
#include "client/python/binding/interpreter.h"

namespace rulecov::python {

inline absl::Time After(double seconds) { return absl::Now() + absl::Seconds(seconds); }

// Calls a Python function.
void Notify(nb::handle function, nb::handle argument = {});

// A client that connects when it is first used, and whose calls Python can interrupt. The GIL
// guards it.
class Connection {
 public:
  using Connect = std::function<absl::StatusOr<Client>(const Cancellation&)>;

  // `check_server` is None, or raises once there is no point in waiting for the server.
  Connection(Connect connect, nb::object check_server);

  // Cancels the calls of all threads.
  void Close();
  void CheckUsable() const;
  std::stop_token closing() const { return closing_.get_token(); }

  std::shared_ptr<const Client> client(absl::Time deadline);

  // Runs `work(client, cancellation)` on another thread, which leaves this one free for signals.
  template <typename Work>
  auto Call(double timeout, Work work, const std::function<void()>& poll = [] {}) {
    const absl::Time deadline = After(timeout);
    const std::shared_ptr<const Client> held = client(deadline);
    const std::stop_source stop;
    return Run(stop, [&] { return work(*held, Cancellation{deadline, stop.get_token()}); }, poll);
  }

  // The same for any work that ends soon after a request on `stop`.
  template <typename Work>
  std::invoke_result_t<Work>::value_type Run(
      std::stop_source stop, Work work, const std::function<void()>& poll = [] {}) {
    const std::stop_callback on_close(closing(), [&] { stop.request_stop(); });
    auto future = std::async(std::launch::async, work);
    absl::Cleanup cancel = [&] {
      WithoutGil([&] {
        stop.request_stop();
        future.wait();
      });
    };
    Await(future, [&] {
      CheckUsable();
      if (!check_server_.is_none()) Notify(check_server_);
      poll();
    });
    std::move(cancel).Cancel();
    auto result = future.get();
    if (!result.ok()) CheckUsable();
    return ValueOrThrow(std::move(result));
  }

 private:
  Connect connect_;
  nb::object check_server_;
  std::stop_source closing_;
  std::shared_ptr<const Client> client_;
};

}  // namespace rulecov::python
