#pragma once

#include <nanobind/ndarray.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include <memory>
#include <vector>

#include "client/python/binding/connection.h"

// The parts of the module `rulecov._core`. _core.pyi describes what they add to it.
namespace rulecov::python {

// What an upload sends.
struct Source {
  using Buffer = nb::ndarray<const uint8_t, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

  std::shared_ptr<DataSource> data = std::make_shared<DataSource>();
  std::shared_ptr<ReadyParts> parts = std::make_shared<ReadyParts>();
  std::vector<Buffer> buffers;  // NumPy's memory, which `parts` views.
};

// Python keeps the connection and the source alive for it.
struct BoundDataset {
  Connection* connection;
  DatasetHandle handle;
};

void BindSource(nb::module_& module);
void BindFiles(nb::module_& module);
void BindConnection(nb::module_& module);
void BindDataset(nb::module_& module);
void BindQuestions(nb::module_& module);

}  // namespace rulecov::python
