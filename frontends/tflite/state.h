#pragma once

#include "frontends/tflite/names.h"
#include "frontends/tflite/operators.h"
#include "frontends/tflite/program.h"

namespace graphferry::frontends::tflite {

/// Turns what LiteRT keeps between runs into variables of a program: the tensors that recurrent
/// operators overwrite, and resource variables.
class StateBinder {
 public:
  StateBinder(Program& program, Names& names, bool exposes_state)
      : program_(program), names_(names), exposes_state_(exposes_state) {}

  /// Makes the state operands of a recurrent operator its further outputs. `slots` has the slot of
  /// each input.
  void bind_tensors(const Site& site, const support::Strings& slots, common::SourceOp& op);
  /// Notes which resource variable the operator's result stands for.
  void open(common::SourceOp& op);
  /// These make the operator a copy from or to its resource variable.
  void bind_read(const Site& site, common::SourceOp& op);
  void bind_assignment(const Site& site, common::SourceOp& op);

  /// Gives each state of the finished program its first value, or else makes it an output. Returns
  /// those that must also become inputs.
  support::Strings finish();

 private:
  struct Resource {
    std::string variable;
    /// The location of the initializer's assignment to it, if there is one.
    std::string first_assignment = {};
    bool starts_from_zeros = true;
    /// Whether the model itself, and not only its initializer, does so.
    bool is_read = false;
    bool is_written = false;
  };

  /// Takes the handle out of the operator's inputs. Returns null if it refuses the operator.
  Resource* resource_in(const std::string& slot, common::SourceOp& op);
  void drop_first_assignment(const Resource& resource);

  Program& program_;
  Names& names_;
  bool exposes_state_;
  std::set<std::string> recurrent_;
  /// The resource variables by name and container, and the one that each handle stands for.
  std::map<std::pair<std::string, std::string>, Resource> resources_;
  std::map<std::string, Resource*> handles_;
};

}  // namespace graphferry::frontends::tflite
