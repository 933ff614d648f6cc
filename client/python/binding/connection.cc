#include "client/python/binding/connection.h"

#include <pthread.h>

#include "client/local/local_transport.h"
#include "client/python/binding/bindings.h"
#include "client/python/binding/flags.h"

namespace rulecov::python {

void Notify(nb::handle function, nb::handle argument) {
  PyObject* result = nullptr;
  SurvivingExit(
      [&] { result = PyObject_CallFunctionObjArgs(function.ptr(), argument.ptr(), nullptr); });
  if (!nb::steal(result).is_valid()) throw nb::python_error();
}

Connection::Connection(Connect connect, nb::object check_server)
    : connect_(std::move(connect)), check_server_(std::move(check_server)) {
  CheckUsable();
  [[maybe_unused]] static const int once =
      pthread_atfork(nullptr, nullptr, [] { is_forked = true; });
}

void Connection::Close() {
  if (!is_forked) closing_.request_stop();
  client_.reset();
}

void Connection::CheckUsable() const {
  if (is_forked) {
    throw StatusError(Refuse(
        {"FORKED", absl::StatusCode::kFailedPrecondition},
        "this process was forked from one that had connected to rulecov: use multiprocessing's "
        "\"spawn\" method, or fork before the first connect"));
  }
  if (closing_.stop_requested()) {
    throw StatusError(
        Refuse({"CLOSED", absl::StatusCode::kFailedPrecondition}, "the client is closed"));
  }
}

std::shared_ptr<const Client> Connection::client(absl::Time deadline) {
  CheckUsable();
  if (client_ != nullptr) return client_;
  const std::stop_source stop;
  std::shared_ptr<const Client> made(
      new Client(Run(stop, [&] { return connect_({deadline, stop.get_token()}); })),
      DeleteUnlessForked());
  // Another thread may have closed or connected meanwhile.
  CheckUsable();
  if (client_ == nullptr) client_ = made;
  return client_;
}

namespace {

RetryOptions RetryFor(double seconds) {
  const absl::Duration patience = absl::Seconds(seconds);
  return {std::min(RetryOptions().connect_for, patience), patience};
}

Connection ToServer(const std::string& address, const std::string& token, bool tls,
                    const nb::bytes& ca, const nb::bytes& cert, const nb::bytes& key,
                    const std::string& server_name, double retry_for,
                    const std::optional<nb::callable>& check_server) {
  const ChannelOptions channel{address,      token,       tls,        ca.c_str(),
                               cert.c_str(), key.c_str(), server_name};
  const auto connect = [=](const Cancellation& cancellation) {
    return Client::Connect(channel, RetryFor(retry_for), Resolve, cancellation);
  };
  return {connect, check_server ? nb::object(*check_server) : nb::none()};
}

Connection InProcess(const std::vector<std::string>& flags, double retry_for) {
  const ServiceOptions options = ValueOrThrow(ParseServiceFlags(flags));
  const auto connect = [=](const Cancellation& cancellation) -> absl::StatusOr<Client> {
    auto transport = MakeLocalTransport(options);
    if (transport.ok())
      return Client::Connect(*std::move(transport), RetryFor(retry_for), cancellation);
    if (absl::IsInvalidArgument(transport.status())) return transport.status();
    return absl::UnavailableError(transport.status().message());
  };
  Connection connection(connect, nb::none());
  connection.client(absl::InfiniteFuture());
  return connection;
}

BoundDataset Upload(Connection& connection, const Source& source, double timeout) {
  return {&connection,
          connection.Call(timeout, [&](const Client& client, const Cancellation& until) {
            return client.Upload(source.data, source.parts, until);
          })};
}

BoundDataset GetDataset(Connection& connection, const std::string& id, double timeout) {
  const auto get = [&](const Client& client, const Cancellation& until) {
    return client.GetDataset(id, until);
  };
  return {&connection, {.id = id, .description = connection.Call(timeout, get)}};
}

nb::list ListDatasets(Connection& connection, double timeout) {
  nb::list summaries;
  for (const v1::Dataset& summary : connection.Call(timeout, std::mem_fn(&Client::ListDatasets))) {
    summaries.append(Encoded(summary));
  }
  return summaries;
}

nb::bytes GetServerInfo(Connection& connection, double timeout) {
  return Encoded(connection.Call(timeout, std::mem_fn(&Client::GetServerInfo)));
}

nb::bytes DescribeLayout(Connection& connection, const nb::bytes& message, double timeout) {
  const auto request = Decoded<v1::DescribeLayoutRequest>(BytesIn(message));
  return Encoded(connection.Call(timeout, [&](const Client& client, const Cancellation& until) {
    return client.DescribeLayout(request, until);
  }));
}

}  // namespace

void BindConnection(nb::module_& module) {
  nb::class_<Connection>(module, "Connection")
      .def_static("to_server", ToServer)
      .def_static("in_process", InProcess)
      .def("close", &Connection::Close)
      .def("upload", Upload, nb::keep_alive<0, 1>(), nb::keep_alive<0, 2>())
      .def("dataset", GetDataset, nb::keep_alive<0, 1>())
      .def("datasets", ListDatasets)
      .def("info", GetServerInfo)
      .def("describe_layout", DescribeLayout);
}

}  // namespace rulecov::python
