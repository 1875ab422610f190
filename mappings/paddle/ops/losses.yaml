defaults: {inputs: [X], outputs: [Out]}

ops:
  - {op: [cross_entropy, cross_entropy2], lower: cross_entropy, inputs: [X, Label], outputs: [Y],
     attrs: {soft_label: false, ignore_index: -100}}
  - op: softmax_with_cross_entropy
    pir: cross_entropy_with_softmax
    lower: softmax_cross_entropy
    inputs: [Logits, Label]
    outputs: [Softmax, Loss]
    attrs: {soft_label: false, use_softmax: true, ignore_index: -100, axis: -1}
    ignore: {picks an algorithm: numeric_stable_mode}
  - {op: kldiv_loss, pir: kldiv_loss, lower: kl_divergence, inputs: [X, Target], outputs: [Loss],
     attrs: {reduction: mean, log_target: false}}
  - {op: nll_loss, pir: nll_loss, lower: negative_log_likelihood, inputs: [X, Label, Weight],
     outputs: [Out, Total_weight], attrs: {ignore_index: -100, reduction: mean}}
  - {op: bce_loss, pir: bce_loss, lower: binary_cross_entropy, inputs: [X, Label]}
  - {op: sigmoid_cross_entropy_with_logits, pir: sigmoid_cross_entropy_with_logits, lower: logistic_loss,
     inputs: [X, Label, pos_weight], attrs: {normalize: false, ignore_index: -100, weighs_magnitude: false}}
  - {op: log_loss, pir: log_loss, lower: log_loss, inputs: [Predicted, Labels], outputs: [Loss],
     attrs: {epsilon: ~}}
  - {op: huber_loss, pir: huber_loss, lower: huber_loss, inputs: [X, Y], outputs: [Out, Residual],
     attrs: {delta: ~}}
  - {op: hinge_loss, pir: hinge_loss, lower: hinge_loss, inputs: [Logits, Labels], outputs: [Loss]}
  - {op: identity_loss, pir: identity_loss, lower: identity_loss, attrs: {reduction: 1}}
  - {op: label_smooth, pir: label_smooth, lower: label_smooth, inputs: [X, PriorDist], attrs: {epsilon: 0}}
  - op: hierarchical_sigmoid
    pir: hsigmoid_loss
    lower: hierarchical_sigmoid
    inputs: [X, Label, W, Bias, PathTable, PathCode]
    attrs: {num_classes: 2}
    ignore:
      how the weights were trained and sharded:
        [is_sparse, remote_prefetch, trainer_id, height_sections, epmap, table_names]
  - op: yolov3_loss
    pir: yolo_loss
    lower: yolo_loss
    inputs: [X, GTBox, GTLabel, GTScore]
    outputs: [Loss]
    attrs: {anchors: ~, anchor_mask: ~, class_num: 1, ignore_thresh: 0.7, downsample_ratio: 32,
            use_label_smooth: true, scale_x_y: 1}

  # Alignments of sequences
  - {op: warpctc, pir: warpctc, lower: ctc_loss, inputs: [Logits, Label, LogitsLength, LabelLength],
     outputs: [Loss], attrs: {blank: 0}, ignore: {only the gradient uses it: norm_by_times}}
  - {op: warprnnt, pir: warprnnt, lower: transducer_loss,
     inputs: [input, label, input_lengths, label_lengths],
     outputs: [loss], attrs: {blank: 0}, ignore: {only the gradient uses it: fastemit_lambda}}
  - {op: edit_distance, pir: edit_distance, lower: edit_distance,
     inputs: [Hyps, Refs, HypsLength, RefsLength],
     outputs: [SequenceNum, Out], attrs: {normalized: false}}
