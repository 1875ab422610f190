"""Resizing, sampling and rearranging images."""

from .kit import FLUID, PIR, case, dynamic, floats, int32s, layers, nn, normal, op


def resized(mode, **options):
    alignments = [(False, 0), (False, 1)] + ([] if mode == "nearest" else [(True, 0)])
    return lambda x: [
        nn.interpolate(x, mode=mode, align_corners=c, align_mode=m, **options)
        for c, m in alignments
    ]


def fluid_resized(x):
    return [
        op(kind, {"X": x}, interp_method=kind[:-7], align_corners=corners, align_mode=0, **size)
        for kind in ("nearest_interp", "bilinear_interp", "bicubic_interp")
        for corners in (False, True)
        for size in ({"scale": 1.7}, {"scale": 2.0}, {"out_h": 3, "out_w": 9})
    ]


for mode in ("nearest", "bilinear", "bicubic"):
    case(mode + "_by_size", resized(mode, size=[7, 3]), normal(1, 2, 4, 5))
    case(
        mode + "_by_scale",
        resized(mode, scale_factor=[1.6, 0.7], data_format="NHWC"),
        normal(1, 4, 5, 2),
    )
    case(mode + "_one_axis", resized(mode, scale_factor=[1.1, 3.0]), normal(1, 1, 4, 3))
# With these sizes, multiplying by a float32 step and dividing by a scale pick different cells.
case(
    "nearest_rounding",
    lambda x: [nn.interpolate(x, [1, n]) for n in (46, 82, 94, 110)],
    floats([[range(14)]]),
)
case("to_one_row", resized("bilinear", size=[1, 3]), normal(1, 1, 4, 5))
case("linear", resized("linear", size=[7], data_format="NWC"), normal(1, 4, 2))
case(
    "trilinear", resized("trilinear", scale_factor=1.5, data_format="NCDHW"), normal(1, 1, 2, 3, 4)
)
case(
    "size_from_tensor",
    lambda x, n: [nn.interpolate(x, n, mode=mode) for mode in ("nearest", "bilinear")],
    normal(1, 2, 3, 4),
    int32s(5, 6),
)
case("fluid_resize", fluid_resized, normal(1, 1, 4, 5), only=FLUID)
case(
    "fluid_trilinear",
    lambda x: layers.resize_trilinear(x, [3, 2, 5]),
    normal(1, 1, 2, 3, 4),
    only=FLUID,
)

for padding in ("zeros", "border", "reflection"):
    case(
        "grid_" + padding,
        lambda x, g, p=padding: [
            nn.grid_sample(x, g, m, p, c) for m in ("bilinear", "nearest") for c in (True, False)
        ],
        normal(2, 2, 3, 4),
        normal(2, 3, 2, 2),
    )
case(
    "affine_grid",
    lambda t, n: [nn.affine_grid(t, [2, 1, 3, 4], False), nn.affine_grid(t, n)],
    normal(2, 2, 3),
    int32s(2, 1, 2, 3),
)
case("affine_grid_3d", lambda t: nn.affine_grid(t, [1, 1, 2, 3, 2], False), normal(1, 3, 4))
case(
    "shuffles",
    lambda x: [
        f(x, 2, layout)
        for f in (nn.pixel_shuffle, nn.pixel_unshuffle, nn.channel_shuffle)
        for layout in ("NCHW", "NHWC")
    ],
    normal(1, 8, 2, 4),
)
case(
    "temporal_shift",
    lambda x: [nn.temporal_shift(x, 2, 0.3), nn.temporal_shift(x, 4, data_format="NHWC")],
    normal(4, 5, 1, 4),
)
case("unfold", lambda x: nn.unfold(x, [2, 3], [2, 1], [1, 0, 2, 1], [1, 2]), normal(2, 2, 4, 6))
case("fold", lambda x: nn.fold(x, [4, 5], [2, 3], [2, 1], 1), normal(2, 12, 15))
# 100 * 1.15 is 115 in float32, and 114 in the float64 of Paddle 3.3.
for mode in ("nearest", "bilinear", "bicubic"):
    case(mode + "_rounded_size", resized(mode, scale_factor=[1.0, 1.15]), normal(1, 1, 2, 100))
    case(mode + "_keeps_size", resized(mode, scale_factor=1.25), dynamic(normal(1, 1, 3, 3)))
    case(mode + "_scaled_to_one", resized(mode, scale_factor=0.25), dynamic(normal(1, 1, 6, 8)))
    case(mode + "_float64", resized(mode, size=[3, 5]), normal(1, 1, 2, 3, dtype="float64"))
case(
    "bicubic_to_computed_one",
    lambda x, n: nn.interpolate(x, n, mode="bicubic"),
    normal(1, 1, 4, 5),
    int32s(1, 3),
)
case(
    "computed_scale",
    lambda x, s: [nn.interpolate(x, scale_factor=s, mode=m) for m in ("nearest", "bilinear")],
    normal(1, 1, 3, 10),
    floats(1.1, 0.7),
)
case("linear_to_one", resized("linear", size=[1], data_format="NCW"), normal(1, 1, 5))
case(
    "trilinear_to_one",
    resized("trilinear", size=[1, 3, 1], data_format="NCDHW"),
    normal(1, 1, 3, 2, 4),
)
# Each point lies halfway between two cells.
for padding in ("zeros", "border", "reflection"):
    case(
        "grid_ties_" + padding,
        lambda x, g, p=padding: [nn.grid_sample(x, g, "nearest", p, c) for c in (True, False)],
        normal(1, 1, 4, 5),
        floats([[[k / 4, j / 2] for k in range(-7, 8, 2)] for j in range(-3, 4)]),
    )
case("affine_grid_of_one_row", lambda t: nn.affine_grid(t, [1, 1, 1, 2]), normal(1, 2, 3))
case("unfold_overhanging", lambda x: nn.unfold(x, [1, 2], [1, 2]), normal(1, 2, 2, 1))
case(
    "antialiasing",
    lambda x: [
        nn.interpolate(x, mode=mode, antialias=True, **options)
        for mode in ("bilinear", "bicubic")
        for options in (
            {"size": [3, 16]},
            {"size": [1, 4]},
            {"size": [4, 5], "align_corners": True},
            {"size": [12, 13], "align_corners": True},
            {"scale_factor": [0.4, 0.75]},
            {"scale_factor": 0.5, "data_format": "NHWC"},
        )
    ],
    normal(1, 2, 9, 11),
    only=PIR,
)
