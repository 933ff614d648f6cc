#include "client/cli/progress.h"

#include <unistd.h>

#include <cstdio>

#include "absl/strings/str_format.h"
#include "absl/time/clock.h"

namespace rulecov {

Progress::Progress(const char* activity, size_t total) {
  if (isatty(STDERR_FILENO) != 0) painter_ = std::jthread([=, this] { Draw(activity, total); });
}

Progress::~Progress() { finished_.Notify(); }

void Progress::Note(std::string note) {
  const absl::MutexLock lock(&mutex_);
  note_ = std::move(note);
}

void Progress::Draw(const char* activity, size_t total) {
  constexpr size_t kBarWidth = 30;
  constexpr char kEraseLine[] = "\r\x1b[K";
  const absl::Time start = absl::Now();
  if (finished_.WaitForNotificationWithTimeout(absl::Milliseconds(500))) return;
  do {
    std::string line = absl::StrFormat("%s%s ", kEraseLine, activity);
    if (const size_t done = done_; total > 0) {
      absl::StrAppendFormat(&line, "[%-*s] %d/%d ", kBarWidth,
                            std::string(kBarWidth * done / total, '#'), done, total);
    }
    const absl::MutexLock lock(&mutex_);
    absl::FPrintF(stderr, "%s%.1f s %s", line, absl::ToDoubleSeconds(absl::Now() - start), note_);
  } while (!finished_.WaitForNotificationWithTimeout(absl::Milliseconds(100)));
  std::fputs(kEraseLine, stderr);
}

}  // namespace rulecov
