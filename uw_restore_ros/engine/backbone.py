"""The pretrained weights that `hybrur-hq` needs and the package does not ship."""

import hashlib
from pathlib import Path

from uw_restore_ros.engine.model import PREFIX
from uw_restore_ros.errors import RestoreError

WEIGHTS = "model.safetensors"
SOURCE, DIGEST = PREFIX + "backbone", PREFIX + "backbone_sha256"
LONGEST_WAIT = 24 * 3600  # seconds
INPUT = "backbone."  # in a head, each of the backbone's weights is an input named with this


def backbone_file(source: str) -> Path:
    """Return the weights at the path `source`, or download that repository's from the hub."""
    from huggingface_hub import constants, hf_hub_download

    path = Path(source).expanduser()
    if path.exists():
        return path / WEIGHTS if path.is_dir() else path
    constants.HF_HUB_DISABLE_TELEMETRY = True
    # Mirrors advise a timeout of decades, on which the hub's HTTP client overflows.
    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, LONGEST_WAIT)
    try:
        return Path(hf_hub_download(source, WEIGHTS))
    except Exception as error:  # the hub, its HTTP client and the disk each have their own
        raise RestoreError(
            f"{source} is no folder, and cannot be fetched from huggingface.co: {error}"
        ) from error


def assemble(head: bytes, source: str | None = None) -> bytes:
    """Return the model file that `head` makes with its backbone, by default from the hub."""
    import onnx
    from safetensors.numpy import load

    model = onnx.load_from_string(head)
    entries = {entry.key: entry.value for entry in model.metadata_props}
    path = backbone_file(source or entries[SOURCE])
    content = path.read_bytes()
    if hashlib.sha256(content).hexdigest() != entries[DIGEST]:
        raise RestoreError(
            f"{path} is damaged, or is not the {WEIGHTS} of {entries[SOURCE]} that this model "
            f"was trained with, whose SHA-256 is {entries[DIGEST]}."
        )
    weights, graph = load(content), model.graph
    for port in [port for port in graph.input if port.name.startswith(INPUT)]:
        weight = weights[port.name.removeprefix(INPUT)]
        graph.initializer.append(onnx.numpy_helper.from_array(weight, port.name))
        graph.input.remove(port)
    return model.SerializeToString()
