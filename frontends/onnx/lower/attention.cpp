// Attention and its relatives, from ONNX and from onnxruntime's domain com.microsoft. Within this
// file, queries, keys and values have the axes [batch, head, position, feature].

#include <cmath>

#include "frontends/onnx/lower/lowering.h"
#include "ir/build/matrices.h"

namespace graphferry::frontends::onnx {
namespace {

Value split_heads(Value x, int64_t heads) {
  if (x.rank() == 4) return x;
  require(x.rank() == 3 && heads > 0,
          "it needs a tensor of rank 4, or of rank 3 and a number of heads");
  return transpose(reshape(x, {shape_of(x, 0, 2), heads, dim_size(x, 2) / heads}), {0, 2, 1, 3});
}

Value merge_heads(Value x) { return flatten(transpose(x, {0, 2, 1, 3}), 2); }

Value after(Value past, Value x) { return past ? concat({past, x}, 2) : x; }

/// Repeats each head of `x` until there are as many as the queries have.
Value repeat_heads(Value x, Value query) {
  if (x.dim(1) == query.dim(1)) return x;
  return gather(x, positions(dim_size(query, 1)) / (dim_size(query, 1) / dim_size(x, 1)), 1);
}

/// Returns the scaled products of queries and keys. A scale of 0 stands for the usual one.
Value scores_of(OpView& op, Value query, Value key) {
  query = at_least_float32(query);
  const double given = op.has("scale") ? op["scale"].real() : 0;
  const Term scale =
      given != 0 ? Term(given) : Term(1 / sqrt(cast(dim_size(query, 3), query.dtype())));
  return matmul(query * scale, transposed(repeat_heads(cast(key, query.dtype()), query)));
}

Value capped(Value scores, double cap) { return cap > 0 ? tanh(scores / cap) * cap : scores; }

Value softmax(Value scores) { return emit(Op::Softmax, {scores}, {{"axis", 3}}); }

Value weighted(Value weights, Value value) {
  return cast(matmul(weights, repeat_heads(cast(value, weights.dtype()), weights)), value.dtype());
}

/// Whether each key is at most `offset` positions after each query.
Value is_causal(Value scores, Term offset) {
  return positions_along(scores, 3) <= positions_along(scores, 2) + offset;
}

Values lower_attention(OpView& op) {
  const auto heads = [&](const char* name) { return op.has(name) ? op[name].integer() : 0; };
  const Value past = op.optional_input("past_key"),
              query = split_heads(op.input("Q"), heads("q_num_heads"));
  const Value key = after(past, split_heads(op.input("K"), heads("kv_num_heads")));
  const Value value =
      after(op.optional_input("past_value"), split_heads(op.input("V"), heads("kv_num_heads")));
  Values stages = {scores_of(op, query, key)};
  stages.push_back(capped(stages[0], op["softcap"].real()));
  Value scores = stages[1];
  if (Value mask = op.optional_input("mask")) {
    const bool is_boolean = mask.dtype() == DType::Bool;
    mask = is_boolean ? where(mask, scalar_like(scores, 0), -HUGE_VAL) : cast(mask, scores.dtype());
    // A mask that is too short hides the remaining keys.
    if (mask.dim(-1) != key.dim(2)) {
      const Value known = positions(dim_size(key, 2)), length = dim_size(mask, -1);
      mask = where(known < length, gather(mask, minimum(known, length - 1), -1), -HUGE_VAL);
    }
    scores = scores + mask;
  }
  const Value lengths = op.optional_input("key_lengths");
  if (lengths)
    scores = where(positions_along(scores, 3) < unsqueeze_back(lengths, 4), scores, -HUGE_VAL);
  if (op["is_causal"].flag()) {
    if (lengths)
      refuse("ONNX's releases align a causal mask differently where the keys have lengths");
    scores = where(is_causal(scores, past ? Term(dim_size(past, 2)) : Term(0)), scores, -HUGE_VAL);
  }
  stages.push_back(scores);
  Value weights = softmax(scores);
  // A query that may see no key gives zeros, as in onnxruntime.
  if (op.optional_input("mask") || lengths)
    weights = where(reduce(Op::ReduceMax, scores, {3}, true) > -HUGE_VAL, weights, 0);
  stages.push_back(weights);
  const int64_t stage = op["qk_matmul_output_mode"].integer();
  require(0 <= stage && stage < std::ssize(stages), "qk_matmul_output_mode is {}", stage);
  const Value y = weighted(weights, value);
  return {op.input("Q").rank() == 3 ? merge_heads(y) : y, key, value,
          cast(stages[stage], y.dtype())};
}

/// Applies one of onnxruntime's masks, which has lengths, ends and starts, or an entry for each
/// key.
Value with_padding_mask(OpView& op, Value scores) {
  const Value mask = op.optional_input("mask");
  const double filter = op["mask_filter_value"].real();
  if (!mask) return scores;
  Value is_seen;
  if (mask.rank() == 1) {
    const Value batch = dim_size(scores, 0), keys = positions_along(scores, 3);
    const Value bounds = pad_axis(cast(mask, DType::Int64), 0, 0, batch);
    is_seen = (keys < unsqueeze_back(slice(bounds, 0, 0, batch), 4)) &
              (keys >= unsqueeze_back(slice(bounds, 0, batch, batch * 2), 4));
  } else {
    if (mask.rank() > 3) refuse("a mask of rank {} is not supported", mask.rank());
    is_seen = unsqueeze(mask > 0, mask.rank() == 2 ? Ints{1, 2} : Ints{1});
  }
  return scores + where(is_seen, scalar_like(scores, 0), filter);
}

/// Computes the attention of onnxruntime's Attention and MultiHeadAttention.
Value attend(OpView& op, Value query, Value key, Value value) {
  Value scores = with_padding_mask(op, scores_of(op, query, key));
  if (const Value bias = op.optional_input("attention_bias"))
    scores = scores + cast(bias, scores.dtype());
  if (op["unidirectional"].flag())
    scores = where(is_causal(scores, dim_size(key, 2) - dim_size(query, 2)), scores, -HUGE_VAL);
  return merge_heads(weighted(softmax(scores), value));
}

Value projected(OpView& op) {
  const Value x = op.input("X"), weights = op.input("weights");
  if (is_float(x.dtype())) return biased(matmul(x, weights), op.optional_input("bias"));
  const auto centred = [&](Value levels, const char* slot) {
    const Value zero = op.optional_input(slot);
    return zero ? cast(levels, DType::Int32) - cast(zero, DType::Int32)
                : cast(levels, DType::Int32);
  };
  const Value scale = op.input("x_scale") * op.input("weights_scale");
  return cast(matmul(centred(x, "x_zero"), centred(weights, "weights_zero")), scale.dtype()) *
             scale +
         op.input("bias");
}

Values lower_self_attention(OpView& op) {
  const Value packed = projected(op), third = dim_size(packed, 2) / 3,
              past = op.optional_input("past");
  const Terms sizes =
      op.has("qkv_hidden_sizes") ? to_terms(op["qkv_hidden_sizes"].ints()) : Terms(3, third);
  require(sizes.size() == 3, "qkv_hidden_sizes must have three entries");
  Values parts = map(split(packed, sizes, 2),
                     [&](Value x) { return split_heads(x, op["num_heads"].integer()); });
  for (int64_t i : {1, 2}) parts[i] = after(past ? gather(past, i - 1) : Value(), parts[i]);
  return {attend(op, parts[0], parts[1], parts[2]),
          op.output_count("present") > 0 ? stack(sublist(parts, 1), 0) : Value()};
}

Values lower_multi_head_attention(OpView& op) {
  if (op.input("Q").rank() != 3 || !op.optional_input("V"))
    refuse("packed queries, keys and values are not supported");
  Values parts = {op.input("Q"), op.input("K"), op.input("V")};
  if (const Value bias = op.optional_input("bias")) {
    const Value size = dim_size(parts[0], 2);
    const Values biases = {slice(bias, 0, 0, size), slice(bias, 0, size, size * 2),
                           slice(bias, 0, size * 2, kToEnd)};
    // Keys and values of rank 4 come from a cache, and already have their biases.
    for (size_t i = 0; i < parts.size(); ++i)
      parts[i] = parts[i].rank() == 3 ? parts[i] + biases[i] : parts[i];
  }
  parts = map(parts, [&](Value x) { return split_heads(x, op["num_heads"].integer()); });
  const Value key = after(op.optional_input("past_key"), parts[1]),
              value = after(op.optional_input("past_value"), parts[2]);
  return {attend(op, parts[0], key, value), key, value};
}

/// Rotates pairs of the first features. `cosines` and `sines` are [batch, position, pairs].
Value rotated(Value x, Value cosines, Value sines, bool is_interleaved) {
  const Value pairs = dim_size(cosines, -1), c = unsqueeze(cosines, {1}), s = unsqueeze(sines, {1});
  const Value first = is_interleaved ? slice(x, 3, 0, pairs * 2, 2) : slice(x, 3, 0, pairs);
  const Value second =
      is_interleaved ? slice(x, 3, 1, pairs * 2, 2) : slice(x, 3, pairs, pairs * 2);
  const Value turned =
      flatten(stack({c * first - s * second, s * first + c * second}, is_interleaved ? 4 : 3), 3);
  const Value whole =
      turned.dim(3) == x.dim(3) ? turned : concat({turned, slice(x, 3, pairs * 2, kToEnd)}, 3);
  return reshape(whole, {shape_of(x)});
}

Values lower_rotary_embedding(OpView& op) {
  const Value given = op.input("X"), cosines = op.input("cos"), sines = op.input("sin");
  const int64_t rotated_size = op["rotary_embedding_dim"].integer();
  int64_t heads = op["num_heads"].integer();
  if (heads == 0 && given.rank() == 3) {
    if (!given.dim(2).is_constant() || !cosines.dim(-1).is_constant() || cosines.dim(-1) == 0)
      refuse("the number of its heads depends on the data");
    heads = given.dim(2).value() / (2 * cosines.dim(-1).value());
  }
  const Value x = split_heads(given, heads);
  Value ids = op.optional_input("positions");
  // onnxruntime's operator also takes just the first position.
  if (ids && ids.rank() < 2) ids = unsqueeze(reshape(ids, {}) + positions(dim_size(x, 2)), {0});
  const auto angles = [&](Value cache) {
    if (rotated_size > 0) cache = slice(cache, -1, 0, rotated_size / 2);
    return ids ? gather(cache, ids) : cache;
  };
  const Value y = rotated(x, angles(cosines), angles(sines), op["interleaved"].flag());
  return {given.rank() == 3 ? merge_heads(y) : y};
}

/// Writes `update` along an axis of `cache`, from each sample's own start on.
Value written_at(Value cache, Value update, int64_t axis, Value starts, bool wraps) {
  Value offsets = positions_along(cache, axis) - unsqueeze_back(starts, cache.rank());
  if (wraps) offsets = floored_remainder(offsets, dim_size(cache, axis));
  const Value length = dim_size(update, axis);
  const Value indices = expand(clip(offsets, 0, length - 1), {shape_of(cache)});
  return where((offsets >= 0) & (offsets < length), gather_elements(update, indices, axis), cache);
}

Values lower_tensor_scatter(OpView& op) {
  const Value cache = op.input("cache"), given = op.optional_input("starts");
  return {written_at(cache, op.input("update"), normalize_axis(op["axis"].integer(), cache.rank()),
                     given ? given : op.builder().integers({0}), op["mode"].text() == "circular")};
}

/// The caches may be longer than the tokens in them. `last_positions` says where each sample ends.
Values lower_group_query_attention(OpView& op) {
  const int64_t heads = op["num_heads"].integer(), shared = op["kv_num_heads"].integer();
  if (op.optional_input("past_key") && op.output_count("present_value") == 0)
    refuse("onnxruntime ignores its past where it doesn't give the present");
  Values parts =
      op.optional_input("K")
          ? Values{split_heads(op.input("Q"), heads), split_heads(op.input("K"), shared),
                   split_heads(op.input("V"), shared)}
          : split(split_heads(op.input("Q"), heads + 2 * shared), {heads, shared, shared}, 1);
  const Value count = dim_size(parts[0], 2),
              total = cast(reshape(op.input("total_length"), {}), DType::Int64);
  const Value lengths = cast(flatten(op.input("last_positions")), DType::Int64) + 1;
  const Value starts = where(equal(count, total), 0, maximum(lengths - count, 0));
  const Value cosines = op.optional_input("cos"), sines = op.optional_input("sin"),
              given = op.optional_input("positions");
  const bool is_interleaved = op["rotary_interleaved"].flag();
  if (op["do_rotary"].flag()) {
    const Value ids = given ? given : unsqueeze(starts, {1}) + positions(count);
    for (size_t i : {0, 1})
      parts[i] = rotated(parts[i], gather(cosines, ids), gather(sines, ids), is_interleaved);
  }
  const auto present = [&](const char* slot, Value update) {
    const Value past = op.optional_input(slot) ? op.input(slot) : slice(update, 2, 0, 0);
    const Value cache = pad_axis(past, 2, 0, maximum(total - dim_size(past, 2), 0));
    return written_at(where(positions_along(cache, 2) < unsqueeze_back(starts, 4), cache, 0),
                      update, 2, starts, false);
  };
  const Value key = present("past_key", parts[1]), value = present("past_value", parts[2]);
  Value scores = capped(scores_of(op, parts[0], slice(key, 2, 0, total)), op["softcap"].real());
  if (const Value bias = op.optional_input("attention_bias"))
    scores = scores + cast(bias, scores.dtype());
  const Value offsets = unsqueeze_back(starts, 4);
  Value is_seen =
      is_causal(scores, offsets) & (positions_along(scores, 3) < unsqueeze_back(lengths, 4));
  if (const int64_t window = op["local_window_size"].integer(); window > 0)
    is_seen = is_seen & ~is_causal(scores, offsets - window);
  return {
      merge_heads(weighted(softmax(where(is_seen, scores, -HUGE_VAL)), slice(value, 2, 0, total))),
      key, value};
}

Values lower_linear_attention(OpView& op) {
  const int64_t shared = op["kv_num_heads"].integer();
  const auto heads_of = [&](const char* slot, int64_t heads) {
    const Value x = op.optional_input(slot);
    return x ? unsqueeze(split_heads(at_least_float32(x), x.dim(2) == 1 ? 1 : heads), {4}) : x;
  };
  const Value query = heads_of("Q", op["q_num_heads"].integer()), key = heads_of("K", shared),
              value = heads_of("V", shared);
  const Value decay = heads_of("decay", shared), rate = heads_of("beta", shared),
              past = op.optional_input("past_state");
  const std::string rule = op["update_rule"].text();
  require(bool(decay) == rule.starts_with("gated") && bool(rate) == rule.ends_with("delta"),
          "its operands don't fit the update rule {}", rule);
  const Value initial = past ? cast(past, query.dtype())
                             : expand(scalar_like(query, 0),
                                      {shape_of(key, 0, 2), dim_size(key, 3), dim_size(value, 3)});
  const auto step = [&](Value time, const Values& states) -> Iteration {
    const auto now = [&](Value x) { return gather(x, time, 2); };
    Value state = decay ? states[0] * exp(now(decay)) : states[0], written = transposed(now(value));
    if (rate) written = now(rate) * (written - matmul(transposed(now(key)), state));
    state = reshape(state + now(key) * written, {shape_of(initial)});
    return {{state}, {matmul(transposed(now(query)), repeat_heads(state, query))}};
  };
  const Values done = op.builder().loop(dim_size(query, 2), {}, {initial}, step);
  const double given = op["scale"].real();
  const Term scale =
      given != 0 ? Term(given) : Term(1 / sqrt(cast(dim_size(key, 3), query.dtype())));
  const Value y = reshape(move_axis(done[1], 0, 1),
                          {shape_of(op.input("Q"), 0, 2), dim_size(query, 1) * dim_size(value, 3)});
  return {cast(y * scale, op.input("Q").dtype()),
          cast(reshape(done[0], {shape_of(initial)}), (past ? past : op.input("Q")).dtype())};
}

Values lower_causal_conv(OpView& op) {
  const Value x = op.input("X"), filter = op.input("W"), past = op.optional_input("past_state");
  if (!filter.dim(0).is_constant()) refuse("the filter needs a static shape");
  const Value padded = past ? concat({past, x}, 2) : pad_axis(x, 2, dim_size(filter, 2) - 1, 0);
  const Value y =
      emit(Op::Conv, {padded, filter, op.optional_input("B")}, {{"group", filter.dim(0).value()}});
  return {op["activation"].text() == "none" ? y : y * sigmoid(y),
          slice(padded, 2, dim_size(x, 2), kToEnd)};
}

}  // namespace

Lowerings attention_lowerings() {
  return {
      {"attention", lower_attention},
      {"causal_conv", lower_causal_conv},
      {"group_query_attention", lower_group_query_attention},
      {"linear_attention", lower_linear_attention},
      {"multi_head_attention", lower_multi_head_attention},
      {"rotary_embedding", lower_rotary_embedding},
      {"self_attention", lower_self_attention},
      {"tensor_scatter", lower_tensor_scatter},
  };
}

}  // namespace graphferry::frontends::onnx
