"""Every model that the project can use, with its card or its history."""

from __future__ import annotations

from functools import partial

from PySide6.QtCore import QSize
from PySide6.QtGui import QTextCursor, QTextTable
from PySide6.QtWidgets import QPushButton, QScrollArea, QTextBrowser, QWidget

from vesselgui.gui.dialogs.forms import ask
from vesselgui.gui.state.project_state import ProjectState
from vesselgui.gui.widgets.builders import Part, button, column, holding, label, row, rule, yielding
from vesselgui.gui.widgets.theme import colour
from vesselgui.inference.cards import card_of, title_of
from vesselgui.inference.model_file import shipped_models
from vesselgui.project.project import Project
from vesselgui.project.records import ModelVersion
from vesselgui.project.rules import LOCKED


def model_choices(project: Project) -> dict[str, str]:
    """The names of the vessel models that can be used, by their keys."""
    versions = [v for v in project.settings.versions if v.task == "vessels"]
    kept = [v for v in versions if not v.refused or v.hash == project.settings.model]
    held = {version.hash: f"{title_of(version.name)} ({version.hash[:6]})" for version in kept}
    return {name: title_of(name) for name in shipped_models()} | held


def show_models(window: QWidget, state: ProjectState) -> None:
    project, session = state.project, state.session
    buttons: dict[str, QPushButton] = {}

    def use(key: str) -> None:
        session.use_model(key)
        mark_current()

    def mark_current() -> None:
        for key, choice in buttons.items():
            current = key == project.settings.model
            choice.setText("In use" if current else "Use this")
            choice.setEnabled(not (current or project.settings.locked) and session.can_write)

    entries = {v.hash: (v.name, _describe(v)) for v in reversed(project.settings.versions)}
    for name in shipped_models():
        entries[name] = name, f"{card_of(name).summary}\nSpeed: {card_of(name).speed}."
    listing, rows = QScrollArea(widgetResizable=True), list[Part]()
    for key, (name, facts) in entries.items():
        if seconds := session.prefetcher.seconds.get(
            key if key not in shipped_models() else project.models.file(key).hash
        ):
            facts += f"\nThe last photograph took {seconds:.2f} s on this computer."
        buttons[key] = button("", partial(use, key))
        buttons[key].setFixedWidth(84)
        title: list[Part] = [label(title_of(name), "name")]
        if key in shipped_models():
            title.append(button("Model card", partial(_show_card, listing, key), "link"))
        words = column(
            row(*title, None, spacing=12), yielding(label(facts, "quiet", wrap=True)), spacing=3
        )
        line = row(words, buttons[key], spacing=16)
        line.setStretch(0, 1)
        rows += [line, rule()]
    mark_current()
    listing.setWidget(holding(column(*rows, None, spacing=10)))
    listing.setMinimumSize(_fitting(listing, 620, 380))
    note = (
        LOCKED
        if project.settings.locked
        else "Images that you have edited or approved keep their masks."
    )
    ask(window, "Models", listing, label(note, "quiet"), accept="Close", cancel=False)


def _fitting(widget: QWidget, width: int, height: int) -> QSize:
    return QSize(width, height).boundedTo(widget.screen().availableSize() - QSize(80, 170))


def _describe(version: ModelVersion) -> str:
    lines = [version.time[:16].replace("T", " ")]
    if version.images:
        lines[0] += f" · held-out Dice {version.dice_before:.3f} → {version.dice_after:.3f}"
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
    ask(parent, title_of(name), page, accept="Close", cancel=False)
