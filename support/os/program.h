#pragma once

// What a program needs of the system, and a library must leave alone.
namespace graphferry::support {

/// Sets up the standard streams, interruptions, resource limits and the allocator, so that outputs
/// are never left half written. Call it first, on the main thread.
void prepare_program();

bool standard_error_is_terminal();

}  // namespace graphferry::support
