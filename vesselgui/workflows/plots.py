"""The pictures of an experiment."""

import io
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from vesselgui.imaging.geometry import RGB, Mask
from vesselgui.imaging.prediction import Prediction
from vesselgui.imaging.views import difference_map
from vesselgui.io.files import write_atomically
from vesselgui.metrics.curves import Curve


def save_figure(figure: Figure, path: Path, dpi: int = 150) -> None:
    content = io.BytesIO()
    figure.savefig(content, format=path.suffix[1:], dpi=dpi)
    write_atomically(path, content.getvalue())


def draw_curves(path: Path, curves: dict[str, Curve]) -> None:
    figure = Figure((11, 5), layout="constrained")
    roc, pr = figure.subplots(1, 2)
    for number, (name, curve) in enumerate(curves.items()):
        found, style = curve.hits + curve.false_alarms, "-" if number < 10 else "--"
        recall, name = curve.hits / max(curve.hits[0], 1), name.replace("$", r"\$")
        alarms = curve.false_alarms / max(curve.false_alarms[0], 1)
        roc.plot(alarms, recall, style, label=f"{name} ({curve.roc_auc:.4f})")
        precision = curve.hits[found > 0] / found[found > 0]
        pr.plot(recall[found > 0], precision, style, label=f"{name} ({curve.pr_auc:.4f})")
    roc.set(title="ROC", xlabel="1 − specificity", ylabel="Sensitivity")
    pr.set(title="Precision and recall", xlabel="Recall", ylabel="Precision")
    for axes in (roc, pr):
        axes.set(xlim=(0, 1), ylim=(0, 1))
        axes.grid(alpha=0.3)
        axes.legend(fontsize=8, loc="lower center", title="Area, in the field of view")
    save_figure(figure, path)


def draw_example(
    path: Path, image: RGB, label: Mask, prediction: Prediction, threshold: float
) -> None:
    mask = prediction.mask(threshold)
    panels = {
        "Image": image,
        "Label": label,
        "Probability": prediction.probability(),
        "Mask": mask,
        "Difference (cyan extra, yellow missed)": difference_map(mask, label),
    }
    figure = Figure((18, 0.4 + 3.6 * np.divide(*label.shape)), layout="constrained")
    for axes, (title, picture) in zip(figure.subplots(1, 5), panels.items(), strict=True):
        axes.imshow(picture, cmap="gray", vmin=0, vmax=1)
        axes.set_title(title)
        axes.set_axis_off()
    save_figure(figure, path)
