// The C++ half of questions.py.
//
// Without arguments, it is a gRPC server that echoes empty messages until its input ends. Given
// ECHO_ADDRESS RULECOV_ADDRESS DATASET RULE ROUNDS, it alternates between an echo and a question,
// and prints the microseconds of each pair.

#include <grpcpp/grpcpp.h>
#include <grpcpp/impl/codegen/proto_utils.h>
#include <grpcpp/support/method_handler.h>

#include <iostream>

#include "absl/time/clock.h"
#include "client/cpp/question_stream.h"
#include "core/base/status_macros.h"

namespace rulecov {
namespace {

constexpr char kEchoMethod[] = "/bench.Echo/Echo";
using EmptyMessage = v1::GetServerInfoRequest;

class EchoService final : public grpc::Service {
 public:
  EchoService() {
    using Handler = grpc::internal::BidiStreamingHandler<EchoService, EmptyMessage, EmptyMessage>;
    const auto echo = [](EchoService*, grpc::ServerContext*,
                         grpc::ServerReaderWriter<EmptyMessage, EmptyMessage>* stream) {
      for (EmptyMessage message; stream->Read(&message);) stream->Write(message);
      return grpc::Status::OK;
    };
    AddMethod(new grpc::internal::RpcServiceMethod(
        kEchoMethod, grpc::internal::RpcMethod::BIDI_STREAMING, new Handler(echo, this)));
  }
};

absl::Status ServeEchoes() {
  EchoService service;
  int port = 0;
  const auto server = grpc::ServerBuilder()
                          .AddListeningPort("127.0.0.1:0", grpc::InsecureServerCredentials(), &port)
                          .RegisterService(&service)
                          .BuildAndStart();
  if (server == nullptr) return absl::UnavailableError("cannot listen");
  std::cout << "127.0.0.1:" << port << '\n' << std::flush;
  std::cin.get();
  server->Shutdown(std::chrono::system_clock::now());
  return absl::OkStatus();
}

absl::Status TimeRounds(const std::vector<std::string>& arguments) {
  RULECOV_ASSIGN_OR_RETURN(const auto transport, MakeGrpcTransport({arguments[0]}));
  const auto echo = transport->Open(kEchoMethod, {});
  RULECOV_ASSIGN_OR_RETURN(const Client client, Client::Connect(ChannelOptions{arguments[1]}));
  QuestionStream stream(client, {arguments[2]});
  v1::AskRequest request;
  request.add_rules(arguments[3]);
  request.add_questions()->set_kind(v1::Question::KIND_ANY);
  for (int round = std::stoi(arguments[4]); round > 0; --round) {
    const absl::Time start = absl::Now();
    EmptyMessage message;
    if (!echo->Write(message) || !echo->Read(message)) return absl::UnavailableError("no echo");
    const absl::Time middle = absl::Now();
    RULECOV_RETURN_IF_ERROR(stream.Ask(request).status());
    const absl::Time end = absl::Now();
    std::cout << absl::ToDoubleMicroseconds(middle - start) << ' '
              << absl::ToDoubleMicroseconds(end - middle) << '\n';
  }
  return absl::OkStatus();
}

}  // namespace
}  // namespace rulecov

int main(int argc, char** argv) {
  const absl::Status status =
      argc == 6 ? rulecov::TimeRounds({argv + 1, argv + argc}) : rulecov::ServeEchoes();
  if (!status.ok()) std::cerr << status << '\n';
  return status.ok() ? 0 : 1;
}
