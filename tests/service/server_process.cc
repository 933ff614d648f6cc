#include "tests/service/server_process.h"

#include <fcntl.h>
#include <gtest/gtest.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <format>
#include <fstream>

namespace rulecov {

ServerProcess::ServerProcess(size_t memory_mib, int threads) {
  std::array<int, 2> input{};
  std::array<int, 2> output{};
  EXPECT_EQ(pipe2(input.data(), O_CLOEXEC) | pipe2(output.data(), O_CLOEXEC), 0);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, input[0], STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output[1], STDOUT_FILENO);
  const std::string memory_flag = std::format("--memory={}MiB", memory_mib);
  const std::string threads_flag = std::format("--threads={}", threads);
  const char* arguments[] = {
      RULECOV_SERVER_PATH, "--listen=127.0.0.1:0", memory_flag.c_str(), threads_flag.c_str(),
      "--backend=cpu",     "--exit-with-stdin",    "--log-level=warn",  nullptr};
  EXPECT_EQ(
      posix_spawn(&pid_, arguments[0], &actions, nullptr, const_cast<char**>(arguments), environ),
      0);
  posix_spawn_file_actions_destroy(&actions);
  close(input[0]);
  close(output[1]);
  lifeline_ = input[1];
  std::string line;
  for (char next = 0; read(output[0], &next, 1) == 1 && next != '\n';) line += next;
  close(output[0]);
  address_ = line.substr(line.rfind(' ') + 1);
}

ServerProcess::~ServerProcess() {
  close(lifeline_);
  int exit_status = -1;
  waitpid(pid_, &exit_status, 0);
  EXPECT_EQ(exit_status, 0);
}

size_t ServerProcess::PeakMib() const {
  std::ifstream status(std::format("/proc/{}/status", pid_));
  for (std::string word; status >> word && word != "VmHWM:";) {
  }
  size_t peak_kib = 0;
  EXPECT_TRUE(status >> peak_kib);
  testing::Test::RecordProperty("peak_mib", static_cast<int>(peak_kib >> 10));
  return peak_kib >> 10;
}

}  // namespace rulecov
