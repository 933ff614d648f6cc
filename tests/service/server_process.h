#pragma once

#include <sys/types.h>

#include <string>

namespace rulecov {

// The real program, on a loopback port, for tests of its resident memory.
class ServerProcess {
 public:
  ServerProcess(size_t memory_mib, int threads);
  ServerProcess(const ServerProcess&) = delete;
  ServerProcess& operator=(const ServerProcess&) = delete;
  // Expects a clean exit.
  ~ServerProcess();

  const std::string& address() const { return address_; }
  size_t PeakMib() const;

 private:
  pid_t pid_ = 0;
  int lifeline_ = -1;
  std::string address_;
};

}  // namespace rulecov
