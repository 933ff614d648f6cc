// Sends arbitrary bytes to every RPC, through the decoder that faces the network.
// Links: rulecov_service rulecov_client

#include <fuzzer/FuzzedDataProvider.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>

#include <cstdlib>

#include "client/cpp/upload_parts.h"
#include "core/syntax/fact_text.h"
#include "core/syntax/rule_text.h"
#include "proto/wire/batch.h"
#include "proto/wire/errors.h"
#include "server/service/parse.h"
#include "server/service/service.h"

namespace rulecov {
namespace {

using Messages = std::vector<std::string>;

void Require(bool condition) {
  if (!condition) std::abort();
}

class BytesStream final : public Stream {
 public:
  explicit BytesStream(Messages messages) : messages_(std::move(messages)) {}

  absl::Status Authenticate() override { return absl::OkStatus(); }

  absl::StatusOr<bool> Read(google::protobuf::Message& message, Reservation& memory,
                            bool /*may_idle*/) override {
    if (next_ == messages_.size()) return false;
    const std::string& bytes = messages_[next_++];
    const int size = static_cast<int>(bytes.size());
    const auto open = [&] { return google::protobuf::io::ArrayInputStream(bytes.data(), size, 7); };
    RULECOV_RETURN_IF_ERROR(ParseWithinBudget(open, size, message, memory));
    // A caller may ask for any amount of work; the fuzzer has no time for it.
    if (auto* score = dynamic_cast<v1::ScoreRequest*>(&message)) score->set_work_budget(100'000);
    return true;
  }

  absl::Status Write(google::protobuf::Message& message, bool /*last*/) override {
    Require(message.ParseFromString(message.SerializeAsString()));
    return absl::OkStatus();
  }

 private:
  const Messages messages_;
  size_t next_ = 0;
};

const Method& MethodAt(std::string_view path) {
  return *std::ranges::find(Methods(), path, &Method::path);
}

std::vector<v1::UploadPart> PartsOf(const char* facts) {
  DataSource data;
  Require(ParseFacts(facts, "", data).ok());
  Require(ParseExamples("pos(f(a)). neg(f(2)). pos(g(a,b)).", "", data).ok());
  UploadParts source = UploadParts::Of(data).value();
  std::vector<v1::UploadPart> parts;
  while (parts.empty() || !parts.back().has_end()) source.Next(parts.emplace_back());
  return parts;
}

// A service with one dataset, and sound calls to it. Random bytes would seldom get past its id.
struct Target {
  Target() {
    Messages upload;
    for (const auto& part : PartsOf("p(a). p(2). e(a,b). e(b,2). s.")) {
      upload.push_back(part.SerializeAsString());
    }
    BytesStream stream(upload);
    Require(service->Serve(MethodAt(method::kUploadDataset), stream).ok());
    dataset = service->catalog().List("", 1).front();

    const char* text = "f(X):-e(X,Y),\\+ p(Y),X\\=Y. g(X,X):-e(X,b),s. e(X,Y),e(Y,Z),p(Z).";
    v1::ScoreRequest flat;
    flat.set_dataset_id(dataset->dataset->id());
    v1::ScoreRequest own = flat;
    EncodeBatch(Flatten(ParseRules(text, "").value().patterns).value(), *flat.mutable_batch());
    own.add_rules("f(X):-e(X,Y),\\+ p(Y),X\\='b'.");
    own.set_want_bitsets(true);
    for (const auto& part : PartsOf("")) *own.add_examples() = part;
    calls = {{method::kUploadDataset, upload},
             {method::kScore, {flat.SerializeAsString()}},
             {method::kScore, {own.SerializeAsString()}}};
    for (const Method& method : Methods()) calls.push_back({method.path, {""}});
  }

  std::unique_ptr<Service> service = Service::Create({BackendChoice::kCpu, 1, 64 << 20}).value();
  Catalog::Lease dataset;
  std::vector<std::pair<const char*, Messages>> calls;
};

// Bytes appended to a message are further fields of it.
void Mutate(FuzzedDataProvider& input, Messages& messages) {
  const size_t index = input.ConsumeIntegralInRange<size_t>(0, messages.size());
  if (index == messages.size()) return messages.push_back(input.ConsumeRandomLengthString());
  std::string& message = messages[index];
  if (message.empty() || input.ConsumeBool()) {
    message += input.ConsumeRandomLengthString();
  } else {
    const size_t offset = input.ConsumeIntegralInRange<size_t>(0, message.size() - 1);
    message[offset] = input.ConsumeIntegral<char>();
  }
}

void Fuzz(FuzzedDataProvider input) {
  static const Target target;
  Service& service = *target.service;
  auto [path, messages] =
      target.calls[input.ConsumeIntegralInRange<size_t>(0, target.calls.size() - 1)];
  while (input.remaining_bytes() > 0) Mutate(input, messages);

  BytesStream stream(std::move(messages));
  if (const absl::Status status = service.Serve(MethodAt(path), stream); !status.ok()) {
    const std::optional<Refusal> sent = RefusalOf(status);
    const std::optional<Refusal> received = RefusalOf(DecodeError(EncodeError(status)));
    Require(sent && received && sent->reason == received->reason);
  }
  while (service.catalog().EvictOne()) {
  }
  Require(service.memory().reserved() == target.dataset->memory.bytes());
}

}  // namespace
}  // namespace rulecov

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  rulecov::Fuzz({data, size});
  return 0;
}
