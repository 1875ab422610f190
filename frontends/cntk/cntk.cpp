#include "frontends/cntk/cntk.h"

#include "frontends/cntk/translator.h"

namespace graphferry::frontends::cntk {

bool recognizes(std::string_view bytes) { return is_v1_file(bytes) || is_v2_file(bytes); }

const mappings::ImportTable& table() {
  static const mappings::ImportTable table(mappings::Document::embedded("cntk/"));
  return table;
}

common::Imported read(const support::MappedFile& file, const common::ImportOptions& options) {
  const Network network =
      is_v1_file(file.bytes()) ? read_v1_network(file) : read_v2_network(file, options.user_table);
  const Selection selection = select(network, options.outputs);
  common::Imported result;
  result.format = network.format;
  if (!selection.dropped.empty()) {
    result.warnings.push_back("dropped, since only training needs them: " +
                              support::join(selection.dropped) + "; --outputs can keep one");
  }
  common::ImportOptions remaining = options;  // `select` has already applied the outputs.
  remaining.outputs.clear();
  Translator(network, remaining, result).translate(selection);
  return result;
}

}  // namespace graphferry::frontends::cntk
