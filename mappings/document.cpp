#include "mappings/document.h"

#include <yaml-cpp/yaml.h>

#include <charconv>
#include <functional>

#include "ir/base/error.h"

namespace graphferry::mappings {
namespace {

template <typename Number>
std::optional<Number> parse_number(const std::string& text) {
  Number number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return number;
}

}  // namespace

struct Document::Converter {
  static Document convert(const YAML::Node& node, std::string_view path) {
    Document document;
    document.place_ = fmt::format("{}:{}", path, node.Mark().line + 1);
    if (node.IsScalar()) {
      document.kind_ = node.Tag() == "!" ? Kind::Quoted : Kind::Plain;
      document.text_ = node.Scalar();
    } else if (node.IsSequence()) {
      document.kind_ = Kind::List;
      for (const YAML::Node& item : node) document.children_.push_back(convert(item, path));
    } else if (node.IsMap()) {
      document.kind_ = Kind::Map;
      for (const auto& entry : node) {
        if (document[entry.first.Scalar()]) document.fail(entry.first.Scalar() + " is given twice");
        document.children_.push_back(convert(entry.second, path));
        document.children_.back().key_ = entry.first.Scalar();
      }
    }
    return document;
  }
};

Document Document::parse(const TableFile& file) {
  try {
    return Converter::convert(YAML::Load(std::string(file.text)), file.path);
  } catch (const YAML::Exception& error) {
    ir::fail("{}:{}: {}", file.path, error.mark.line + 1, error.msg);
  }
}

std::vector<Document> Document::embedded(std::string_view prefix) {
  std::vector<Document> documents;
  for (const TableFile& file : embedded_files()) {
    if (file.path.starts_with(prefix)) documents.push_back(parse(file));
  }
  return documents;
}

const Document& Document::operator[](std::string_view key) const {
  static const Document missing;
  const auto found = std::ranges::find(children_, key, &Document::key_);
  return found == children_.end() ? missing : *found;
}

void Document::allow_keys(const ir::Strings& keys) const {
  if (!is_map()) fail("expected keys and values");
  for (const Document& child : children_) {
    if (!ir::contains(keys, child.key_)) {
      fail(fmt::format("the key '{}' is none of {}", child.key_, ir::join(keys)));
    }
  }
}

const std::string& Document::text() const {
  if (kind_ == Kind::List || kind_ == Kind::Map) fail("expected a single value");
  return text_;
}

ir::Strings Document::texts() const {
  if (kind_ == Kind::Null) return {};
  if (kind_ != Kind::List) return {text()};
  return ir::map(children_, [](const Document& item) { return item.text(); });
}

int64_t Document::integer_or(int64_t fallback) const {
  if (!*this) return fallback;
  const std::optional<int64_t> number = parse_number<int64_t>(text());
  if (!number) fail("expected an integer");
  return *number;
}

ir::Attribute Document::value() const {
  if (kind_ == Kind::List) {
    const auto items = ir::map(children_, [](const Document& item) { return item.value(); });
    const auto is_integer = [](const ir::Attribute& item) {
      return std::holds_alternative<int64_t>(item.storage());
    };
    if (std::ranges::any_of(items, &ir::Attribute::is_text)) return texts();
    if (std::ranges::all_of(items, is_integer))
      return ir::map(items, std::mem_fn(&ir::Attribute::integer));
    return ir::map(items, std::mem_fn(&ir::Attribute::real));
  }
  if (kind_ == Kind::Plain) {
    if (text_ == "true" || text_ == "false") return text_ == "true";
    if (const auto integer = parse_number<int64_t>(text_)) return *integer;
    if (const auto real = parse_number<double>(text_)) return *real;
  }
  return text();
}

ir::Attributes Document::values() const {
  ir::Attributes attributes;
  for (const Document& child : children_) attributes.set(child.key_, child.value());
  return attributes;
}

void Document::fail(const std::string& problem) const { ir::fail("{}: {}", place_, problem); }

}  // namespace graphferry::mappings
