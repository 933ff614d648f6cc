#pragma once

#include <gmock/gmock.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>

namespace rulecov {

// Runs each test in an empty folder of its own.
class InScratchFolder : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_NE(mkdtemp(folder_.data()), nullptr);
    std::filesystem::current_path(folder_);
  }

  void TearDown() override {
    std::filesystem::current_path(previous_);
    std::filesystem::remove_all(folder_);
  }

  static std::filesystem::path Write(const std::filesystem::path& path, const std::string& text) {
    if (path.has_parent_path()) std::filesystem::create_directories(path.parent_path());
    std::ofstream(path, std::ios::binary) << text;
    return path;
  }

 private:
  std::filesystem::path previous_ = std::filesystem::current_path();
  std::string folder_ = testing::TempDir() + "rulecov-readers-XXXXXX";
};

using TextCases = std::initializer_list<std::pair<std::string, std::string>>;

}  // namespace rulecov
