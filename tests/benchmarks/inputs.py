"""Photos of any size and number, made from the bundled one."""

import cv2
import numpy as np
from cosinetr.stored import DEMO_PHOTO
from PIL import Image


def photo(width, height):
    return cv2.resize(np.asarray(Image.open(DEMO_PHOTO)), (width, height))


def jpeg(path, width, height):
    Image.fromarray(photo(width, height)).save(path, quality=90)
    return path


def links(file, folder, count):
    folder.mkdir(parents=True, exist_ok=True)
    paths = [folder / f"{index}{file.suffix}" for index in range(count)]
    for path in paths:
        path.hardlink_to(file)
    return paths
