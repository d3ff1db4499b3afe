"""Whether a fine-tuned model is better, in plain words."""

from vesselgui.learning.tuning.job import Check

SMALLEST_GAIN = 0.02  # of the pixels that need correcting; less is within chance
# On photographs that the starting model has learnt already, a smaller gain is drift toward the few.
SMALLEST_GAIN_ON_SEEN = 0.25
CLEAR_DICE_GAIN = 0.005
# Corrections alone are the old model's mistakes, which a model that changed wildly would also mend.
LEAST_AGREEMENT = 0.8
LEAST_DICE = 0.5


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def judge(check: Check) -> tuple[bool, str]:
    """Whether to adopt the new model, and what to tell the reader."""
    places = [counted(check.images, "image")] * bool(check.images)
    places += [f"parts of {counted(check.regions, 'image')}"] * bool(check.regions)
    where = f"On {' and '.join(places)} it had not seen"
    cases = check.images + check.regions
    only_corrections = check.partly_reviewed == cases
    pixels = "of your corrected pixels are wrong" if only_corrections else "pixels need correcting"

    gain = 1 - check.errors_after / check.errors_before if check.errors_before else 0.0
    if not only_corrections and max(check.dice_before, check.dice_after) < LEAST_DICE:
        return False, "It did not help: the masks do not follow the vessels in their photographs."
    if only_corrections and check.agreement < LEAST_AGREEMENT:
        return False, (
            "It did not help: the new model changed far more than your work can vouch for. "
            "Check the corrections for slips, or approve a few whole images."
        )
    if not check.errors_before:
        return False, f"It did not help: {where.lower()}, the current model needs no correcting."
    better = gain >= SMALLEST_GAIN and check.dice_after > check.dice_before
    if better:
        words = [f"{where}, {gain:.0%} fewer {pixels}."]
    elif gain > -SMALLEST_GAIN and check.dice_after >= check.dice_before + CLEAR_DICE_GAIN:
        # Counting pixels favours a model that draws too little; Dice does not.
        better = True
        words = [
            f"{where}, it finds more of the vessels (Dice {check.dice_before:.3f} to "
            f"{check.dice_after:.3f}), though about as many {pixels}."
        ]
    elif gain <= -SMALLEST_GAIN:
        words = [f"It did not help. {where}, {-gain:.0%} more {pixels}."]
    else:
        words = [f"It did not help. {where}, it was no better than the current model."]
    if check.images < 3 or only_corrections:
        words.append("That is little evidence: approve more images to be sure.")
    if check.seen_before:
        words[0] = words[0].replace("it had not seen", "held out from this run")
        words.append("The starting model was first trained on the same photographs.")
        if better and gain < SMALLEST_GAIN_ON_SEEN:
            better = False
            words.append("That gain is too small to trust there, so it did not help.")
    return better, " ".join(words)
