"""Redraws docs/images by running the examples of the README and the tutorials.

    python docs/make_images.py DATA [NAME ...]

DATA is a folder that holds the examples' files, at any depth. This needs the `test` extra, and Chromium on the PATH.
"""

import contextlib
import io
import re
import shutil
import sys
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

import navkit as nk

DOCS = Path(__file__).resolve().parent
FILES = "autzen_trim.laz", "davosdorf.tif", "tower_crane.dae"
WIDTH, HEIGHT = 900, 520
SKY = "#c9def0"  # pale voxels would be lost on white

# What a 3D picture shows, in its example's variables; its layers; and the camera's position and target.
SCENES = {
    "crane": ("crane, plan, flights", "source seen missed trajectory", (1.5, -0.65, 0.25), (0, 0, -0.04)),
    "voxelize": ("volume,", "occupied", (1.2, -0.45, 0.2), (0, 0, -0.07)),
    "fly": ("nk.read('autzen_trim.laz'), route", "source trajectory", (-0.07, -1.1, 0.55), (-0.07, 0, -0.08)),
    "inspect": ("ground, hall, plan", "source seen missed trajectory", (-0.3, -1.3, 0.45), (0, 0, -0.14)),
    "dive": ("seabed, best.route", "source trajectory flow", (-0.2, -1.25, 0.7), (-0.03, 0, -0.15)),
}
# The report that an example writes, and the first and last element to show of it.
REPORTS = {
    "survey": ("davos.html", ".verdict", "section"),
    "check": ("yard.html", ".verdict", "section"),
}


def run_examples(name):
    page = DOCS.parent / "README.md" if name == "crane" else DOCS / "tutorials" / f"{name}.md"
    variables = {}
    exec("\n".join(re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.S)), variables)
    return variables


def scene_image(tab, variables, things, layers, eye, centre):
    figure = nk.show(*eval(things, variables), layers=layers.split())
    camera = {"eye": dict(zip("xyz", eye, strict=True)), "center": dict(zip("xyz", centre, strict=True))}
    figure.update_layout(title=None, showlegend=False, margin=dict.fromkeys("lrtb", 0), scene_camera=camera)
    figure.update_layout(paper_bgcolor=SKY, margin_b=16)
    figure.update_scenes(bgcolor=SKY, xaxis_visible=False, yaxis_visible=False, zaxis_visible=False)
    figure.update_traces(opacity=1, selector={"type": "mesh3d"})
    figure.update_traces(line_width=3, selector={"type": "scatter3d"})
    figure.layout.updatemenus = figure.layout.annotations = ()
    figure.write_html("scene.html", config={"displayModeBar": False})
    tab.goto(Path("scene.html").resolve().as_uri())
    tab.wait_for_selector("canvas")
    return tab.screenshot()


def report_image(tab, file, first, last):
    tab.goto(Path(file).resolve().as_uri())
    top, bottom = (tab.locator(each).first.bounding_box() for each in (first, last))
    clip = {"x": 0, "y": top["y"], "width": WIDTH, "height": bottom["y"] + bottom["height"] - top["y"]}
    return tab.screenshot(clip=clip, full_page=True)


def main(data, *names):
    files = [next(Path(data).resolve().rglob(each)) for each in FILES]
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder), sync_playwright() as driver:
        for file in files:
            shutil.copy(file, folder)
        flags = ["--use-angle=swiftshader", "--enable-unsafe-swiftshader"]
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
        tab = browser.new_context(offline=True, viewport={"width": WIDTH, "height": HEIGHT}).new_page()
        tab.set_default_timeout(120_000)
        for name in names or [*SCENES, *REPORTS]:
            variables = run_examples(name)
            png = scene_image(tab, variables, *SCENES[name]) if name in SCENES else report_image(tab, *REPORTS[name])
            image = Image.open(io.BytesIO(png)).convert("RGB").quantize(256, Image.Quantize.FASTOCTREE)
            image.save(DOCS / "images" / f"{name}.png", optimize=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
