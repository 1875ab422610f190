#include "driver/guarded.h"

#include "support/error.h"

namespace graphferry::driver {
namespace {

Error internal_error(const std::string& cause) {
  return {Error::Kind::Internal,
          "internal error: " + cause + "\nThis is a bug in graphferry. Please report it."};
}

}  // namespace

void rethrow_as_public_error(const std::filesystem::path& path) {
  try {
    throw;
  } catch (const Error&) {
    throw;
  } catch (const support::Error& error) {
    if (error.kind() == support::Error::Kind::Internal) throw internal_error(error.what());
    const bool is_unsupported = error.kind() == support::Error::Kind::Unsupported;
    throw Error(is_unsupported ? Error::Kind::Unsupported : Error::Kind::BadInput, error.what());
  } catch (const std::filesystem::filesystem_error& error) {
    throw Error(Error::Kind::BadInput, error.path1().string() + ": " + error.code().message());
  } catch (const std::bad_alloc&) {
    throw Error(Error::Kind::Unsupported,
                path.string() + ": there is not enough memory for this model");
  } catch (const std::exception& error) {
    throw internal_error(path.string() + ": " + error.what());
  }
}

}  // namespace graphferry::driver
