"""Packaging for pip and for colcon, which reads this file and not pyproject.toml."""

from glob import glob

from setuptools import find_packages, setup

NAME = "uw_restore_ros"

setup(
    name=NAME,
    version="0.1.0",
    description="Real-time underwater image restoration for ROS 2",
    license="Apache-2.0",
    python_requires=">=3.10",
    packages=find_packages(include=["uw_restore_*"]),
    package_data={NAME: ["py.typed", "web/page/*"]},
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{NAME}"]),
        (f"share/{NAME}", ["package.xml"]),
        (f"share/{NAME}/config", glob("config/*")),
        (f"share/{NAME}/constraints", glob("constraints/*")),
        (f"share/{NAME}/launch", glob("launch/*.py")),
        (f"share/{NAME}/models", glob("models/*.*")),
    ],
    install_requires=[
        "aiohttp>=3.10",
        "av>=17.1,<20",
        # Numba fails at import beside an older one, such as the one that apt's colcon brings.
        "coverage>=7.6.1",
        "huggingface_hub>=0.24",
        "matplotlib>=3.6",
        "mcap>=1.2.1",
        "numba>=0.60",
        "numpy>=1.24",
        "nvidia-ml-py>=12",
        "onnx>=1.16",
        "onnxruntime>=1.21",
        "opencv-python-headless>=4.8",
        "pillow>=11.1",
        "protobuf>=4.21",
        "psutil>=5.9",
        "pyyaml>=5.4",
        "rich>=13",
        "rosbags>=0.11.9,<0.12",
        "safetensors>=0.4",
        "scikit-image>=0.21",
        "scipy>=1.10",
        "threadpoolctl>=3.5",
        "typer>=0.12",
        "zstandard>=0.19",
    ],
    extras_require={
        "photos": ["pi-heif>=0.18", "rawpy>=0.22"],
        "train": [
            "lightning>=2.6",
            "omegaconf>=2.3",
            "onnxscript>=0.5",
            "tensorboard>=2.16",
            "torch>=2.9",
        ],
        # numba-cuda is in maintenance, so it is held at a release that is known to work.
        # It fails at import with NumPy 2.5.
        "cuda12": ["numba-cuda[cu12]==0.30.4", "numpy<2.5"],
        "cuda13": ["numba-cuda[cu13]==0.30.4", "numpy<2.5"],
        "dev": [
            "colcon-bash",
            "colcon-core",
            "colcon-python-setup-py",
            "colcon-ros",
            "hypothesis",
            "mypy",
            "playwright",
            "pytest",
            "ruff",
            "tensorrt-rtx-cu13; platform_machine == 'x86_64'",
            "tifffile",
            "transformers>=4.45",
            "types-psutil",
            "types-PyYAML",
        ],
    },
    entry_points={
        "console_scripts": [
            "player_node = uw_restore_ros.ros.replay.player:main",
            "restore_node = uw_restore_ros.ros.main:main",
            "uw-restore = uw_restore_ros.tools.cli:main",
            "uw-train = uw_restore_train.cli:main",
        ]
    },
    zip_safe=False,
)
