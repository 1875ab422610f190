#include "ir/print.h"
#include "ir/schema.h"
#include "ir/verify.h"
#include "passes/rewrite.h"
#include "support/error.h"
#include "tests/support/support.h"

namespace graphferry::testing {
namespace {

Dim n() { return Dim::symbol("n"); }

std::string result_type(const Types& inputs, const std::function<Value(const Values&)>& body) {
  return to_string(
      make_graph(inputs, [&](const Values& x) { return Values{body(x)}; }).body.results[0].type());
}

TEST(Inference, FollowsShapesThroughArithmetic) {
  const auto reshape_rows = [](const Values& x) {
    const Value rows = cast(cast(dim_size(x[0], 0), DType::Int32) * 2, DType::Int64);
    return emit(Op::Reshape, {x[0], index_vector(x[0].builder(), {rows, -1})});
  };
  EXPECT_EQ(result_type({floats({n(), 6})}, reshape_rows), "float32[2*n, 3]");
}

TEST(Inference, DoesNotEquateTwoDynamicDims) {
  const auto add = [](const Values& x) { return x[0] + x[1]; };
  EXPECT_EQ(result_type({floats({n()}), floats({Dim::symbol("m")})}, add), "float32[?]");
  EXPECT_EQ(result_type({floats({n(), 1}), floats({n(), 4})}, add), "float32[n, 4]");
}

TEST(Inference, NamesShapesThatDoNotFit) {
  EXPECT_EQ(error_of([] {
              result_type({floats({2, 3}), floats({4, 5})},
                          [](const Values& x) { return matmul(x[0], x[1]); });
            }),
            "bad input: can't multiply matrices of [2, 3] and [4, 5]");
}

TEST(Builder, FoldsStaticShapeArithmetic) {
  const Graph graph =
      make_graph({floats({n(), 6})}, [](const Values& x) { return Values{dim_size(x[0], 1) * 7}; });
  EXPECT_TRUE(graph.body.nodes.empty());
  EXPECT_THAT(graph.body.results[0].constant().to_ints(), ElementsAre(42));
}

TEST(Builder, GeneralizesTheTypeOfLoopState) {
  const auto grow = [](const Values& x) {
    const auto body = [&](Value, const Values& state) -> Iteration {
      return {{concat({state[0], x[0]}, 0)}};
    };
    return x[0].builder().loop(x[1], {}, {x[0]}, body)[0];
  };
  EXPECT_EQ(result_type({floats({2, n(), 3}), Type(DType::Int64, {})}, grow), "float32[?, n, 3]");
}

TEST(Builder, DropsALoopThatNeverRuns) {
  const Graph graph = make_graph({floats({3})}, [](const Values& x) {
    const auto body = [](Value, const Values& state) -> Iteration {
      return {{exp(state[0])}, {tanh(state[0])}};
    };
    return x[0].builder().loop(x[0].builder().scalar(DType::Int64, 0), {}, {x[0]}, body);
  });
  EXPECT_TRUE(graph.body.nodes.empty());
  EXPECT_EQ(graph.body.results[0], graph.inputs()[0]);
  EXPECT_THAT(graph.body.results[1].constant().shape(), ElementsAre(0, 3));
}

TEST(Builder, LetsABranchLeaveAResultUndefined) {
  const auto maybe = [](const Values& x) {
    return x[0].builder().if_else(
        x[1], [&] { return Values{-x[0]}; }, [] { return Values(1); })[0];
  };
  EXPECT_EQ(result_type({floats({n(), 3}), Type(DType::Bool, {})}, maybe), "float32[?, 3]");
}

TEST(Builder, GivesAnEmptySequenceTheTypeOfWhatGoesIntoIt) {
  const Graph graph = make_graph({Type(DType::Int64, {})}, [](const Values& x) {
    Builder& builder = x[0].builder();
    const auto body = [&](Value iteration, const Values& state) -> Iteration {
      const bool is_empty = state[0].type().kind() == Type::Kind::EmptySequence;
      const Value list =
          is_empty ? builder.emit(Op::SequenceEmpty, {}, {{"dtype", DType::Int64}})[0] : state[0];
      return {{emit(Op::SequenceInsert, {list, iteration})}};
    };
    return Values{emit(Op::SequenceLength,
                       builder.loop(x[0], {}, builder.emit(Op::SequenceEmpty, {}), body))};
  });
  EXPECT_THAT(
      evaluator::evaluate(passes::rewrite(graph, {}), {Tensor::of(Ints{3}, {})})[0].to_ints(),
      ElementsAre(3));
}

TEST(DeadCode, DropsLoopStateThatNothingNeeds) {
  const Graph graph = make_graph({floats({2}), Type(DType::Int64, {})}, [](const Values& x) {
    const auto body = [](Value, const Values& state) -> Iteration {
      return {{state[0] + state[1], exp(state[1]), tanh(state[2])}};
    };
    return Values{x[0].builder().loop(x[1], {}, {x[0], x[0], x[0]}, body)[0]};
  });
  EXPECT_THAT(ops_of(graph), ElementsAre("Loop", "Add", "Exp"));
  EXPECT_EQ(error_of([&] { verify(graph); }), "no error");
}

Graph small_network() {
  return make_graph({floats({n(), 2})}, [](const Values& x) {
    x[0].builder().set_origin(std::make_shared<Origin>(Origin{"swish", "block 0, op 3"}));
    const Value y = emit(Op::LeakyRelu, {x[0] * 2}, {{"alpha", 0.5}});
    y.name_if_unnamed("act");
    return Values{y};
  });
}

TEST(Error, GoesOnAfterANulInAName) {
  const std::string name("a\0b", 3);
  EXPECT_THAT(
      [&] { with_location(name, [&] { fail("'{}' is missing", name); }); },
      ::testing::ThrowsMessage<support::Error>(::testing::StrEq("a\\x00b: 'a\\x00b' is missing")));
}

TEST(Print, ShowsTypesAttributesAndOrigins) {
  EXPECT_EQ(to_string(small_network()), R"(graph($0 x0: float32[n, 2]) {
  $1: float32[n, 2] = Mul($0, 2)  # block 0, op 3 (swish)
  $2 act: float32[n, 2] = LeakyRelu($1, alpha=0.5)  # block 0, op 3 (swish)
  return $2 as y0
}
)");
}

TEST(Rewrite, PassesOnOriginsAndNames) {
  const Graph graph =
      passes::rewrite(small_network(), {}, [](const Node& node, const Values& inputs) {
        return node.op == Op::LeakyRelu ? std::optional(Values{abs(-inputs[0])}) : std::nullopt;
      });
  EXPECT_THAT(ops_of(graph), ElementsAre("Mul", "Neg", "Abs"));
  EXPECT_EQ(graph.body.nodes[1].origin->op, "swish");
  EXPECT_EQ(graph.body.results[0].name(), "act");
}

TEST(Print, TellsWhichOfTwoValuesANameMeans) {
  const Graph graph = unary_graph(floats({2}), [](Value x) {
    const Value first = exp(x), second = tanh(first);
    first.name_if_unnamed("%7");
    second.name_if_unnamed("%7");
    return second;
  });
  EXPECT_THAT(to_string(graph), AllOf(HasSubstr("$1 %7 (overwritten later): float32[2] = Exp"),
                                      HasSubstr("$2 %7: float32[2] = Tanh")));
}

TEST(Verify, FindsAUseBeforeItsDefinition) {
  Graph graph = small_network();
  std::swap(graph.body.nodes[0], graph.body.nodes[1]);
  EXPECT_THAT(internal_error_of([&] { verify(graph); }),
              AllOf(HasSubstr("op 3 (swish)"), HasSubstr("used where it is not defined")));
}

TEST(Verify, FindsAWrongType) {
  Graph graph = small_network();
  graph.body.nodes[0].op = Op::Less;
  EXPECT_THAT(internal_error_of([&] { verify(graph); }),
              HasSubstr("is float32[n, 2], but should be bool[n, 2]"));
}

TEST(Einsum, TakesDiagonalsAndChainsMatmuls) {
  const Graph graph = make_graph({floats({2, 2})}, [](const Values& x) {
    return Values{einsum("ii", x), einsum("ii->i", x), einsum("ij,jk,kl", {x[0], x[0], x[0]})};
  });
  const Tensors y =
      evaluator::evaluate(graph, {Tensor::of(std::vector<float>{1, 2, 3, 4}, {2, 2})});
  EXPECT_THAT(y[0].to_floats(), ElementsAre(5));
  EXPECT_THAT(y[1].to_floats(), ElementsAre(1, 4));
  EXPECT_THAT(y[2].to_floats(), ElementsAre(37, 54, 81, 118));
}

}  // namespace
}  // namespace graphferry::testing
