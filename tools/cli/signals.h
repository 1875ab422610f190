#pragma once

namespace graphferry::cli {

/// Sets the process up so that its outputs are never left half done. Call it on the main thread.
void protect_outputs();

}  // namespace graphferry::cli
