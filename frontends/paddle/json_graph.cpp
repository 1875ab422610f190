#include <cmath>
#include <nlohmann/json.hpp>
#include <set>

#include "frontends/paddle/paddle.h"
#include "frontends/paddle/program.h"
#include "support/error.h"
#include "support/limits.h"

// Paddle 3's format (PIR). Its keys are terse: "#" is a kind, "%" a value's number, "I" and "O" an
// operator's operands and results, "A" its attributes, "TT" a type, and "D" a payload.
namespace graphferry::frontends::paddle {
namespace {

using common::SourceBlock;
using common::SourceOp;
using nlohmann::json;
using support::Strings;

constexpr int64_t kNewestFormat = 4;

/// The first release to write each version of the format.
constexpr std::array<Release, kNewestFormat> kReleases = {release(3, 0), release(3, 1),
                                                          release(3, 2), release(3, 3)};

const json& list_at(const json& object, const char* key) {
  static const json none = json::array();
  const json& list = object.contains(key) ? object.at(key) : none;
  support::require(list.is_array(), "\"{}\" is not a list", key);
  return list;
}

/// An attribute's payload, which is a number, a text or a list of them, each maybe wrapped again.
ir::Attribute decode_value(const json& value, int depth = 0) {
  support::require(depth < 8, "an attribute is nested too deeply");
  if (value.is_object() && value.contains("VD")) {  // JSON has no literals for infinity and NaN.
    const std::string word = value.at("VD");
    return word == "INF" ? HUGE_VAL : word == "-INF" ? -HUGE_VAL : std::nan("");
  }
  if (value.is_object()) {
    // A scalar of any type is the pair of its type and its value.
    const bool is_pair = value.at("#") == "1.a_scalar" && value.at("D").is_array();
    if (is_pair && value.at("D").size() > 2)
      support::refuse("a complex attribute is not supported");
    return decode_value(is_pair ? value.at("D").at(1) : value.at("D"), depth + 1);
  }
  if (value.is_boolean()) return value.get<bool>();
  if (value.is_number_integer()) return value.get<int64_t>();
  if (value.is_number()) return value.get<double>();
  if (!value.is_array()) return value.get<std::string>();
  std::vector<ir::Attribute> items;
  for (const json& item : value) {
    // A complex number adds both of its parts to the list.
    const bool is_complex =
        item.is_object() && (item.at("#") == "0.a_c64" || item.at("#") == "0.a_c128");
    for (size_t part = 0; part < (is_complex ? 2 : 1); ++part)
      items.push_back(decode_value(is_complex ? item.at("D").at(part) : item, depth + 1));
  }
  const auto is_integer = [](const ir::Attribute& item) {
    return std::holds_alternative<int64_t>(item.storage());
  };
  if (std::ranges::all_of(items, is_integer))
    return support::map(items, std::mem_fn(&ir::Attribute::integer));
  if (std::ranges::none_of(items, &ir::Attribute::is_text))
    return support::map(items, std::mem_fn(&ir::Attribute::real));
  return support::map(items, [](const ir::Attribute& item) {
    return item.is_text() ? item.text() : item.to_string();
  });
}

Declaration declaration_of(const json& type, const std::string& name) {
  const bool is_sparse = type.at("#") == "1.t_selected_rows";
  const std::string element =
      type.at("#") == "0.t_dtensor" || is_sparse ? type.at("D").at(0).at("#") : type.at("#");
  return support::with_location("variable '" + name + "'", [&] {
    return declare_tensor(name, element, type.at("D").at(1).get<support::Ints>(), is_sparse);
  });
}

class Decoder {
 public:
  explicit Decoder(const mappings::ImportTable& table) : table_(table) {}

  Program decode(const json& document) {
    const json& base = document.at("base_code");
    const int64_t version = base.at("version");
    if (base.at("magic") != "pir" || version < 1 || version > kNewestFormat) {
      support::refuse("it is in version {} of Paddle's JSON format, and only 1 to {} are known",
                      version, kNewestFormat);
    }
    program_.format = fmt::format("Paddle 3 (JSON, version {})", version);
    program_.release = kReleases.at(version - 1);
    program_.main = decode_block(document.at("program").at("regions").at(0), 0);
    for (const auto& [column, fetch] : fetches_) {
      program_.output_names.push_back(fetch.first);
      program_.main.results.push_back(fetch.second);
    }
    return std::move(program_);
  }

