#include "proto/wire/field_count.h"

#include <google/protobuf/io/coded_stream.h>

#include "absl/strings/str_cat.h"
#include "proto/wire/protocol.h"

namespace rulecov {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;

bool IsVarintArray(const FieldDescriptor& field) {
  switch (field.type()) {
    case FieldDescriptor::TYPE_FIXED32:
    case FieldDescriptor::TYPE_FIXED64:
    case FieldDescriptor::TYPE_SFIXED32:
    case FieldDescriptor::TYPE_SFIXED64:
    case FieldDescriptor::TYPE_FLOAT:
    case FieldDescriptor::TYPE_DOUBLE:
      return false;
    default:
      return field.is_packable();
  }
}

// Each function returns false where the encoding is malformed or the count is past its limit.
class FieldCounter {
 public:
  explicit FieldCounter(google::protobuf::io::ZeroCopyInputStream& bytes) : input_(&bytes) {}

  size_t count() const { return count_; }

  bool CountMessage(const Descriptor& type, int size) {
    if (!input_.IncrementRecursionDepth()) return false;
    const auto outer = input_.PushLimit(size);
    while (input_.BytesUntilLimit() > 0) {
      if (!CountField(type) || ++count_ > kMaxMessageFields) return false;
    }
    input_.PopLimit(outer);
    input_.DecrementRecursionDepth();
    return true;
  }

 private:
  enum WireType : uint32_t { kVarint = 0, kFixed64 = 1, kDelimited = 2, kFixed32 = 5 };

  bool CountField(const Descriptor& type) {
    const uint32_t tag = input_.ReadTag();
    uint64_t number = 0;
    switch (tag & 7) {
      case kVarint:
        return tag != 0 && input_.ReadVarint64(&number);
      case kFixed64:
        return input_.Skip(sizeof(uint64_t));
      case kFixed32:
        return input_.Skip(sizeof(uint32_t));
      case kDelimited:
        return CountDelimited(type.FindFieldByNumber(static_cast<int>(tag >> 3)));
      default:
        return false;
    }
  }

  bool CountDelimited(const FieldDescriptor* field) {
    int size = 0;
    if (!input_.ReadVarintSizeAsInt(&size) || size > input_.BytesUntilLimit()) return false;
    if (field != nullptr && field->message_type() != nullptr) {
      return CountMessage(*field->message_type(), size);
    }
    if (field != nullptr && IsVarintArray(*field)) count_ += size;
    return input_.Skip(size);
  }

  google::protobuf::io::CodedInputStream input_;
  size_t count_ = 0;
};

}  // namespace

absl::StatusOr<size_t> CountFields(google::protobuf::io::ZeroCopyInputStream& bytes, int size,
                                   const Descriptor& type) {
  FieldCounter counter(bytes);
  if (counter.CountMessage(type, size)) return counter.count();
  if (counter.count() > kMaxMessageFields) {
    return Refuse(reason::kTooManyFields,
                  absl::StrCat("a message has more than ", kMaxMessageFields, " fields"));
  }
  return Refuse(reason::kMalformedMessage, absl::StrCat("not a valid ", type.full_name()));
}

}  // namespace rulecov
