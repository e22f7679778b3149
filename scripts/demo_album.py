"""Copy the demo's album out of scikit-image: python scripts/demo_album.py FOLDER"""

import shutil
import sys
from importlib.resources import files
from pathlib import Path

CREDITS = {
    "coffee.png": "Rachel Michetti, CC0",
    "chelsea.png": "Stefan van der Walt, CC0",
    "camera.png": "Lav Varshney, CC0",
    "rocket.jpg": "SpaceX, public domain",
}

if __name__ == "__main__":
    album = Path(sys.argv[1], "demo")
    album.mkdir(parents=True, exist_ok=True)
    for number, (name, credit) in enumerate(CREDITS.items(), 1):
        shutil.copy2(str(files("skimage") / "data" / name), album / f"{number}-{name}")
        print(f"{name}: {credit}", file=sys.stderr)
