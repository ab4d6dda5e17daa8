"""From a torch module to an ONNX model."""

import io
import warnings

import onnx
import torch

from c4league.nets.graph_builder import OPSET


def traced(module: torch.nn.Module, example: torch.Tensor) -> onnx.ModelProto:
    """The module, in evaluation mode, for any size of batch.

    torch's older exporter is used: it takes a fraction of a second, and no further package.
    """
    file = io.BytesIO()
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        torch.onnx.export(
            module,
            (example,),
            file,  # type: ignore[arg-type]
            input_names=["input"],
            dynamic_axes={"input": {0: "B"}},
            opset_version=OPSET,
            dynamo=False,
        )
    return onnx.load_from_string(file.getvalue())
