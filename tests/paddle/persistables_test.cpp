#include "driver/load.h"
#include "formats/paddle/wire.h"
#include "program.pb.h"
#include "tests/support/support.h"

// Persistable variables that are more than dense constants: state, and sparse tables.
namespace graphferry::testing {
namespace {

namespace wire = paddle_wire;
using Slots = std::map<std::string, std::string>;

constexpr int kSelectedRows = 8;

template <typename T>
std::string bytes_of(const std::vector<T>& numbers) {
  return std::string(Tensor::of(numbers).bytes());
}

/// The end of a record in a weights file: a version, a header and the elements.
std::string tensor_record(const Ints& shape, const std::vector<float>& elements) {
  wire::TensorHeader header;
  header.set_element_type(static_cast<int>(wire::encoding_of(DType::Float32).number));
  header.mutable_extents()->Assign(shape.begin(), shape.end());
  return bytes_of<int32_t>({0, static_cast<int32_t>(header.ByteSizeLong())}) +
         header.SerializeAsString() + bytes_of(elements);
}

std::string dense_record(const Ints& shape, const std::vector<float>& elements) {
  return bytes_of<int32_t>({0, 0, 0}) + tensor_record(shape, elements);
}

/// A protobuf graph from the input x and the persistable variable p to the output y.
class Persistable : public ::testing::Test {
 protected:
  void start(DType input, const Ints& shape, const std::string& record,
             int kind = wire::kDenseTensor) {
    program_.Clear();
    program_.mutable_release()->set_number(2006002);
    wire::Block& block = *program_.add_blocks();
    block.set_number(0);
    block.set_parent(-1);
    declare("x", input, {2}, wire::kDenseTensor);
    declare("p", DType::Float32, shape, kind).set_persistable(true);
    scratch_.write("p", record);
    add_port("feed", {}, {{"Out", "x"}});
  }

  wire::Op& add(const std::string& type, const Slots& inputs, const Slots& outputs) {
    wire::Op& op = *program_.mutable_blocks(0)->add_ops();
    op.set_type(type);
    const auto fill = [](wire::Op::Slot& slot, const Slots::value_type& entry) {
      slot.set_name(entry.first);
      slot.add_variables(entry.second);
    };
    for (const auto& entry : inputs) fill(*op.add_inputs(), entry);
    for (const auto& entry : outputs) fill(*op.add_outputs(), entry);
    return op;
  }

  void add_sum(const std::string& a, const std::string& b, const std::string& result) {
    add("elementwise_add", {{"X", a}, {"Y", b}}, {{"Out", result}});
  }

  Floats result(const Tensor& x) {
    add_port("fetch", {{"X", "y"}}, {});
    const Source source = {scratch_.write("__model__", program_.SerializeAsString())};
    return evaluator::evaluate(driver::load(source, driver::Purpose::Use).graph, {x})[0]
        .to_floats();
  }

  void start_with_state() { start(DType::Float32, {2}, dense_record({2}, {10, 20})); }
  Floats result() { return result(Tensor::of(std::vector<float>{1, 2})); }

 private:
  wire::Variable& declare(const std::string& name, DType dtype, const Ints& shape, int kind) {
    wire::Variable& variable = *program_.mutable_blocks(0)->add_variables();
    variable.set_name(name);
    wire::Variable::Type& type = *variable.mutable_type();
    type.set_kind(kind);
    wire::TensorHeader& header = kind == kSelectedRows ? *type.mutable_selected_rows()
                                                       : *type.mutable_dense()->mutable_header();
    header.set_element_type(static_cast<int>(wire::encoding_of(dtype).number));
    header.mutable_extents()->Assign(shape.begin(), shape.end());
    return variable;
  }

  void add_port(const std::string& type, const Slots& inputs, const Slots& outputs) {
    add(type, inputs, outputs).add_attributes()->set_name("col");
  }

  Scratch scratch_;
  wire::Program program_;
};

TEST_F(Persistable, IsRefusedIfOneRunChangesWhatTheNextReads) {
  const auto is_refused = AllOf(HasSubstr("unsupported"), HasSubstr("persistable variable 'p'"));
  start_with_state();
  add_sum("p", "x", "y");
  add("assign", {{"X", "y"}}, {{"Out", "p"}});
  EXPECT_THAT(error_of([&] { result(); }), is_refused);

  start_with_state();
  add_sum("p", "p", "p");  // This folds to a constant.
  add_sum("p", "x", "y");
  EXPECT_THAT(error_of([&] { result(); }), is_refused);
}

TEST_F(Persistable, MayBeWrittenBeforeItIsRead) {
  start_with_state();
  add_sum("x", "x", "p");
  add_sum("p", "x", "y");
  EXPECT_THAT(result(), ElementsAre(3, 6));
}

TEST_F(Persistable, MayCountRunsIfNoOutputShowsIt) {
  start_with_state();
  add_sum("p", "x", "p");
  add_sum("x", "x", "y");
  EXPECT_THAT(result(), ElementsAre(2, 4));
}

TEST_F(Persistable, MayBeGivenItsOwnValue) {
  start_with_state();
  add_sum("p", "x", "y");
  add("assign", {{"X", "p"}}, {{"Out", "p"}});
  EXPECT_THAT(result(), ElementsAre(11, 22));
}

TEST_F(Persistable, MayBeATableOfSelectedRows) {
  // As Paddle 2.6's save_selected_rows writes the rows 4, 0 and 2 of 6.
  const std::string sparse = bytes_of<int32_t>({0}) + bytes_of<int64_t>({3, 4, 0, 2, 6}) +
                             tensor_record({3, 1}, {1, 2, 3});
  for (const std::string& record : {sparse, dense_record({6, 1}, {2, 0, 3, 0, 1, 0})}) {
    start(DType::Int64, {6, 1}, record, kSelectedRows);
    add("lookup_table_v2", {{"W", "p"}, {"Ids", "x"}}, {{"Out", "y"}});
    EXPECT_THAT(result(Tensor::of(Ints{2, 4})), ElementsAre(3, 1));
  }
  start(DType::Int64, {6, 1}, sparse, kSelectedRows);
  add("exp", {{"X", "p"}}, {{"Out", "y"}});
  EXPECT_THAT(error_of([&] {
                result(Tensor::of(Ints{2, 4}));
              }),
              AllOf(HasSubstr("unsupported"), HasSubstr("only an embedding lookup")));
}

}  // namespace
}  // namespace graphferry::testing
