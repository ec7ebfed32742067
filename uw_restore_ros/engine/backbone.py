"""The pretrained weights that `hybrur-hq` needs and the package does not ship."""

from pathlib import Path

WEIGHTS = "model.safetensors"


def backbone_file(source: str) -> Path:
    """Return the weights in the folder `source`, or download that repository's from the hub."""
    from huggingface_hub import hf_hub_download

    folder = Path(source).expanduser()
    return folder / WEIGHTS if folder.is_dir() else Path(hf_hub_download(source, WEIGHTS))
