#pragma once

#include "graphferry/graphferry.h"
#include "ir/base/error.h"

namespace graphferry::api {

/// Runs `work` on the model at `path`, and lets only the public error type out.
template <typename Work>
auto guarded(const std::filesystem::path& path, const Work& work) {
  try {
    return work();
  } catch (const ir::Error& error) {
    const bool is_unsupported = error.kind() == ir::Error::Kind::Unsupported;
    throw Error(is_unsupported ? Error::Kind::Unsupported : Error::Kind::BadInput, error.what());
  } catch (const std::filesystem::filesystem_error& error) {
    throw Error(Error::Kind::BadInput, error.path1().string() + ": " + error.code().message());
  } catch (const std::bad_alloc&) {
    throw Error(Error::Kind::Unsupported,
                path.string() + ": there is not enough memory for this model");
  } catch (const std::logic_error& error) {
    throw Error(Error::Kind::Unsupported, path.string() + ": internal error: " + error.what());
  }
}

}  // namespace graphferry::api