 private:
  SourceBlock decode_block(const json& region, int depth) {
    support::require(depth <= support::limits::kRegionNesting, "blocks nest more than {} deep",
                     support::limits::kRegionNesting);
    const int64_t number = block_count_++;
    SourceBlock block;
    if (list_at(region, "blocks").empty()) return block;
    const json& proto = region.at("blocks").at(0);
    for (const json& argument : list_at(proto, "args")) {
      block.arguments =
          support::concatenated(block.arguments, define(argument.at("#"), argument, depth));
    }
    int64_t index = 0;
    for (const json& op : list_at(proto, "ops")) {
      const std::string location = fmt::format("block {}, op {}", number, index++);
      support::with_location(location, [&] {
        try {
          decode_op(op, location, block, depth);
        } catch (const json::exception& error) {
          support::fail("{}", error.what());
        }
      });
    }
    std::set<std::string> written;
    for (const SourceOp& op : block.ops) {
      for (const auto& [slot, variables] : op.outputs)
        written.insert(variables.begin(), variables.end());
      for (const SourceBlock& inner : op.blocks)
        written.insert(inner.outer_writes.begin(), inner.outer_writes.end());
    }
    std::ranges::copy_if(written, std::back_inserter(block.outer_writes),
                         [&](const std::string& variable) { return depths_.at(variable) < depth; });
    return block;
  }

  void decode_op(const json& proto, const std::string& location, SourceBlock& block, int depth) {
    const std::string kind = proto.at("#");
    if (kind == "p") {
      // The first flag says whether the parameter is saved. An unsaved one is scratch space that
      // nothing reads.
      if (proto.contains("OA") && proto.at("OA").at(0) == 0) {
        define(proto.at("O").at("%"), proto.at("O"), depth);
        return;
      }
      return add_declaration(program_.parameters, proto.at("O"), proto.at("A").at(3), depth);
    }
    SourceOp op;
    op.type = kind.substr(kind.find('.') + 1);
    op.location = location;
    for (const json& attribute : list_at(proto, "A")) {
      op.attributes.set(attribute.at("N").get<std::string>(), decode_value(attribute.at("AT")));
    }
    const auto operands = support::map(
        list_at(proto, "I"), [&](const json& operand) { return variables_of(operand.at("%")); });
    Strings flat;
    for (const Strings& variables : operands)
      flat = support::concatenated(std::move(flat), variables);
    const json& results = list_at(proto, "O");

    // These operators only name values, or pack them into lists and unpack them.
    if (kind == "1.data" || kind == "1.feed") {
      add_declaration(is_persistable(proto) ? program_.parameters : program_.inputs, results.at(0),
                      op.attributes["name"].text(), depth);
    } else if (kind == "1.fetch") {
      support::require(flat.size() == 1, "fetch needs one value");
      fetches_.emplace(op.attributes["col"].integer(),
                       std::pair(op.attributes["name"].text(), flat[0]));
    } else if (kind == "2.yield") {
      block.results = flat;
    } else if (kind == "0.combine") {
      values_[results.at(0).at("%")] = flat;
    } else if (kind == "0.split" || kind == "0.slice") {
      const int64_t first = kind == "0.slice" ? op.attributes["index"].integer() : 0;
      support::require(first >= 0 && first + std::ssize(results) <= std::ssize(flat),
                       "it takes more values than its list has");
      for (size_t i = 0; i < results.size(); ++i) values_[results[i].at("%")] = {flat[first + i]};
    } else if (kind != "0.shadow_output") {
      for (const json& region : list_at(proto, "regions"))
        op.blocks.push_back(decode_block(region, depth + 1));
      op.verbatim = {kCustomDomain, 1, op.type, flat, {}};
      if (!kind.starts_with("1."))
        op.type =
            (kind.starts_with("3.") ? "custom_op." : "dialect " + kind.substr(0, 2)) + op.type;
      name_slots(op, operands, results, depth);
      block.ops.push_back(std::move(op));
    }
  }

