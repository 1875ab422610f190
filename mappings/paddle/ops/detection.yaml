defaults: {inputs: [X], outputs: [Out]}

ops:
  # Boxes
  - op: prior_box
    pir: prior_box
    lower: prior_box
    inputs: [Input, Image]
    outputs: [Boxes, Variances]
    attrs: {min_sizes: ~, max_sizes: [], aspect_ratios: [], variances: ~, flip: true, clip: true,
            step_w: 0, step_h: 0, offset: 0.5, min_max_aspect_ratios_order: false}
  - op: density_prior_box
    lower: density_prior_box
    inputs: [Input, Image]
    outputs: [Boxes, Variances]
    attrs: {fixed_sizes: [], fixed_ratios: [], densities: [], variances: ~, clip: true,
            flatten_to_2d: false, step_w: 0, step_h: 0, offset: 0.5}
  - op: anchor_generator
    pir: anchor_generator
    lower: anchor_generator
    inputs: [Input]
    outputs: [Anchors, Variances]
    attrs: {anchor_sizes: ~, aspect_ratios: ~, variances: ~, stride: [16, 16], offset: 0.5}
  - op: box_coder
    pir: box_coder
    lower: box_coder
    inputs: [PriorBox, PriorBoxVar, TargetBox]
    outputs: [OutputBox]
    attrs: {code_type: encode_center_size, box_normalized: true, axis: 0, variance: []}
  - op: box_decoder_and_assign
    lower: decode_and_assign
    inputs: [PriorBox, PriorBoxVar, TargetBox, BoxScore]
    outputs: [DecodeBox, OutputAssignBox]
    attrs: {box_clip: 4.135}
  - {op: iou_similarity, lower: iou_similarity, inputs: [X, Y], attrs: {box_normalized: true}}
  - {op: polygon_box_transform, lower: polygon_box_transform, inputs: [Input], outputs: [Output]}
  - {op: box_clip, pir: box_clip, lower: box_clip, inputs: [Input, ImInfo], outputs: [Output]}
  - op: yolo_box
    pir: yolo_box
    lower: yolo_box
    inputs: [X, ImgSize]
    outputs: [Boxes, Scores]
    attrs: {anchors: ~, class_num: 1, conf_thresh: 0.01, downsample_ratio: 32, clip_bbox: true,
            scale_x_y: 1, iou_aware: false, iou_aware_factor: 0.5}

  # Non-maximum suppression (NMS)
  - op: [multiclass_nms, multiclass_nms2, multiclass_nms3]
    pir: multiclass_nms3
    lower: multiclass_nms
    inputs: [BBoxes, Scores, RoisNum]
    outputs: [Out, Index, NmsRoisNum]
    with: {nms_operands: [BBoxes, Scores]}
    attrs: {score_threshold: ~, nms_top_k: ~, keep_top_k: ~, nms_threshold: 0.3, nms_eta: 1,
            normalized: true, background_label: 0}
  - op: matrix_nms
    pir: matrix_nms
    lower: matrix_nms
    inputs: [BBoxes, Scores]
    outputs: [Out, Index, RoisNum]
    with: {nms_operands: [BBoxes, Scores]}
    attrs: {score_threshold: ~, nms_top_k: ~, keep_top_k: ~, post_threshold: 0, use_gaussian: false,
            gaussian_sigma: 2, normalized: true, background_label: 0}
  - {op: nms, pir: nms, lower: nms, inputs: [Boxes], outputs: [KeepBoxesIdxs], with: {nms_operands: [Boxes]},
     attrs: {threshold: {from: [iou_threshold, threshold], default: 1}}}

  # Region proposals and RoI pooling
  - op: generate_proposals
    lower: generate_proposals
    inputs: [Scores, BboxDeltas, ImInfo, Anchors, Variances]
    outputs: [RpnRois, RpnRoiProbs, RpnRoisNum, RpnRoisLod]
    with: {unscales: true, nms_operands: [RpnRois, RpnRoiProbs]}
    attrs: &proposals
      pre_nms_top_n: {from: [pre_nms_topN, pre_nms_top_n]}
      post_nms_top_n: {from: [post_nms_topN, post_nms_top_n]}
      nms_thresh: ~
      min_size: ~
      eta: ~
      pixel_offset: true
  - op: generate_proposals_v2
    pir: generate_proposals
    lower: generate_proposals
    inputs: [Scores, BboxDeltas, ImShape, Anchors, Variances]
    outputs: [RpnRois, RpnRoiProbs, RpnRoisNum]
    with: {unscales: false, nms_operands: [RpnRois, RpnRoiProbs]}
    attrs: *proposals
  - op: distribute_fpn_proposals
    pir: distribute_fpn_proposals
    pir_outputs: [MultiFpnRois, MultiLevelRoIsNum, RestoreIndex]
    lower: distribute_proposals
    inputs: [FpnRois, RoisNum]
    outputs: [MultiFpnRois, RestoreIndex, MultiLevelRoIsNum]
    attrs: {min_level: ~, max_level: ~, refer_level: ~, refer_scale: ~, pixel_offset: true}
  - op: collect_fpn_proposals
    pir: collect_fpn_proposals
    lower: collect_proposals
    inputs: [MultiLevelRois, MultiLevelScores, MultiLevelRoIsNum]
    outputs: [FpnRois, RoisNum]
    attrs: {post_nms_top_n: {from: [post_nms_topN, post_nms_topn]}}
  - {op: roi_align, pir: roi_align, lower: roi_align, inputs: [X, ROIs, RoisNum, RoisLod],
     attrs: {pooled_height: 1, pooled_width: 1, spatial_scale: 1, sampling_ratio: -1, aligned: false}}
  - {op: roi_pool, pir: roi_pool, lower: roi_pool, inputs: [X, ROIs, RoisNum, RoisLod],
     attrs: {pooled_height: 1, pooled_width: 1, spatial_scale: 1}}
  - {op: psroi_pool, pir: psroi_pool, lower: position_sensitive_pool, inputs: [X, ROIs, RoisNum],
     attrs: {pooled_height: 1, pooled_width: 1, output_channels: 1, spatial_scale: 1}}
