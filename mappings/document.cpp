#include "mappings/document.h"

#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <cmath>
#include <functional>
#include <map>
#include <sstream>

#include "support/error.h"
#include "support/from_chars.h"

namespace graphferry::mappings {
namespace {

// docs/mappings.md states these limits to users.
constexpr size_t kMaxDepth = 32;
constexpr size_t kMaxKeys = 1000;
constexpr size_t kMaxBytes = size_t{128} << 20;

template <typename Number>
std::optional<Number> parse_number(const std::string& text) {
  Number number = 0;
  const auto [end, error] = support::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return number;
}

}  // namespace

/// Builds a document from the parser's events. Aliases are expanded by copying, so the reader
/// tracks the memory that it uses.
class Document::Reader : public YAML::EventHandler {
 public:
  explicit Reader(std::string_view path) : path_(path) { root_.location_ = location_of({}); }

  Document take() { return std::move(root_); }

  void OnDocumentStart(const YAML::Mark& mark) override {
    if (std::exchange(has_started_, true))
      support::fail("{}: a second YAML document starts here", location_of(mark));
  }
  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    open(Kind::Null, mark, anchor);
    close();
  }

  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& text) override {
    open(tag == "?" ? Kind::Plain : Kind::Quoted, mark, anchor).text_ = text;
    size_ += text.size();
    close();
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    Document& node = open(Kind::Null, mark, YAML::NullAnchor);
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) node.fail("an alias refers to a node that contains it");
    charge(found->second.size, node);
    node = found->second.node;
    close();
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open(Kind::List, mark, anchor);
  }
  void OnSequenceEnd() override { close(); }

  void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open(Kind::Map, mark, anchor);
  }
  void OnMapEnd() override { close(); }

 private:
  struct Open {
    Document node;
    YAML::anchor_t anchor;
    size_t size_before;
    /// In a map: the key whose value comes next.
    std::optional<Document> key = {};
  };
  struct Anchored {
    Document node;
    size_t size;
  };

  std::string location_of(const YAML::Mark& mark) const {
    return fmt::format("{}:{}", path_, mark.line + 1);
  }

  void charge(size_t bytes, const Document& node) {
    size_ += bytes;
    if (size_ > kMaxBytes)
      node.fail(fmt::format("with its aliases, the file grows past {} MiB", kMaxBytes >> 20));
  }

  Document& open(Kind kind, const YAML::Mark& mark, YAML::anchor_t anchor) {
    Document& node = open_.emplace_back(Open{{}, anchor, size_}).node;
    node.kind_ = kind;
    node.location_ = location_of(mark);
    if (open_.size() > kMaxDepth) node.fail(fmt::format("it nests more than {} deep", kMaxDepth));
    charge(sizeof node + node.location_.size(), node);
    return node;
  }

  void close() {
    Open done = std::move(open_.back());
    open_.pop_back();
    if (done.anchor != YAML::NullAnchor) {
      const size_t size = size_ - done.size_before;
      charge(size, done.node);
      anchors_.insert_or_assign(done.anchor, Anchored{done.node, size});
    }
    if (open_.empty()) {
      root_ = std::move(done.node);
    } else {
      add(std::move(done.node), open_.back());
    }
  }

  static void add(Document child, Open& parent) {
    if (parent.node.is_map() && !parent.key) {
      if (child.text().empty()) child.fail("a key is missing");
      const std::vector<Document>& siblings = parent.node.children_;
      if (std::ranges::find(siblings, child.text_, &Document::key_) != siblings.end())
        child.fail(child.text_ + " is given twice");
      if (siblings.size() == kMaxKeys)
        child.fail(fmt::format("a map has more than {} keys", kMaxKeys));
      parent.key = std::move(child);
      return;
    }
    if (const std::optional<Document> key = std::exchange(parent.key, std::nullopt)) {
      child.key_ = key->text_;
      child.location_ = key->location_;
    }
    parent.node.children_.push_back(std::move(child));
  }

  std::string_view path_;
  bool has_started_ = false;
  /// The approximate size of all nodes, in bytes.
  size_t size_ = 0;
  std::vector<Open> open_;
  std::map<YAML::anchor_t, Anchored> anchors_;
  Document root_;
};

Document Document::parse(const TableFile& file) {
  std::istringstream stream((std::string(file.text)));
  Reader reader(file.path);
  try {
    YAML::Parser parser(stream);
    while (parser.HandleNextDocument(reader)) {
    }
  } catch (const YAML::Exception& error) {
    support::fail("{}:{}: {}", file.path, error.mark.line + 1, error.msg);
  }
  return reader.take();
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

void Document::allow_keys(const support::Strings& keys) const {
  if (!is_map()) fail("expected keys and values");
  for (const Document& child : children_) {
    if (!support::contains(keys, child.key_))
      child.fail(fmt::format("the key '{}' is not one of {}", child.key_, support::join(keys)));
  }
}

const std::vector<Document>& Document::items() const {
  if (*this && !is_list()) fail("expected a list");
  return children_;
}

const std::vector<Document>& Document::entries() const {
  if (*this && !is_map()) fail("expected keys and values");
  return children_;
}

const std::string& Document::text() const {
  if (kind_ == Kind::List || kind_ == Kind::Map) fail("expected a single value");
  return text_;
}

support::Strings Document::texts() const {
  if (kind_ == Kind::Null) return {};
  if (kind_ != Kind::List) return {text()};
  return support::map(children_, [](const Document& item) { return item.text(); });
}

int64_t Document::integer_or(int64_t fallback) const {
  if (!*this) return fallback;
  const std::optional<int64_t> number = parse_number<int64_t>(text());
  if (!number) fail("expected an integer");
  return *number;
}

ir::Attribute Document::value() const {
  if (kind_ == Kind::List) {
    const auto items = support::map(children_, [](const Document& item) { return item.value(); });
    const auto is_integer = [](const ir::Attribute& item) {
      return std::holds_alternative<int64_t>(item.storage());
    };
    const support::Strings words = texts();  // Also rejects a list within the list.
    if (std::ranges::any_of(items, &ir::Attribute::is_text)) return words;
    if (std::ranges::all_of(items, is_integer))
      return support::map(items, std::mem_fn(&ir::Attribute::integer));
    return support::map(items, std::mem_fn(&ir::Attribute::real));
  }
  if (kind_ == Kind::Plain) {
    if (text_ == "true" || text_ == "True") return true;
    if (text_ == "false" || text_ == "False") return false;
    if (text_ == ".inf" || text_ == "-.inf") return text_ == ".inf" ? HUGE_VAL : -HUGE_VAL;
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

void Document::fail(const std::string& problem) const {
  support::fail("{}: {}", location_, problem);
}

}  // namespace graphferry::mappings
