#include "client/cpp/dataset_call.h"
#include "client/cpp/question_stream.h"
#include "client/local/alarm.h"
#include "client/python/binding/bindings.h"

namespace rulecov::python {
namespace {

using AliasMap = std::map<std::string, std::string>;

// Asks on the calling thread, since waking another takes longer than most questions do. Signals
// wait meanwhile, so a round trip that drags on is stopped, and repeated as an interruptible call.
class Questions {
 public:
  Questions(const BoundDataset& dataset, AliasMap aliases)
      : dataset_(dataset),
        aliases_(std::move(aliases)),
        client_(dataset.connection->client(absl::InfiniteFuture())) {}

  nb::bytes Ask(const nb::bytes& message) {
    constexpr absl::Duration kPatience = absl::Milliseconds(50);
    auto request = Decoded<v1::AskRequest>(BytesIn(message));
    const absl::Time began = absl::Now();
    // After a slow round trip the next is likely to be slow too, as on a distant server.
    const absl::Cleanup note_pace = [&] { was_slow_ = absl::Now() - began > kPatience / 2; };
    if (!was_slow_) {
      Line& line = Reopened();
      auto response = WithoutGil([&] {
        line.alarm.Set(began + kPatience);
        const absl::Cleanup disarm = [&] { line.alarm.Set(absl::InfiniteFuture()); };
        return line.stream.Ask(request);
      });
      if (response.ok() || !line.stop.stop_requested())
        return Encoded(ValueOrThrow(std::move(response)));
      if (request.time_limit_micros() > 0)
        SetTimeLimit(began + absl::Microseconds(request.time_limit_micros()), request);
    }
    Line& line = Reopened();
    return Encoded(dataset_.connection->Run(line.stop, [&] { return line.stream.Ask(request); }));
  }

 private:
  // A stream, and what may stop it for good.
  struct Line {
    explicit Line(const Questions& owner)
        : stream(*owner.client_, owner.dataset_.handle, owner.aliases_, stop.get_token()) {}

    std::stop_source stop;
    QuestionStream stream;
    Alarm alarm{[this] { stop.request_stop(); }};
  };

  Line& Reopened() {
    dataset_.connection->CheckUsable();
    if (line_ == nullptr || line_->stop.stop_requested()) line_.reset(new Line(*this));
    return *line_;
  }

  const BoundDataset& dataset_;
  const AliasMap aliases_;
  const std::shared_ptr<const Client> client_;
  std::unique_ptr<Line, DeleteUnlessForked> line_;
  bool was_slow_ = false;
};

}  // namespace

void BindQuestions(nb::module_& module) {
  nb::class_<Questions>(module, "Questions")
      .def(nb::init<const BoundDataset&, AliasMap>(), nb::keep_alive<1, 2>())
      .def("ask", &Questions::Ask);
}

}  // namespace rulecov::python
