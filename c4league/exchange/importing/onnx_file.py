"""Reading somebody else's ONNX file, with the data that it keeps in files beside it."""

from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, external_data_helper, numpy_helper

from c4league import limits
from c4league.errors import BadRequest, quoted
from c4league.league.card import summary_of
from c4league.nets.sessions import tensors_in

_FLOATS = (TensorProto.FLOAT, TensorProto.FLOAT16, TensorProto.DOUBLE)


def read_onnx(path: Path) -> onnx.ModelProto:
    """The model that comes back holds all of its data, and names no file."""
    if not path.is_file():
        raise BadRequest(f"{path} {'is not a file' if path.exists() else 'does not exist'}")
    size = path.stat().st_size
    limits.require_within(size, limits.NETWORK_BYTES, "bytes of network")
    try:
        model = onnx.load_from_string(path.read_bytes())
    except Exception as error:
        raise BadRequest(f"{path} is not an ONNX file ({summary_of(error)})") from error
    if not model.graph.output:
        raise BadRequest(f"{path} is not an ONNX file, or its graph has no output")
    for tensor in list(tensors_in(model)):
        try:
            if external_data_helper.uses_external_data(tensor):
                size += _outside_bytes(tensor, path.parent)
                limits.require_within(size, limits.NETWORK_BYTES, "bytes of network")
                external_data_helper.load_external_data_for_tensor(tensor, str(path.parent))
            has_nan = tensor.data_type in _FLOATS and np.isnan(numpy_helper.to_array(tensor)).any()
        except (OSError, ValueError, onnx.checker.ValidationError) as error:
            raise BadRequest(
                f"the network's tensor {quoted(tensor.name)} can't be read ({summary_of(error)})"
            ) from error
        if has_nan:
            raise BadRequest(f"the network's tensor {quoted(tensor.name)} holds NaN")
    return model


def _outside_bytes(tensor: TensorProto, folder: Path) -> int:
    """How much of another file the tensor would read, if it may read that file."""
    where = {entry.key: entry.value for entry in tensor.external_data}
    name = where.get("location", "")
    file = (folder / name).resolve()
    if not file.is_relative_to(folder.resolve()):
        raise BadRequest(f"the network keeps data in {quoted(name, 80)}, outside its own folder")
    if not file.is_file():
        raise BadRequest(f"the network keeps data in {quoted(name, 80)}, which isn't beside it")
    return int(where.get("length", 0)) or file.stat().st_size - int(where.get("offset", 0))
