import subprocess
import sys
from pathlib import Path

import numpy as np
from PIL import Image
from support import landscape


def test_the_script_reproduces_the_papers_main_findings(tmp_path):
    picture = landscape(192, 128, seed=1)
    picture[:64] = 152  # a flat sky over rough ground, which a global MSE cannot tell apart
    picture[64:] = picture[64:] // 2 + np.random.default_rng(0).integers(100, size=(64, 192))
    Image.fromarray(picture).save(tmp_path / "picture.PNG")
    printed = subprocess.check_output([sys.executable, Path(__file__).parents[1] / "scripts/papers.py", tmp_path])
    rows = [line.strip("| ").split(" | ") for line in printed.decode().splitlines()]
    at_quality_35 = {row[1]: float(row[2]) for row in rows if row[0] == "7×7 uniform"}
    assert at_quality_35["Local MSE"] < at_quality_35["σ"] < at_quality_35["Global MSE"] / 2
    assert next(float(row[1]) for row in rows if row[0] == "Stretch 2%") > 10
