import pytest

from vesselgui.learning.tuning.job import Check
from vesselgui.workflows.verdict import judge


@pytest.mark.parametrize(
    ("errors", "dice", "agreement", "adopted", "words"),
    [
        (62, 0.85, 0.9, True, "On 3 images it had not seen, 38% fewer pixels need correcting."),
        (100, 0.81, 0.9, True, "finds more of the vessels"),
        (99, 0.801, 0.9, False, "no better"),
        (90, 0.79, 0.9, False, "no better"),
        (110, 0.81, 0.9, False, "10% more pixels"),
        (50, 0.9, 0.4, True, "50% fewer"),
    ],
)
def test_only_a_clearly_better_model_is_adopted(errors, dice, agreement, adopted, words):
    better, summary = judge(Check(3, 0, 0, 0, 100, errors, 0.8, dice, agreement))
    assert better == adopted
    assert words in summary and "little evidence" not in summary


def test_photographs_that_the_starting_model_learnt_from_need_a_large_gain():
    verdicts = [judge(Check(2, 0, 0, 2, 100, errors, 0.8, 0.85, 0.9)) for errors in (89, 60)]
    assert [better for better, _ in verdicts] == [False, True]
    assert not any("had not seen" in summary for _, summary in verdicts)


def test_corrections_alone_do_not_vouch_for_a_wild_change():
    assert [judge(Check(3, 0, 3, 0, 100, 50, 0, 0.6, same))[0] for same in (0.9, 0.5)] == [
        True,
        False,
    ]
