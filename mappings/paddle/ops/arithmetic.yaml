defaults: {inputs: [X], outputs: [Out]}

ops:
  - {op: acos, pir: acos, ir: Acos}
  - {op: acosh, pir: acosh, ir: Acosh}
  - {op: asin, pir: asin, ir: Asin}
  - {op: asinh, pir: asinh, ir: Asinh}
  - {op: atan, pir: atan, ir: Atan}
  - {op: atanh, pir: atanh, ir: Atanh}
  - {op: cos, pir: cos, ir: Cos}
  - {op: cosh, pir: cosh, ir: Cosh}
  - {op: erf, pir: erf, ir: Erf}
  - {op: exp, pir: exp, lower: real_function, with: {function: Exp, complex: exponential}}
  - {op: log, pir: log, lower: real_function, with: {function: Log, complex: logarithm}}
  - {op: reciprocal, pir: reciprocal, ir: Reciprocal, with: {complex: reciprocal}}
  - {op: sign, pir: sign, ir: Sign}
  - {op: sin, pir: sin, ir: Sin}
  - {op: sinh, pir: sinh, ir: Sinh}
  - {op: sqrt, pir: sqrt, ir: Sqrt, with: {complex: square_root}}
  - {op: tan, pir: tan, ir: Tan}
  - {op: ceil, pir: ceil, lower: to_whole, with: {function: Ceil}}
  - {op: floor, pir: floor, lower: to_whole, with: {function: Floor}}
  - {op: trunc, pir: trunc, lower: trunc}
  - {op: round, pir: [round, rint], lower: round, attrs: {decimals: 0, halves_away: false}}
  - {op: square, pir: square, lower: square, with: {complex: square}}
  - {op: rsqrt, pir: rsqrt, lower: rsqrt}
  - {op: log2, pir: log2, lower: logarithm, with: {base: 2}}
  - {op: log10, pir: log10, lower: logarithm, with: {base: 10}}
  - {op: log1p, pir: log1p, lower: log1p}
  - {op: expm1, pir: expm1, lower: expm1}
  - {op: logit, pir: logit, lower: logit, attrs: {eps: 1e-6}}
  - {op: pow, pir: pow, ir: Pow, with: {complex: power}, operands: [X, exponent],
     attrs: {exponent: {from: [FactorTensor, factor, y], default: 1}}}
  - {op: increment, pir: increment, lower: increment, attrs: {step: {from: [step, value], default: 1}}}
  - op: scale
    pir: scale
    pir_inputs: [X, ScaleTensor]
    lower: scale
    with: {complex: parts, real_constant: bias}
    attrs: {scale: {from: [ScaleTensor, scale], default: 1}, bias: 0, bias_after_scale: true}
  - {op: clip, pir: clip, pir_inputs: [X, Min, Max], lower: clip,
     attrs: {min: {from: [Min, min]}, max: {from: [Max, max]}}}
  - {op: cast, pir: cast, lower: cast, with: {complex: parts}, attrs: {dtype: {from: [out_dtype, dtype]}},
     ignore: {the operand has its own: in_dtype}}

  # Two operands
  - {op: elementwise_add, pir: add, lower: binary, with: {function: Add, complex: parts}, inputs: [X, Y],
     attrs: {axis: -1}}
  - {op: elementwise_sub, pir: subtract, lower: binary, with: {function: Sub, complex: parts}, inputs: [X, Y],
     attrs: {axis: -1}}
  - {op: elementwise_mul, pir: multiply, lower: binary, with: {function: Mul, complex: product},
     inputs: [X, Y],
     attrs: {axis: -1}}
  - {op: elementwise_div, pir: divide, lower: binary, with: {function: Div, complex: quotient},
     inputs: [X, Y],
     attrs: {axis: -1}}
  - {op: elementwise_pow, pir: elementwise_pow, lower: binary, with: {function: Pow, complex: power},
     inputs: [X, Y], attrs: {axis: -1}}
  - {op: elementwise_max, pir: maximum, lower: binary, with: {function: Max}, inputs: [X, Y],
     attrs: {axis: -1}}
  - {op: elementwise_min, pir: minimum, lower: binary, with: {function: Min}, inputs: [X, Y],
     attrs: {axis: -1}}
  - {op: elementwise_floordiv, pir: floor_divide, lower: floor_divide, inputs: [X, Y],
     attrs: {axis: -1, truncates: false}}
  - {op: elementwise_mod, pir: remainder, lower: remainder, inputs: [X, Y],
     attrs: {axis: -1, truncates: false}}
  - {op: elementwise_fmax, pir: fmax, lower: extreme_of_numbers, with: {function: Max},
     inputs: [X, Y], attrs: {axis: -1}}
  - {op: elementwise_fmin, pir: fmin, lower: extreme_of_numbers, with: {function: Min},
     inputs: [X, Y], attrs: {axis: -1}}
  - {pir: trunc_divide, lower: truncated_divide, inputs: [X, Y]}
  - {op: atan2, pir: atan2, lower: atan2, inputs: [X1, X2]}
  - {op: lerp, pir: lerp, lower: lerp, inputs: [X, Y, Weight]}
  - {op: sum, pir: add_n, lower: add_all, with: {complex: parts}}

  # Comparisons and logic
  - {op: equal, pir: equal, lower: equal, inputs: [X, Y], attrs: &equality {axis: -1, tolerance: 1e-15}}
  - {op: less_than, pir: less_than, lower: binary, with: {function: Less}, inputs: [X, Y],
     attrs: {axis: -1}}
  - {op: less_equal, pir: less_equal, lower: binary, with: {function: LessOrEqual}, inputs: [X, Y],
     attrs: {axis: -1}}
  - {op: greater_than, pir: greater_than, lower: binary, with: {function: Greater}, inputs: [X, Y],
     attrs: {axis: -1}}
  - {op: greater_equal, pir: greater_equal, lower: binary, with: {function: GreaterOrEqual}, inputs: [X, Y],
     attrs: {axis: -1}}
  - {op: not_equal, pir: not_equal, lower: not_equal, inputs: [X, Y], attrs: *equality}
  - {op: logical_and, pir: logical_and, lower: logical, with: {function: And}, inputs: [X, Y]}
  - {op: logical_or, pir: logical_or, lower: logical, with: {function: Or}, inputs: [X, Y]}
  - {op: logical_xor, pir: logical_xor, lower: logical, with: {function: Xor}, inputs: [X, Y]}
  - {op: bitwise_and, pir: bitwise_and, lower: bitwise, with: {function: And}, inputs: [X, Y]}
  - {op: bitwise_or, pir: bitwise_or, lower: bitwise, with: {function: Or}, inputs: [X, Y]}
  - {op: bitwise_xor, pir: bitwise_xor, lower: bitwise, with: {function: Xor}, inputs: [X, Y]}
  - {op: logical_not, pir: logical_not, lower: logical, with: {function: Not}}
  - {op: bitwise_not, pir: bitwise_not, lower: bitwise_not}
  - {op: where, pir: where, ir: Where, with: {complex: parts}, inputs: [Condition, X, Y]}
  - {op: isnan_v2, pir: isnan, lower: classify, with: {kind: not a number}}
  - {op: isinf_v2, pir: isinf, lower: classify, with: {kind: infinite}}
  - {op: isfinite_v2, pir: isfinite, lower: classify, with: {kind: finite}}
  - op: isclose
    pir: isclose
    pir_inputs: [Input, Other, Rtol, Atol]
    lower: is_close
    inputs: [Input, Other]
    with: {all: false}
    attrs: &closeness
      rtol: {from: [Rtol, rtol], default: 1e-5}
      atol: {from: [Atol, atol], default: 1e-8}
      equal_nan: false
  - {op: allclose, pir: allclose, pir_inputs: [Input, Other, Rtol, Atol], lower: is_close,
     inputs: [Input, Other], with: {all: true}, attrs: *closeness}

  # Complex numbers
  - {op: abs, pir: abs, lower: abs, with: {complex: native}}
  - {op: angle, pir: angle, lower: angle, with: {complex: native}}
  - {op: real, pir: real, lower: complex_part, with: {complex: native, part: 0}}
  - {op: imag, pir: imag, lower: complex_part, with: {complex: native, part: 1}}
  - {op: conj, pir: conj, ir: Identity, with: {complex: conjugate}}
  - {op: as_real, pir: as_real, lower: as_real, with: {complex: native}}
  - {op: as_complex, pir: as_complex, lower: as_complex}
  - {op: complex, pir: complex, lower: complex, inputs: [X, Y]}
