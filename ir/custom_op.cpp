#include "ir/custom_op.h"

namespace graphferry::ir {

// "results" lists, for each result, its element type, its rank and its dimensions, with -1 for an
// unknown one. "packed" lists, for each such operand, its index, the length of its entry, and the
// entry.

CustomOp CustomOp::decode(const Attributes& encoded) {
  CustomOp op = {
      encoded["domain"].text(), encoded["version"].integer(), encoded["name"].text(), {}, {}};
  for (const auto& [name, value] : encoded) {
    if (name.starts_with(kPrefix)) op.attributes.set(name.substr(kPrefix.size()), value);
  }
  const Ints numbers = encoded["results"].ints();
  for (int64_t next = 0; next < std::ssize(numbers);) {
    const DType dtype = dtype_from_number(numbers[next]);
    const int64_t rank = numbers.at(next + 1), end = next + 2 + std::max<int64_t>(rank, 0);
    const Shape shape = map(sublist(numbers, next + 2, end),
                            [](int64_t size) { return size < 0 ? Dim::unknown() : Dim(size); });
    op.results.push_back(rank < 0 ? Type::unranked(dtype) : Type(dtype, shape));
    next = end;
  }
  const Ints packed = encoded["packed"].ints();
  for (int64_t next = 0; next < std::ssize(packed); next += 2 + packed.at(next + 1))
    op.packed[packed[next]] = sublist(packed, next + 2, next + 2 + packed.at(next + 1));
  op.omitted_results = encoded["omitted"].ints();
  return op;
}

Attributes CustomOp::encode() const {
  Ints numbers;
  for (const Type& type : results) {
    numbers.insert(numbers.end(),
                   {static_cast<int64_t>(type.dtype()), type.has_rank() ? type.rank() : -1});
    if (!type.has_rank()) continue;
    for (const Dim& dim : type.shape()) numbers.push_back(dim.is_constant() ? dim.value() : -1);
  }
  Ints layouts;
  for (const auto& [operand, layout] : packed)
    layouts = concatenated(concatenated(layouts, {operand, std::ssize(layout)}), layout);
  Attributes encoded = {{"domain", domain},   {"version", version}, {"name", name},
                        {"results", numbers}, {"packed", layouts},  {"omitted", omitted_results}};
  for (const auto& [key, value] : attributes) encoded.set(std::string(kPrefix) + key, value);
  return encoded;
}

}  // namespace graphferry::ir
