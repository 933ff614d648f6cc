#include "client/python/binding/bindings.h"
#include "proto/wire/errors.h"
#include "proto/wire/text.h"

namespace rulecov::python {
namespace {

void SetPythonError(const absl::Status& status) {
  const Refusal refusal =
      RefusalOf(status).value_or(Refusal{absl::StatusCodeToString(status.code())});
  const nb::object error =
      nb::module_::import_("rulecov.errors")
          .attr("from_status")(absl::StatusCodeToString(status.code()),
                               ValidUtf8(std::string(status.message())), refusal.reason,
                               RetryHintOf(status).transform(absl::ToDoubleSeconds),
                               ValidUtf8(refusal.cause), refusal.place.pattern, refusal.place.atom);
  PyErr_SetObject(error.type().ptr(), error.ptr());
}

void Translate(const std::exception_ptr& exception, void* /*payload*/) {
  try {
    std::rethrow_exception(exception);
  } catch (const StatusError& error) {
    SetPythonError(error.status);
  }
}

}  // namespace

NB_MODULE(_core, module) {
  // A daemon thread may hold objects when the interpreter exits.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(Translate);
  BindSource(module);
  BindFiles(module);
  BindDataset(module);
  BindConnection(module);
  BindQuestions(module);
}

}  // namespace rulecov::python
