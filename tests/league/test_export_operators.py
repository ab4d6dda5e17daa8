"""A Kaggle bot's numpy operators, held to onnxruntime, which runs the member itself."""

import io
import itertools

import numpy as np
import onnx
import pytest
import torch
from onnx import TensorProto, helper, numpy_helper
from torch import nn
from torch.nn import functional

from c4league.exchange.exporting.kaggle import packed_network
from c4league.exchange.exporting.numpy_graph import unpack
from c4league.nets.sessions import open_session

PLANES = np.random.default_rng(0).normal(size=(3, 4, 6, 7)).astype(np.float32)


def assert_same(model):
    expected = open_session(model.SerializeToString()).run(None, {"x": PLANES})
    for found, each in zip(unpack(packed_network(model))(PLANES), expected, strict=True):
        np.testing.assert_allclose(found, each, atol=1e-4, strict=True)


def of_one_node(operator, *constants, outputs=1, opset=17, **attributes):
    weights = [numpy_helper.from_array(np.asarray(x), f"c{n}") for n, x in enumerate(constants)]
    names = [f"y{n}" for n in range(outputs)]
    node = helper.make_node(operator, ["x", *(each.name for each in weights)], names, **attributes)
    x, *ys = (helper.make_tensor_value_info(n, TensorProto.FLOAT, None) for n in ("x", *names))
    graph = helper.make_graph([node], "one", [x], ys, weights)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)], ir_version=10)


class Calling(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.forward = function


def assigned(index, value):
    def forward(x):
        x = x.clone()
        x[index(x)] = value(x)
        return x

    return forward


def with_random_weights(layer):
    for each in layer.parameters():
        nn.init.normal_(each)
    return layer


FROM_TORCH = {
    "GroupNorm": with_random_weights(nn.GroupNorm(2, 4)),
    "InstanceNorm": with_random_weights(nn.InstanceNorm2d(4, affine=True)),
    "a plane assigned": assigned(lambda _: np.s_[:, 1], lambda x: x[:, 0] * 2),
    "a slice assigned": assigned(lambda _: np.s_[:, :, 1:5:2, -2:], lambda _: 3.0),
    "a list assigned": assigned(lambda _: np.s_[:, [0, 3]], lambda x: x[:, 1:3]),
    "a mask assigned": assigned(lambda x: x > 0.5, lambda _: -1.0),
    "a mask assigned an array": assigned(lambda x: x >= 0.5, lambda x: -x[x >= 0.5]),
    "scatter": lambda x: x.scatter(1, x.argmax(1, keepdim=True), 9.0),
    "scatter_add": lambda x: x.scatter_add(3, (x > 0).long(), x),
    "gather": lambda x: x.gather(2, (x[:, :2, :3] > 0).long()),
    "dilated": nn.Conv2d(4, 6, (3, 2), (1, 2), padding=(2, 1), dilation=(2, 3), groups=2),
    "same": nn.Conv2d(4, 2, 4, padding="same"),
    "circular": nn.Conv2d(4, 2, 3, padding=1, padding_mode="circular"),
    "1-D": nn.Sequential(nn.Flatten(2), nn.Conv1d(4, 2, 4, 2, 3, 2), nn.AdaptiveAvgPool1d(1)),
    "1-D pool": nn.Sequential(nn.Flatten(2), nn.MaxPool1d(4, ceil_mode=True), nn.AvgPool1d(2)),
    "3-D": nn.Sequential(nn.Unflatten(1, (1, 4)), nn.Conv3d(1, 2, 2, padding=1)),
    "chunk": lambda x: torch.mul(*x.chunk(2, 1)),
    "squeeze, which is an If": lambda x: x[-1:].squeeze(0) + x.squeeze(0),
    "crop": lambda x: functional.pad(x, (-1, 2, 1, -2), value=5),
    "repeat": lambda x: x.repeat(1, 2, 1, 1).flip(3).cumsum(2).amin(1),
    "normalize": lambda x: functional.normalize(x) + x.floor() % 3 + x.prod(1, keepdim=True),
    "einsum": lambda x: torch.einsum("bcij,bdij->bcd", x, x),
    "activations": nn.Sequential(nn.PReLU(4), nn.Mish(), nn.GELU("tanh"), nn.Hardsigmoid()),
    "Hardswish and SELU": lambda x: functional.hardswish(3 * x) + functional.selu(x),
    "round": lambda x: ((4 * x).round() / 2).round(),  # Halves go to the even side.
    "one_hot": lambda x: functional.one_hot((x > 0).long() + (x > 1).long(), 3).float(),
    "attention": nn.Sequential(
        nn.Flatten(2), nn.TransformerEncoderLayer(42, 2, 8, batch_first=True)
    ),
}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", FROM_TORCH)
def test_what_torch_exports_runs_in_a_bot(name):
    layer, file = FROM_TORCH[name], io.BytesIO()
    torch.onnx.export(
        layer if isinstance(layer, nn.Module) else Calling(layer),
        (torch.from_numpy(PLANES),),
        file,
        input_names=["x"],
        dynamic_axes={"x": {0: "B"}},
        dynamo=False,
    )
    assert_same(onnx.load_from_string(file.getvalue()))


@pytest.mark.parametrize("opset", [11, 17, 19])
def test_pools_follow_their_strides_padding_and_ceil_mode(opset):
    for size, stride, pad, ceil in itertools.product((2, 3), (1, 2, 3), (0, 1), (0, 1)):
        window = {"kernel_shape": [size] * 2, "strides": [stride] * 2, "pads": [pad] * 4}
        window |= {"ceil_mode": ceil, "opset": opset}
        assert_same(of_one_node("MaxPool", **window))
        assert_same(of_one_node("MaxPool", dilations=[2, 1], **window))
        for counted in (0, 1):
            assert_same(of_one_node("AveragePool", count_include_pad=counted, **window))


@pytest.mark.parametrize(
    "model",
    [
        of_one_node("Conv", PLANES[:, :, :3, :4], auto_pad="SAME_UPPER", strides=[2, 2]),
        of_one_node("Conv", PLANES[:, :, :2, :4], auto_pad="SAME_LOWER"),
        of_one_node("Conv", PLANES[:, :, :2, :2], auto_pad="VALID"),
        of_one_node("Split", outputs=2, axis=1),
        of_one_node("Split", outputs=3, axis=-1, num_outputs=3, opset=18),
        of_one_node("Split", outputs=2, axis=2, split=[1, 5], opset=11),
        of_one_node("GroupNormalization", *PLANES[0, 0, :2, :4], num_groups=2, opset=21),
        of_one_node("Softmax", opset=11),
        of_one_node("OneHot", np.float32(2), np.float32([3, 5]), axis=1),
        of_one_node("Selu", alpha=2.0, gamma=0.5),
        of_one_node("Gelu", approximate="tanh", opset=20),
        of_one_node("Pad", [1, 2], np.float32(3), [-1], opset=18),
        of_one_node("ReduceSum", noop_with_empty_axes=1),
    ],
    ids=lambda model: model.graph.node[0].op_type,
)
def test_what_other_exporters_write_runs_in_a_bot(model):
    assert_same(model)