  /// Finds the row, and puts positional operands and results into the slots that it names.
  void name_slots(SourceOp& op, const std::vector<Strings>& operands, const json& results,
                  int depth) {
    op.row = table_.find_pir(op.type);
    // A trailing underscore marks the form that overwrites its first operand.
    const bool in_place = op.row == nullptr && op.type.ends_with('_');
    if (in_place) op.row = table_.find_pir(op.type.substr(0, op.type.size() - 1));
    const mappings::ImportRow::Pir names =
        op.row == nullptr ? mappings::ImportRow::Pir() : op.row->pir;
    const auto append = [&](common::Slots& slots, const Strings& named, size_t position,
                            const Strings& variables) {
      // Branches and loops take any number of values. The extra ones go to the last slot.
      if (!op.blocks.empty() && !named.empty()) position = std::min(position, named.size() - 1);
      for (const std::string& variable : variables) {
        slots[position < named.size() ? named[position] : fmt::format("at position {}", position)]
            .push_back(variable);
      }
    };
    for (size_t i = 0; i < operands.size(); ++i) append(op.inputs, names.inputs, i, operands[i]);
    const auto overwritten =
        op.inputs.find(in_place && !names.inputs.empty() ? names.inputs[0] : names.overwrites);
    for (size_t i = 0; i < results.size(); ++i) {
      const int64_t number = results[i].at("%");
      if (i == 0 && overwritten != op.inputs.end()) {
        append(op.outputs, names.outputs, i, values_[number] = overwritten->second);
      } else {
        append(op.outputs, names.outputs, i, define(number, results[i], depth));
      }
      op.verbatim->outputs = support::concatenated(op.verbatim->outputs, values_[number]);
      if (number != 0) note_result_types(op, values_[number], results[i].at("TT"));
    }
  }

  /// Records what the file declares for one result, which may be a list of tensors.
  void note_result_types(const SourceOp& op, const Strings& variables, const json& type) {
    for (size_t i = 0; i < variables.size(); ++i) {
      const json& entry = type.at("#") == "0.t_vec" ? type.at("D").at(i) : type;
      if (entry.at("#") != "0.t_dtensor") continue;
      if (const auto declared =
              type_if_supported([&] { return declaration_of(entry, variables[i]); }))
        program_.result_types.emplace(std::pair(op.location, variables[i]), *declared);
    }
  }

  static bool is_persistable(const json& proto) {
    return std::ranges::any_of(list_at(proto, "OA"), [](const json& attribute) {
      return attribute.at("N") == "persistable" &&
             support::contains(decode_value(attribute.at("AT")).ints(), 1);
    });
  }

  void add_declaration(std::vector<Declaration>& list, const json& result, const std::string& name,
                       int depth) {
    values_[result.at("%")] = {name};
    if (depths_.emplace(name, depth).second) list.push_back(declaration_of(result.at("TT"), name));
  }

  /// Makes a variable for a value, or one for each entry if it is a list.
  const Strings& define(int64_t number, const json& value, int depth) {
    const auto [entry, is_new] = values_.try_emplace(number);
    Strings& variables = entry->second;
    if (number == 0) return variables;
    support::require(is_new, "value {} is defined twice", number);
    const json& type = value.at("TT");
    // Paddle's values have no names, but our writer adds one to each so that the check can pair
    // tensors.
    std::string name = value.value("name", "");
    if (name.empty() || depths_.contains(name)) name = fmt::format("%{}", number);
    // A model that we converted from Paddle 3 has names like these from its source.
    while (depths_.contains(name)) name += "'";
    if (type.at("#") == "0.t_vec") {
      for (size_t i = 0; i < type.at("D").size(); ++i)
        variables.push_back(fmt::format("{}[{}]", name, i));
    } else {
      variables = {name};
    }
    if (type.at("#") == "0.t_dtensor")
      program_.declare(name, [&] { return declaration_of(type, name); });
    for (const std::string& variable : variables) depths_[variable] = depth;
    return variables;
  }

  Strings variables_of(int64_t number) const {
    if (number == 0) return {};  // An operand that is left out.
    support::require(values_.contains(number), "value {} is used before it is defined", number);
    return values_.at(number);
  }

  const mappings::ImportTable& table_;
  Program program_;
  int64_t block_count_ = 0;
  std::map<int64_t, Strings> values_;
  /// The nesting depth of the block that defines each variable.
  std::map<std::string, int> depths_;
  /// The name and the variable of each output, by column.
  std::multimap<int64_t, std::pair<std::string, std::string>> fetches_;
};

}  // namespace

bool is_json_graph(std::string_view bytes) {
  const size_t start = bytes.find_first_not_of(" \t\r\n\xEF\xBB\xBF");
  return start != std::string_view::npos && bytes[start] == '{' &&
         (bytes.find("\"base_code\"") != std::string_view::npos ||
          bytes.find("\"regions\"") != std::string_view::npos);
}

Program read_json_graph(std::string_view bytes, const mappings::ImportTable& table) {
  try {
    return Decoder(table).decode(json::parse(bytes));
  } catch (const json::exception& error) {
    support::fail("it starts like a Paddle JSON graph, but is cut short or damaged: {}",
                  error.what());
  }
}

}  // namespace graphferry::frontends::paddle
