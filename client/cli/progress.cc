#include "client/cli/progress.h"

#include <unistd.h>

#include <format>

#include "absl/time/clock.h"
#include "client/cli/messages.h"

namespace rulecov {

Progress::Progress(const char* activity, size_t total) {
  if (isatty(STDERR_FILENO) != 0) painter_ = std::jthread([=, this] { Draw(activity, total); });
}

Progress::~Progress() { finished_.Notify(); }

void Progress::Note(std::string note) {
  const MutexLock lock(mutex_);
  note_ = std::move(note);
}

void Progress::Draw(const char* activity, size_t total) {
  constexpr size_t kBarWidth = 30;
  constexpr char kEraseLine[] = "\r\x1b[K";
  const absl::Time start = absl::Now();
  if (finished_.WaitForNotificationWithTimeout(absl::Milliseconds(500))) return;
  do {
    std::string bar;
    if (const size_t done = done_; total > 0) {
      bar = std::format("[{:{}}] {}/{} ", std::string(kBarWidth * done / total, '#'), kBarWidth,
                        done, total);
    }
    const MutexLock lock(mutex_);
    PrintToStderr("{}{} {}{:.1f} s {}", kEraseLine, activity, bar,
                  absl::ToDoubleSeconds(absl::Now() - start), note_);
  } while (!finished_.WaitForNotificationWithTimeout(absl::Milliseconds(100)));
  PrintToStderr("{}", kEraseLine);
}

}  // namespace rulecov
