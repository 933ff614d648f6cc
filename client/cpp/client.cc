#include "client/cpp/client.h"

#include <algorithm>

#include "absl/time/clock.h"
#include "client/cpp/retry.h"
#include "client/cpp/upload_parts.h"
#include "core/base/status_macros.h"
#include "proto/wire/protocol.h"

namespace rulecov {
namespace {

// The name of a headless Kubernetes service does not resolve until one of its pods is ready.
absl::StatusOr<std::unique_ptr<Transport>> AwaitNames(const ChannelOptions& channel,
                                                      Resolver resolve, absl::Time give_up,
                                                      const std::stop_token& stop) {
  constexpr absl::Duration kLookupInterval = absl::Milliseconds(200);
  while (true) {
    auto transport = MakeGrpcTransport(channel, resolve);
    if (!absl::IsUnavailable(transport.status()) || absl::Now() >= give_up) return transport;
    SleepUntil(std::min(absl::Now() + kLookupInterval, give_up), stop);
    if (stop.stop_requested()) return absl::CancelledError("connecting was cancelled");
  }
}

absl::Status Unreachable(const ChannelOptions& channel, const absl::Status& cause) {
  return {cause.code(),
          "cannot reach a server at " + channel.address + ": " + std::string(cause.message())};
}

}  // namespace

template <typename Response, typename Request>
absl::StatusOr<Response> Client::Ask(const char* method, const Request& request,
                                     absl::Duration patience, const Cancellation& cancellation,
                                     std::optional<int> address) const {
  // These calls do no work, so a server that takes longer is stuck.
  constexpr absl::Duration kTimeout = absl::Seconds(20);
  Retry retry(*transport_, patience, cancellation.deadline, cancellation.stop);
  Response response;
  absl::Status status;
  do {
    Request sent = request;
    status = transport_->Run(
        {method, [&] { return Outgoing{&sent, true}; }, response, absl::OkStatus,
         std::min(absl::Now() + kTimeout, cancellation.deadline), cancellation.stop, address});
  } while (retry.WaitAfter(status));
  RULECOV_RETURN_IF_ERROR(status);
  return response;
}

absl::StatusOr<Client> Client::Connect(const ChannelOptions& channel, const RetryOptions& retry,
                                       Resolver resolve, const Cancellation& cancellation) {
  const absl::Time give_up = absl::Now() + retry.connect_for;
  auto transport =
      AwaitNames(channel, resolve, std::min(give_up, cancellation.deadline), cancellation.stop);
  if (absl::IsUnavailable(transport.status())) return Unreachable(channel, transport.status());
  RULECOV_RETURN_IF_ERROR(transport.status());
  absl::StatusOr<Client> client =
      Connect(*std::move(transport), {give_up - absl::Now(), retry.retry_for}, cancellation);
  if (client.ok()) client->retry_ = retry;
  if (client.ok() || RefusalOf(client.status())) return client;
  return Unreachable(channel, client.status());
}

absl::StatusOr<Client> Client::Connect(std::unique_ptr<Transport> transport,
                                       const RetryOptions& retry,
                                       const Cancellation& cancellation) {
  Client client(std::move(transport), retry);
  const auto ask = [&](absl::Duration patience) {
    return client.Ask<v1::ServerInfo>(method::kGetServerInfo, v1::GetServerInfoRequest(), patience,
                                      cancellation);
  };
  absl::StatusOr<v1::ServerInfo> info = ask(retry.connect_for);
  // A server that is there but busy is worth the longer wait.
  if (absl::IsResourceExhausted(info.status())) info = ask(retry.retry_for);
  RULECOV_ASSIGN_OR_RETURN(client.server_info_, std::move(info));
  return client;
}

absl::StatusOr<DatasetHandle> Client::Upload(std::shared_ptr<const DataSource> source,
                                             std::shared_ptr<const ReadyParts> parts,
                                             const Cancellation& cancellation) const {
  Retry retry(*transport_, retry_.retry_for, cancellation.deadline, cancellation.stop);
  v1::Dataset dataset;
  absl::Status status;
  do {
    RULECOV_ASSIGN_OR_RETURN(UploadParts upload, UploadParts::Of(*source, parts.get()));
    v1::UploadPart part;
    const auto next_part = [&] {
      upload.Next(part);
      return Outgoing{&part, part.has_end()};
    };
    status = transport_->Run({method::kUploadDataset, next_part, dataset, absl::OkStatus,
                              cancellation.deadline, cancellation.stop});
  } while (retry.WaitAfter(status));
  RULECOV_RETURN_IF_ERROR(status);
  return DatasetHandle{dataset.id(), std::move(source), std::move(parts), dataset};
}

absl::StatusOr<v1::ServerInfo> Client::GetServerInfo(const Cancellation& cancellation) const {
  return Ask<v1::ServerInfo>(method::kGetServerInfo, v1::GetServerInfoRequest(), retry_.retry_for,
                             cancellation);
}

absl::StatusOr<v1::Dataset> Client::GetDataset(const std::string& id,
                                               const Cancellation& cancellation) const {
  v1::GetDatasetRequest request;
  request.set_id(id);
  return Ask<v1::Dataset>(method::kGetDataset, request, retry_.retry_for, cancellation);
}

absl::StatusOr<std::vector<v1::Dataset>> Client::ListDatasets(
    const Cancellation& cancellation) const {
  std::vector<v1::Dataset> datasets;
  v1::ListDatasetsRequest request;
  do {
    RULECOV_ASSIGN_OR_RETURN(const auto page,
                             Ask<v1::ListDatasetsResponse>(method::kListDatasets, request,
                                                           retry_.retry_for, cancellation));
    datasets.append_range(page.datasets());
    request.set_page_token(page.next_page_token());
  } while (!request.page_token().empty());
  return datasets;
}

absl::StatusOr<v1::DescribeLayoutResponse> Client::DescribeLayout(
    const v1::DescribeLayoutRequest& request, const Cancellation& cancellation) const {
  return Ask<v1::DescribeLayoutResponse>(method::kDescribeLayout, request, retry_.retry_for,
                                         cancellation);
}

absl::Status Client::DeleteDataset(const std::string& id, const Cancellation& cancellation) const {
  v1::DeleteDatasetRequest request;
  request.set_id(id);
  const auto ask = [&](absl::Duration patience, std::optional<int> address) {
    return Ask<v1::DeleteDatasetResponse>(method::kDeleteDataset, request, patience, cancellation,
                                          address)
        .status();
  };
  if (transport_->addresses() == 1) return ask(retry_.retry_for, {});
  absl::Status failure;
  absl::Status absence;
  bool deleted = false;
  for (int address = 0; address < transport_->addresses(); ++address) {
    // A replica that is away has lost the dataset anyway, and is not worth the longer wait.
    const absl::Status status = ask(std::min(retry_.connect_for, retry_.retry_for), address);
    deleted |= status.ok();
    (absl::IsNotFound(status) ? absence : failure).Update(status);
  }
  return deleted || !failure.ok() ? failure : absence;
}

}  // namespace rulecov
