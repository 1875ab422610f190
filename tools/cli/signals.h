#pragma once

namespace graphferry::cli {

/// Sets up signal handlers and resource limits so that outputs are never left half written. Call it
/// on the main thread.
void protect_outputs();

}  // namespace graphferry::cli
