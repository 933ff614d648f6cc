#include <string>

#include "client/python/binding/bindings.h"
#include "proto/wire/values.h"

namespace rulecov::python {
namespace {

[[noreturn]] void RefuseValue(const std::string& cause) {
  PyErr_Clear();
  throw StatusError(Refuse({"INVALID_VALUE"}, cause));
}

// A symbol's text lives as long as the object.
ValueView ValueOf(nb::handle object) {
  if (nb::isinstance<nb::bytes>(object)) return BytesIn(nb::borrow<nb::bytes>(object));
  if (nb::isinstance<nb::str>(object)) {
    Py_ssize_t size = 0;
    if (const char* text = PyUnicode_AsUTF8AndSize(object.ptr(), &size))
      return std::string_view(text, size);
    PyErr_Clear();
    RefuseValue(nb::str("the string {!r:.60} is not valid Unicode").format(object).c_str());
  }
  const nb::int_ number(object);
  if (int64_t value = 0; nb::try_cast(number, value)) return value;
  if (uint64_t value = 0; nb::try_cast(number, value)) return UnsignedValue(value);
  RefuseValue(nb::str("an integer of {} bits does not fit in 64")
                  .format(number.attr("bit_length")())
                  .c_str());
}

nb::bytearray Code(Source& source, const nb::list& values) {
  std::vector<ValueId> ids;
  ids.reserve(values.size());
  for (const nb::handle value : values) ids.push_back(source.data->values.Intern(ValueOf(value)));
  return nb::bytearray(ids.data(), ids.size() * sizeof(ValueId));
}

void AddTensor(Source& source, const std::vector<nb::bytes>& heads,
               const std::vector<Source::Buffer>& buffers) {
  for (const nb::bytes& head : heads)
    source.parts->emplace_back(Decoded<v1::UploadPart>(BytesIn(head)));
  for (const Source::Buffer& buffer : buffers) {
    if (buffer.size() == 0) continue;
    source.buffers.push_back(buffer);
    source.parts->emplace_back(
        std::string_view(reinterpret_cast<const char*>(buffer.data()), buffer.size()));
  }
}

nb::bytes EncodeValues(const nb::list& values) {
  v1::Values message;
  for (const nb::handle value : values) AppendValue(ValueOf(value), message);
  return Encoded(message);
}

std::vector<Value> DecodeValues(const nb::bytes& message) {
  std::vector<Value> values;
  const absl::Status status =
      VisitValues(Decoded<v1::Values>(BytesIn(message)),
                  [&](ValueView value) { values.push_back(CopyOf(value)); });
  if (!status.ok()) throw StatusError(status);
  return values;
}

}  // namespace

void BindSource(nb::module_& module) {
  nb::class_<Source>(module, "Source")
      .def(nb::init<>())
      .def("code", Code)
      .def("add_tensor", AddTensor);
  module.def("encode_values", EncodeValues).def("decode_values", DecodeValues);
}

}  // namespace rulecov::python
