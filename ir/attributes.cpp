#include "ir/attributes.h"

#include <cmath>

#include "support/error.h"

namespace graphferry::ir {
namespace {

template <typename... Cases>
struct Overloaded : Cases... {
  using Cases::operator()...;
};
template <typename... Cases>
Overloaded(Cases...) -> Overloaded<Cases...>;

}  // namespace

// Out of line, since inlining a variant's special members at every use slows the build badly.
Attribute::Attribute(const Attribute& other) = default;
Attribute::Attribute(Attribute&& other) noexcept = default;
Attribute::~Attribute() = default;

Attribute& Attribute::operator=(Attribute other) noexcept {
  storage_ = std::move(other.storage_);
  return *this;
}

int64_t Attribute::integer() const {
  if (const auto* value = std::get_if<int64_t>(&storage_)) return *value;
  const Ints values = ints();
  if (values.size() != 1) fail("expected one integer, not {}", to_string());
  return values[0];
}

double Attribute::real() const {
  if (const auto* value = std::get_if<double>(&storage_)) return *value;
  const Floats values = reals();
  if (values.size() != 1) fail("expected one number, not {}", to_string());
  return values[0];
}

const std::string& Attribute::text() const {
  if (!is_text()) fail("expected text, not {}", to_string());
  return std::get<std::string>(storage_);
}

Ints Attribute::ints() const {
  if (const auto* values = std::get_if<Ints>(&storage_)) return *values;
  const Tensor values = tensor();
  if (is_float(values.dtype())) {
    for (double value : values.to_floats()) {
      require(value == std::trunc(value) && std::abs(value) < 0x1p63, "expected an integer, not {}",
              value);
    }
  }
  return values.to_ints();
}

Floats Attribute::reals() const { return tensor().to_floats(); }

Strings Attribute::texts() const {
  if (const auto* values = std::get_if<Strings>(&storage_)) return *values;
  return is_empty_list() ? Strings{} : Strings{text()};
}

Tensor Attribute::tensor() const {
  if (is_empty_list()) return Tensor::of(Ints{});
  const auto not_numbers = [&]() -> Tensor { fail("expected numbers, not {}", to_string()); };
  return std::visit(Overloaded{[](int64_t value) { return Tensor::of(Ints{value}, {}); },
                               [](double value) { return Tensor::of(Floats{value}, {}); },
                               [](const Ints& values) { return Tensor::of(values); },
                               [](const Floats& values) { return Tensor::of(values); },
                               [](const Tensor& value) { return value; },
                               [&](const std::string&) { return not_numbers(); },
                               [&](const Strings&) { return not_numbers(); }},
                    storage_);
}

bool Attribute::is_empty_list() const {
  return std::visit(Overloaded{[]<typename T>(const std::vector<T>& list) { return list.empty(); },
                               [](const auto&) { return false; }},
                    storage_);
}

Attribute Attribute::like(const Attribute& model) const {
  return std::visit(Overloaded{[&](int64_t) -> Attribute { return integer(); },
                               [&](double) -> Attribute { return real(); },
                               [&](const std::string&) -> Attribute { return text(); },
                               [&](const Ints&) -> Attribute { return ints(); },
                               [&](const Floats&) -> Attribute { return reals(); },
                               [&](const Strings&) -> Attribute { return texts(); },
                               [&](const Tensor&) -> Attribute { return tensor(); }},
                    model.storage_);
}

bool Attribute::same_as(const Attribute& other) const {
  if (is_empty_list() || other.is_empty_list()) return is_empty_list() == other.is_empty_list();
  const auto is_words = [](const Attribute& attribute) {
    return attribute.is_text() || std::holds_alternative<Strings>(attribute.storage_);
  };
  if (is_words(*this) || is_words(other)) {
    return is_words(*this) == is_words(other) && texts() == other.texts();
  }
  if (!is_float(tensor().dtype()) && !is_float(other.tensor().dtype())) {
    return ints() == other.ints();
  }
  return tensor().cast(DType::Float32).bytes() == other.tensor().cast(DType::Float32).bytes();
}

std::string Attribute::to_string() const {
  const auto list = [](const auto& values) {
    return "[" + join(map(values, [](const auto& v) { return Attribute(v).to_string(); })) + "]";
  };
  return std::visit(Overloaded{[](int64_t value) { return std::to_string(value); },
                               [](double value) { return fmt::format("{:.7g}", value); },
                               [](const std::string& value) { return "'" + value + "'"; },
                               [](const Tensor& value) { return describe(value); }, list},
                    storage_);
}

Attributes::Attributes() = default;
Attributes::Attributes(std::initializer_list<Entry> entries) : entries_(entries) {}

const Attribute* Attributes::find(std::string_view name) const {
  const auto entry = std::ranges::find(entries_, name, &Entry::first);
  return entry == entries_.end() ? nullptr : &entry->second;
}

const Attribute& Attributes::operator[](std::string_view name) const {
  const Attribute* attribute = find(name);
  if (attribute == nullptr) fail("the attribute '{}' is missing", name);
  return *attribute;
}

void Attributes::set(std::string_view name, Attribute value) {
  const auto entry = std::ranges::find(entries_, name, &Entry::first);
  if (entry == entries_.end()) {
    entries_.emplace_back(name, std::move(value));
  } else {
    entry->second = std::move(value);
  }
}

void Attributes::erase(std::string_view name) {
  std::erase_if(entries_, [&](const Entry& entry) { return entry.first == name; });
}

}  // namespace graphferry::ir
