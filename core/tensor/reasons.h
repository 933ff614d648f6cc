#pragma once

#include "core/base/refusal.h"

// Why a layout or a tensor is refused.
namespace rulecov::reason {

inline constexpr Reason kInvalidLayout{"INVALID_LAYOUT"};
inline constexpr Reason kOpaqueLayout{"OPAQUE_LAYOUT"};
inline constexpr Reason kLayoutShapeMismatch{"LAYOUT_SHAPE_MISMATCH"};
inline constexpr Reason kLayoutRequiresMultiBuffer{"LAYOUT_REQUIRES_MULTI_BUFFER"};
inline constexpr Reason kVirtualLayout{"VIRTUAL_LAYOUT"};
inline constexpr Reason kIndexOutOfRange{"INDEX_OUT_OF_RANGE"};
inline constexpr Reason kInvalidTensor{"INVALID_TENSOR"};
inline constexpr Reason kBufferSizeMismatch{"BUFFER_SIZE_MISMATCH"};
inline constexpr Reason kInvalidTensorData{"INVALID_TENSOR_DATA"};
inline constexpr Reason kInvalidComposite{"INVALID_COMPOSITE"};
inline constexpr Reason kTensorTooLarge{"TENSOR_TOO_LARGE"};

}  // namespace rulecov::reason
