#include "ir/base/error.h"

namespace graphferry::ir {

void throw_error(Error::Kind kind, fmt::string_view format, fmt::format_args args) {
  throw Error(kind, fmt::vformat(format, args));
}

}  // namespace graphferry::ir
