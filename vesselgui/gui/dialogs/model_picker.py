"""Every model that the project can use, with its card or its history."""

from __future__ import annotations

from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QSize
from PySide6.QtGui import QTextCursor, QTextTable
from PySide6.QtWidgets import QPushButton, QScrollArea, QTextBrowser, QWidget

from vesselgui.gui.dialogs.forms import ask
from vesselgui.gui.state.project_state import EDITOR, ProjectState
from vesselgui.gui.state.session import SHIPPED_KINDS
from vesselgui.gui.widgets.builders import Part, button, column, holding, label, row, rule, yielding
from vesselgui.gui.widgets.theme import colour
from vesselgui.inference.cards import card_of, title_of
from vesselgui.inference.model_file import shipped_models
from vesselgui.project.project import Project
from vesselgui.project.records import ModelVersion
from vesselgui.project.rules import LOCKED


class ListedModel(NamedTuple):
    key: str
    title: str
    facts: str
    finds_vessels: bool


def model_choices(project: Project) -> dict[str, str]:
    """The names of the vessel models that can be used, by their keys."""
    versions = [v for v in project.settings.versions if v.task == "vessels"]
    kept = [v for v in versions if not v.refused or v.hash == project.settings.model]
    held = {version.hash: f"{title_of(version.name)} ({version.hash[:6]})" for version in kept}
    return {name: title_of(name) for name in shipped_models()} | held


def show_models(window: QWidget, state: ProjectState) -> None:
    project, session = state.project, state.session
    listing, buttons = QScrollArea(widgetResizable=True), dict[str, QPushButton]()

    def use(key: str) -> None:
        session.use_model(key)
        mark_current()

    def mark_current() -> None:
        in_use = project.settings.model, project.settings.kinds_model
        for key, choice in buttons.items():
            choice.setText("In use" if key in in_use else "Use this")
            choice.setEnabled(session.can_write and not (key in in_use or project.rules.locked))

    def try_out(key: str) -> None:
        listing.window().close()
        state.set_view(EDITOR)
        state.comparing.begin_with_model(project.models.file(key))

    rows: list[Part] = []
    for entry in _entries(state):
        title: list[Part] = [label(entry.title, "name")]
        if entry.key in shipped_models():
            title.append(button("Model card", partial(_show_card, listing, entry.key), "link"))
        if entry.finds_vessels and not project.rules.blind:
            title.append(button("Try it on this image", partial(try_out, entry.key), "link"))
        facts = yielding(label(entry.facts, "quiet", wrap=True))
        choice = buttons[entry.key] = button("Use this", partial(use, entry.key))
        choice.setMinimumWidth(choice.sizeHint().width())
        line = row(column(row(*title, None, spacing=12), facts, spacing=3), choice, spacing=16)
        line.setStretch(0, 1)
        rows += [line, rule()]
    mark_current()
    content = column(*rows, None, spacing=10)
    content.setContentsMargins(0, 0, 8, 0)
    listing.setWidget(holding(content))
    listing.setMinimumSize(_fitting(listing, 620, 380))
    note = "Images that you have edited or approved keep their masks."
    note = LOCKED if project.rules.locked else note
    ask(window, "Models", listing, label(note, "quiet"), accept="Close", cancel="")


def _entries(state: ProjectState) -> list[ListedModel]:
    """The project's own, newest first, and then the shipped ones."""
    project, entries = state.project, []

    def timed(facts: str, model_hash: str) -> str:
        if seconds := state.session.prefetcher.seconds.get(model_hash):
            return f"{facts}\nThe last photograph took {seconds:.2f} s on this computer."
        return facts

    for version in reversed(project.settings.versions):
        facts = timed(_describe(version), version.hash)
        entries.append(
            ListedModel(version.hash, title_of(version.name), facts, version.task == "vessels")
        )
    for name in shipped_models():
        card = card_of(name)
        facts = timed(f"{card.summary}\nSpeed: {card.speed}.", project.models.file(name).hash)
        entries.append(ListedModel(name, card.title, facts, finds_vessels=True))
    facts = "Tells arteries from veins, in any mask."
    return [*entries, ListedModel(SHIPPED_KINDS, "Arteries and veins", facts, finds_vessels=False)]


def _fitting(widget: QWidget, width: int, height: int) -> QSize:
    return QSize(width, height).boundedTo(widget.screen().availableSize() - QSize(80, 170))


def _describe(version: ModelVersion) -> str:
    lines = [version.time[:16].replace("T", " ")]
    if version.refused:
        lines[0] += " · did not pass its check"
    if version.dice_before is not None and version.dice_after is not None:
        score = "Dice" if version.task == "vessels" else "accuracy"
        lines[0] += f" · held-out {score} {version.dice_before:.3f} → {version.dice_after:.3f}"
    if version.images:
        lines += [version.summary, f"Learnt from {', '.join(version.images)}"]
    return "\n".join(lines)


def _show_card(parent: QWidget, name: str) -> None:
    page = QTextBrowser(openLinks=False)
    page.setMarkdown(card_of(name).markdown)
    page.document().setDocumentMargin(14)
    for frame in page.document().rootFrame().childFrames():
        if isinstance(frame, QTextTable):
            look = frame.format()
            look.setBorderBrush(colour("line"))
            look.setBottomMargin(10)
            frame.setFormat(look)
    page.moveCursor(QTextCursor.MoveOperation.Start)
    page.setMinimumSize(_fitting(page, 760, 540))
    ask(parent, title_of(name), page, accept="Close", cancel="")
