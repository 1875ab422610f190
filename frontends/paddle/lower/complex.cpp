#include "frontends/paddle/lower/complex.h"

#include "frontends/paddle/lower/dynamic_rank.h"
#include "frontends/paddle/lower/lowering.h"

namespace graphferry::frontends::paddle {
namespace {

using common::SourceOp;

/// Returns the input slots of the operator that hold complex tensors.
Strings complex_slots(const SourceOp& op, Translator& translator) {
  Strings slots;
  for (const auto& [slot, variables] : op.inputs) {
    const auto is_complex = [&](const std::string& variable) {
      return translator.is_complex(translator.peek(variable));
    };
    if (!contains(op.row->ignored, slot) && std::ranges::any_of(variables, is_complex))
      slots.push_back(slot);
  }
  return slots;
}

/// Returns the input slots that hold numbers to compute with, and not indices or masks.
Strings data_slots(Context& op) {
  static const Strings selectors = {"Condition", "Ids", "Index", "Mask", "indices"};
  Strings slots = op.row().inputs;
  std::erase_if(slots, [&](const std::string& slot) {
    return contains(selectors, slot) || !op.source().inputs.contains(slot);
  });
  return slots;
}

/// Builds a copy of the operator as for real numbers, with `operands` in its data slots.
Values build_real(Context& op, SourceOp copy, const Values& operands) {
  auto operand = operands.begin();
  for (const std::string& slot : data_slots(op)) {
    for (std::string& variable : copy.inputs.at(slot)) variable = op.translator().hold(*operand++);
  }
  Context real(copy, op.translator());
  const Values results = real.build();
  real.refuse_unread();
  for (Value result : results) require_static_rank(op.translator(), result);
  // The copy has vouched for the attributes and the inputs.
  for (const mappings::Argument& argument : op.row().arguments) op.skip(argument.name);
  for (const auto& [slot, variables] : op.source().inputs) {
    if (!contains(op.row().ignored, slot)) op.inputs(slot);
  }
  return results;
}

std::vector<Complex> data_operands(Context& op) {
  Values operands;
  for (const std::string& slot : data_slots(op)) operands = concatenated(operands, op.inputs(slot));
  return map(operands, [&](Value x) { return parts_of(op, x); });
}

Values on_real_parts(Context& op) {
  return build_real(op, op.source(), map(data_operands(op), std::mem_fn(&Complex::real)));
}

/// Builds an operator that is linear, or only moves data, once for each part.
Values on_each_part(Context& op) {
  Values results = on_real_parts(op);
  // Converting to a real type drops the imaginary part.
  if (op.names_type("dtype") && !op.names_complex_type("dtype")) {
    if (op.dtype("dtype") == DType::Bool) refuse("it converts complex numbers to booleans");
    return results;
  }
  SourceOp copy = op.source();
  if (const Attribute* constant = op.row().find_switch("real_constant")) {
    for (const std::string& source : op.row().find_argument(constant->text())->sources) {
      copy.attributes.erase(source);
      copy.inputs.erase(source);
    }
  }
  const Values imaginary =
      build_real(op, copy, map(data_operands(op), std::mem_fn(&Complex::imaginary_or_zeros)));
  for (size_t i = 0; i < results.size(); ++i)
    results[i] = complex_tensor(op.translator(), {results[i], imaginary[i]});
  return results;
}

/// Builds an operator that is linear in each of two operands.
Values as_product(Context& op) {
  const std::vector<Complex> factors = data_operands(op);
  if (factors.size() == 1) return on_each_part(op);
  if (factors.size() != 2) refuse("only a product of two complex tensors is supported");
  const auto product = [&](Value a, Value b) { return build_real(op, op.source(), {a, b})[0]; };
  return {complex_tensor(op.translator(), complex_product(factors[0], factors[1], product))};
}

Values as_quotient(Context& op) {
  const DType dtype = promoted(op.input("X").dtype(), op.input("Y").dtype());
  const auto operand = [&](const char* slot) {
    return parts_of(op, op.input(slot)).each_part([&](Value part) { return cast(part, dtype); });
  };
  return {complex_tensor(op.translator(), operand("X") / operand("Y"))};
}

/// Builds a constant. A JSON graph lists both parts of each number, unless all are real.
Values as_listed_values(Context& op) {
  const Value numbers = op.vector("values", op.dtype("dtype"));
  const Ints shape = op["shape"].ints();
  if (numbers.dim(0) == product(shape))
    return {complex_tensor(op.translator(), {reshape(numbers, to_terms(shape)), {}})};
  return {complex_tensor(op.translator(),
                         Complex::unpack(reshape(numbers, to_terms(concatenated(shape, {2})))))};
}

Value angle_of(const Complex& z) { return atan2(z.imaginary_or_zeros(), z.real); }

Complex conjugate(const Complex& z) { return {z.real, z.imaginary ? -z.imaginary : Value()}; }
Complex square(const Complex& z) { return z * z; }
Complex reciprocal(const Complex& z) { return Complex{scalar_like(z.real, 1), {}} / z; }
Complex exponential(const Complex& z) {
  return Complex::polar(exp(z.real), z.imaginary_or_zeros());
}
Complex logarithm(const Complex& z) { return {log(magnitude(z)), angle_of(z)}; }
Complex square_root(const Complex& z) {
  return Complex::polar(sqrt(magnitude(z)), angle_of(z) / 2);
}

template <Complex (*Function)(const Complex&)>
Values as_function(Context& op) {
  return {complex_tensor(op.translator(), Function(parts_of(op, op.input("X"))))};
}

Values as_power(Context& op) {
  const Complex z = parts_of(op, op.input("X"));
  const Complex exponent = op.has("exponent") ? Complex{op.scalar("exponent", z.real.dtype()), {}}
                                              : parts_of(op, op.input("Y"));
  if (exponent.real.dtype() != z.real.dtype()) refuse("its operands have different precisions");
  // A power of 0 is real, and its logarithm would make it NaN.
  const Complex y = exponential(logarithm(z) * exponent);
  const Value is_zero = equal(magnitude(z), 0);
  return {complex_tensor(op.translator(), {where(is_zero, power(0, exponent.real), y.real),
                                           where(is_zero, 0, y.imaginary)})};
}

Values lower_abs(Context& op) { return {magnitude(parts_of(op, op.input("X")))}; }

Values lower_angle(Context& op) {
  const Value x = op.input("X");
  // The angle of a real -0 is 0 (phi/kernels/funcs/complex_functors.h).
  return {angle_of(op.translator().is_complex(x) ? parts_of(op, x)
                                                 : Complex{where(equal(x, 0), 1, x), {}})};
}

Values lower_complex_part(Context& op) {
  const Complex z = parts_of(op, op.input("X"));
  return {op["part"].integer() == 0 ? z.real : z.imaginary_or_zeros()};
}

Values lower_as_real(Context& op) { return {parts_of(op, op.input("X")).pack()}; }

Values lower_as_complex(Context& op) {
  return {complex_tensor(op.translator(), Complex::unpack(op.input("X")))};
}

Values lower_complex(Context& op) {
  const Value real = op.input("X"), imaginary = op.input("Y");
  return {complex_tensor(
      op.translator(), {expand(real, {shape_of(imaginary)}), expand(imaginary, {shape_of(real)})})};
}

}  // namespace

Complex parts_of(Context& op, Value x) {
  return op.translator().is_complex(x) ? op.notes(x).parts : Complex{x, {}};
}

Value complex_tensor(Translator& translator, const Complex& parts) {
  const Value packed = distinct(parts.pack());
  translator.notes(packed).parts = parts;
  return packed;
}

bool involves_complex(const SourceOp& op, Translator& translator) {
  return op.blocks.empty() && (!complex_slots(op, translator).empty() ||
                               Context(op, translator).names_complex_type("dtype"));
}

Values lower_for_complex(Context& op) {
  static const std::map<std::string, Lowering*> ways = {
      {"conjugate", as_function<conjugate>},
      {"exponential", as_function<exponential>},
      {"listed_values", as_listed_values},
      {"logarithm", as_function<logarithm>},
      {"native", [](Context& native) { return native.build(); }},
      {"parts", on_each_part},
      {"power", as_power},
      {"product", as_product},
      {"quotient", as_quotient},
      {"real_part", on_real_parts},
      {"reciprocal", as_function<reciprocal>},
      {"square", as_function<square>},
      {"square_root", as_function<square_root>},
  };
  const Attribute* way = op.row().find_switch("complex");
  if (way == nullptr) refuse("it is not supported for complex numbers");
  for (const std::string& slot : complex_slots(op.source(), op.translator())) {
    if (!contains(data_slots(op), slot)) refuse("its input {} is complex", slot);
  }
  if (!ways.contains(way->text()))
    internal_error("{}: there is no way '{}' to take complex numbers", op.row().location,
                   way->text());
  return ways.at(way->text())(op);
}

Lowerings complex_lowerings() {
  return {
      {"abs", lower_abs},         {"angle", lower_angle},     {"as_complex", lower_as_complex},
      {"as_real", lower_as_real}, {"complex", lower_complex}, {"complex_part", lower_complex_part},
  };
}

}  // namespace graphferry::frontends::paddle
