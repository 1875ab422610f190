defaults: {inputs: [X], outputs: [Out]}

ops:
  - {op: fft_r2c, pir: fft_r2c, lower: fourier, attrs: {axes: ~, normalization: ~, forward: ~, onesided: ~}}
  - {op: fft_c2c, pir: fft_c2c, lower: fourier, with: {complex: native, onesided: false},
     attrs: {axes: ~, normalization: ~, forward: ~}}
  - {op: fft_c2r, pir: fft_c2r, lower: hermitian_fourier, with: {complex: native},
     attrs: {axes: ~, normalization: ~, forward: ~, last_dim_size: 0}}
  - {op: frame, pir: frame, lower: frame, with: {complex: parts},
     attrs: {frame_length: ~, hop_length: ~, axis: -1}}
  - {op: overlap_add, pir: overlap_add, lower: overlap_add, with: {complex: parts},
     attrs: {hop_length: ~, axis: -1}}
  - {op: stft, pir: stft, lower: short_time_fourier, inputs: [X, Window],
     attrs: {n_fft: ~, hop_length: ~, normalized: ~, onesided: ~}}
