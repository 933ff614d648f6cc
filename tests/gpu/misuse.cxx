// Misuses of the launch contract. misuse.cmake expects the compiler to blame each line marked as an
// error, and to give the reason that follows the mark.
#include "cuda/launch.h"

namespace rulecov::gpu {

void Misuse(const Kernels& kernels, LaunchSpec& spec, Launch& launch, const std::byte* staged,
            const Records& tasks, const Task* raw, ChannelLease channel) {
  const Output<Counts> counts = spec.AddOutput<Counts>(1);  // Fine
  spec.Call(kernels.scan, 1, tasks, staged);                // Fine

  spec.Call(kernels.scan, 1, tasks);                          // Error: one argument for each
  spec.Call(kernels.scan, 1, tasks, 7L);                      // Error: exact type
  spec.Call(kernels.scan, 1, raw, staged);                    // Error: exact type
  spec.Call(kernels.count, 1, tasks, staged, tasks, counts);  // Error: exact type
  Records temporary(std::vector<Task>{});                     // Error: deleted
  Launch copy = launch;                                       // Error: deleted
  Launch::Queue(std::move(channel), spec);                    // Error: nodiscard
  launch.Gather();                                            // Error: nodiscard
  Output<Counts> forged(0);                                   // Error: private
  TileKernel<> other_signature{kernels.count.entry};          // Error: other_signature
}

}  // namespace rulecov::gpu
