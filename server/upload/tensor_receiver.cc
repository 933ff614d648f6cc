#include "server/upload/tensor_receiver.h"

#include <algorithm>
#include <utility>

#include "core/base/status_macros.h"
#include "server/upload/tensor_codec.h"

namespace rulecov {

absl::Status TensorReceiver::Add(const v1::TensorChunk& chunk) {
  if (chunk.has_table()) {
    RULECOV_RETURN_IF_ERROR(Finish());
    tensor_count_ = 0;
    RULECOV_RETURN_IF_ERROR(scratch_.Grow(chunk.table().SpaceUsedLong()));
    RULECOV_ASSIGN_OR_RETURN(describing_, DecodeTensorTable(chunk.table()));
  }
  if (chunk.has_tensor()) RULECOV_RETURN_IF_ERROR(AddTensor(chunk.tensor()));
  if (receiving_) return AddData(std::as_bytes(std::span(chunk.data())));
  if (chunk.data().empty()) return absl::OkStatus();
  return Refuse(reason::kInvalidTensor, "tensor data came with no table and tensors that await it");
}

absl::Status TensorReceiver::Finish() const {
  if (describing_) {
    return NameTable(*describing_, Refuse(reason::kInvalidTensor, "a tensor is missing"));
  }
  return receiving_ ? receiving_->CheckDataSize(received_bytes_) : absl::OkStatus();
}

absl::Status TensorReceiver::AddTensor(const v1::Tensor& message) {
  if (!describing_)
    return Refuse(reason::kInvalidTensor, "a tensor came with no table that awaits it");
  if (++tensor_count_ > kMaxTableTensors || open_composites_.size() > kMaxNesting) {
    return NameTable(*describing_, Refuse(reason::kTensorTooLarge,
                                          absl::StrCat("a table has at most ", kMaxTableTensors,
                                                       " tensors, nested ", kMaxNesting, " deep")));
  }
  RULECOV_RETURN_IF_ERROR(scratch_.Grow(2 * sizeof(Tensor) + message.SpaceUsedLong()));
  absl::StatusOr<Tensor> decoded = DecodeTensor(message);
  if (!decoded.ok()) return NameTable(*describing_, decoded.status());
  Tensor& tensor = open_composites_.empty() ? describing_->tensor
                                            : open_composites_.back()->members.emplace_back();
  tensor = *std::move(decoded);
  if (tensor.layout.is_virtual()) open_composites_.push_back(&tensor);
  for (; !open_composites_.empty(); open_composites_.pop_back()) {
    const Tensor& head = *open_composites_.back();
    if (head.members.size() < head.layout.As<layout::Composite>()->member_count)
      return absl::OkStatus();
  }
  RULECOV_ASSIGN_OR_RETURN(receiving_,
                           CheckedTable::Make(*std::exchange(describing_, std::nullopt)));
  RULECOV_RETURN_IF_ERROR(
      scratch_.Grow(SaturatingAdd(receiving_->data_bytes(), receiving_->scratch_bytes())));
  data_ = std::make_unique_for_overwrite<std::byte[]>(receiving_->data_bytes());
  received_bytes_ = 0;
  return absl::OkStatus();
}

absl::Status TensorReceiver::AddData(Bytes data) {
  const uint64_t total = received_bytes_ + data.size();
  if (total > receiving_->data_bytes()) return receiving_->CheckDataSize(total);
  std::ranges::copy(data, data_.get() + std::exchange(received_bytes_, total));
  if (total < receiving_->data_bytes()) return absl::OkStatus();
  const auto reserve = [&](uint64_t bytes) { return memory_.Grow(bytes); };
  RULECOV_RETURN_IF_ERROR(receiving_->Read({data_.get(), total}, code_ids_, source_, reserve));
  receiving_.reset();
  data_.reset();
  scratch_.ShrinkTo(0);
  return absl::OkStatus();
}

}  // namespace rulecov
