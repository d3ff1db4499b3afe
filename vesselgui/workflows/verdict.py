"""Whether a fine-tuned model is better, in plain words."""

import math

from vesselgui.learning.tuning.job import Check, Task

# The share of the way to a perfect score, for one photograph. The held-out tiles come from the
# photographs that taught the model, which flatters it the more, the fewer they are.
SMALLEST_GAIN = 0.15
LEAST_SCORE = {"vessels": 0.5, "kinds": 0.7}  # against approved work
# Corrections alone are the old model's mistakes, which a model that changed wildly would also mend.
LEAST_AGREEMENT = 0.8


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"


def judge(check: Check, task: Task = "vessels") -> tuple[bool, str]:
    """Whether to adopt the new model, and what to tell the reader."""
    objection = _objection(check, task)
    words = ["Arteries and veins:"] if task == "kinds" else []
    if objection:
        words.append(objection)
    if check.images:
        words.append(_scores(check, task))
    if task == "vessels":
        words.append(
            f"Vessel density moves by {check.density_change:+.1%} and mean width by "
            f"{check.width_change:+.1%}."
        )
    if check.images and check.approved < 3:
        words.append("That is little evidence: approve more images to be sure.")
    return not objection, " ".join(words)


def _objection(check: Check, task: Task) -> str:
    if check.learnt_before:
        return (
            "It cannot be checked: the starting model has already learnt from all of these "
            "photographs. Correct or approve another one."
        )
    if not check.images:
        return "It cannot be checked on so little work. Correct more, or approve an image."
    if check.approved and check.score_after < LEAST_SCORE[task]:
        return "It did not help: the labels do not follow the vessels in their photographs."
    if not check.approved and check.agreement < LEAST_AGREEMENT:
        return (
            "It did not help: the new model changed far more than your work can vouch for. "
            "Check the corrections for slips, or approve a few whole images."
        )
    gain = check.score_after - check.score_before
    if gain <= 0:
        return "It did not help."
    if gain < (1 - check.score_before) * SMALLEST_GAIN / math.sqrt(check.images):
        return "It did not help enough to be sure of it on other photographs."
    return ""


def _scores(check: Check, task: Task) -> str:
    where = f"On parts of {counted(check.images, 'image')} that it had not learnt from"
    if not check.errors_before:
        return f"{where}, the current model needs no correcting."
    change = check.errors_after / check.errors_before - 1
    share = f"{abs(change):.0%} {'fewer' if change <= 0 else 'more'}"
    pixels = "pixels need correcting" if check.approved else "of your corrected pixels are wrong"
    score = "Dice" if task == "vessels" else "accuracy"
    return (
        f"{where}, {share} {pixels} ({score} {check.score_before:.3f} to {check.score_after:.3f})."
    )
