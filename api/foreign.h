#pragma once

#include <string>
#include <string_view>

namespace graphferry::api {

/// What a file is that no reader takes, as far as its first bytes tell, and what to do about it.
std::string describe_foreign(std::string_view bytes);

}  // namespace graphferry::api
