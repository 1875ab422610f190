defaults: {inputs: [X], outputs: [Out]}

ops:
  - {op: lgamma, pir: [lgamma, gammaln], lower: log_gamma}
  - {op: digamma, pir: digamma, lower: polygamma, with: {n: 0}, attrs: {nan_at_zero: false}}
  - {op: polygamma, pir: polygamma, lower: polygamma, inputs: [x], outputs: [out], attrs: {n: ~}}
  - {pir: gammaincc, lower: upper_incomplete_gamma, inputs: [X, Y]}
  - {op: erfinv, pir: erfinv, lower: inverse_erf}
  - {op: i0, pir: i0, lower: bessel, inputs: [x], outputs: [out], with: {order: 0}}
  - {op: i1, pir: i1, lower: bessel, inputs: [x], outputs: [out], with: {order: 1}}
  - {op: i0e, pir: i0e, lower: bessel, inputs: [x], outputs: [out], with: {order: 0, scaled: true}}
  - {op: i1e, pir: i1e, lower: bessel, inputs: [x], outputs: [out], with: {order: 1, scaled: true}}
  - {op: elementwise_heaviside, pir: heaviside, lower: heaviside, inputs: [X, Y],
     attrs: {axis: -1, swaps_lower_rank: false}}

  # The representation of numbers
  - {pir: copysign, lower: copy_sign, inputs: [X, Y]}
  - {op: nextafter, pir: nextafter, lower: next_after, inputs: [x, y], outputs: [out]}
  - {pir: bitwise_left_shift, lower: shift_left, inputs: [X, Y],
     ignore: {both kinds shift zeros in: is_arithmetic}}
  - {pir: bitwise_right_shift, lower: shift_right, inputs: [X, Y], attrs: {is_arithmetic: true}}
