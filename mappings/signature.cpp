#include "mappings/signature.h"

namespace graphferry::mappings {
namespace {

Signature parse_item(const Document& item);

Signature parse_list(const Document& list) {
  Signature parameters;
  for (const Document& item : list.items())
    parameters = support::concatenated(std::move(parameters), parse_item(item));
  return parameters;
}

Parameter parse_name(const Document& name) {
  if (name.text().empty()) name.fail("a parameter needs a name");
  return {name.text(), ""};
}

Signature parse_item(const Document& item) {
  if (item.is_list()) return parse_list(item);
  if (!item.is_map()) return {parse_name(item)};

  item.allow_keys({"name", "group", "prefix", "type", "optional", "variadic", "trailing"});
  if (bool(item["name"]) == bool(item["group"]))
    item.fail("a parameter needs exactly one of name and group");
  const auto is_set = [&](const char* key) { return item[key] && item[key].value().flag(); };
  Signature parameters =
      item["name"] ? Signature{parse_name(item["name"])} : parse_list(item["group"]);
  for (Parameter& parameter : parameters) {
    parameter.name.insert(0, item["prefix"].text());
    if (item["type"]) parameter.type = item["type"].text();
    parameter.is_optional |= is_set("optional");
    parameter.is_variadic |= is_set("variadic");
    parameter.is_trailing |= is_set("trailing");
  }
  return parameters;
}

}  // namespace

Signature parse_signature(const Document& list) {
  Signature signature = parse_list(list);
  for (const Parameter& parameter : signature) {
    if (std::ranges::count(signature, parameter.name, &Parameter::name) > 1)
      list.fail("the signature has two parameters named " + parameter.name);
  }
  if (std::ranges::count_if(signature, &Parameter::is_variadic) > 1)
    list.fail("only one parameter can be variadic");
  if (!std::ranges::is_sorted(signature, {}, &Parameter::is_trailing))
    list.fail("trailing parameters must come last");
  return signature;
}

}  // namespace graphferry::mappings
