"""The reference screen of the conformance suite, and screens of traps, of grounds and of short and far words, in Qt 5 or 6.

usage: qt.py 5|6 reference|traps|grounds|short|far
"""

import importlib
import random
import sys
from pathlib import Path

Core, Gui, Qt = (importlib.import_module(f"PyQt{sys.argv[1]}.Qt{part}") for part in ("Core", "Gui", "Widgets"))


def box(*children: Qt.QWidget, vertical: bool = False) -> Qt.QWidget:
    made = Qt.QWidget()
    layout = (Qt.QVBoxLayout if vertical else Qt.QHBoxLayout)(made)
    layout.setContentsMargins(2, 2, 2, 2)
    for child in children:
        layout.addWidget(child)
    return made


def button(words: str, pressed=None, **properties) -> Qt.QPushButton:
    made = Qt.QPushButton(words, **properties)
    if pressed:
        made.clicked.connect(lambda: pressed(made))
    return made


def labelled(words: str, control: Qt.QWidget) -> Qt.QWidget:
    label = Qt.QLabel(words)
    label.setBuddy(control)
    return box(label, control)


def counter() -> Qt.QWidget:
    label = Qt.QLabel("Count: 0")
    return box(button("Count", lambda _: label.setText(f"Count: {int(label.text()[7:]) + 1}")), label)


def open_dialog(_) -> None:
    dialog = Qt.QDialog(WINDOW, windowTitle="Question")
    Qt.QHBoxLayout(dialog).addWidget(button("Close dialog", lambda _: dialog.accept()))
    dialog.exec()


def reference() -> list[Qt.QWidget]:
    name, greeting, notice, late = Qt.QLineEdit(), Qt.QLabel(), Qt.QLabel("Notice"), Qt.QLabel()
    rows, far = Qt.QScrollArea(minimumHeight=300), button("Far", lambda pressed: pressed.setText("Reached"))
    rows.setWidget(box(*(Qt.QLabel(f"Row {row}") for row in range(1, 41)), far, vertical=True))
    return [
        Qt.QLabel("Reference"),
        labelled("Name", name),
        box(button("Greet", lambda _: greeting.setText(f"Hello, {name.text()}")), greeting),
        labelled("Secret", Qt.QLineEdit(echoMode=Qt.QLineEdit.EchoMode.Password)),
        labelled("Code", Qt.QLineEdit(maxLength=4)),
        Qt.QCheckBox("Subscribe"),
        counter(),
        box(button("Locked", enabled=False), button("Twin"), button("Twin")),
        box(button("Dismiss", lambda _: notice.hide()), notice),
        box(button("Later", lambda _: Core.QTimer.singleShot(300, lambda: late.setText("Arrived"))), late),
        button("Open dialog", open_dialog),
        rows,
    ]


def under(lower: Qt.QWidget, upper: Qt.QWidget) -> Qt.QWidget:
    made = Qt.QWidget(minimumHeight=40)
    for layer, area in ((lower, (10, 8, 150, 24)), (upper, (0, 0, 200, 40))):
        layer.setParent(made)
        layer.setGeometry(*area)
    return made


def traps() -> list[Qt.QWidget]:
    def flash(_) -> None:
        Core.QTimer.singleShot(300, message.show)
        Core.QTimer.singleShot(400, lambda: (message.hide(), Path("flashed").touch()))

    docks = [Qt.QDockWidget(title) for title in ("Log", "Plot")]
    for dock, words in zip(docks, ("Clear", "Draw")):
        dock.setWidget(button(words))
        WINDOW.addDockWidget(Core.Qt.DockWidgetArea.RightDockWidgetArea, dock)
    WINDOW.tabifyDockWidget(*docks)
    mode, message = Qt.QComboBox(), Qt.QLabel("Could not save", visible=False)
    mode.addItems(["Text", "Binary", "JSON"])
    tree = Qt.QTreeWidget(columnCount=2)
    tree.addTopLevelItems([Qt.QTreeWidgetItem([name, f"hidden {name}"]) for name in ("Tables", "Views")])
    tree.hideColumn(1)
    table = Qt.QTableWidget(500, 3)
    for row in range(500):
        table.setItem(row, 0, Qt.QTableWidgetItem(f"item {row + 1}"))
    return [
        labelled("Mode", mode),
        under(button("Lower"), button("Upper")),
        under(Qt.QLabel("Under paint"), Qt.QWidget(autoFillBackground=True)),
        under(Qt.QLabel("Under glass"), Qt.QWidget()),
        box(Qt.QLabel("No ink", styleSheet="color: transparent"), Qt.QLabel("Pale ink", styleSheet="color: #aaa")),
        box(button("Flash", flash), button("", toolTip="<p>Redraw <b>all</b></p>"), message),
        counter(),
        tree,
        table,
    ]


def grounds() -> list[Qt.QWidget]:
    def cover(_) -> None:
        window = Qt.QLabel("Palette " * 2000, WINDOW, wordWrap=True, windowTitle="Palette")
        window.setWindowFlag(Core.Qt.WindowType.Tool)
        window.setFixedSize(900, 700)
        window.move(0, 0)
        window.show()

    gradient = "background: qlineargradient(x1: 0, y1: 0, x2: 1, y2: 1, stop: 0 #fc8, stop: 1 #48f)"
    banner = "background: #d44; border: 1px solid #800; border-radius: 6px; padding: 6px"
    noise, photo = random.Random(1).randbytes(64 * 64), Qt.QLabel("Ink on a photo", autoFillBackground=True)
    picture, palette = Gui.QImage(noise, 64, 64, Gui.QImage.Format.Format_Grayscale8).copy(), photo.palette()
    palette.setBrush(Gui.QPalette.ColorRole.Window, Gui.QBrush(picture))
    palette.setColor(Gui.QPalette.ColorRole.WindowText, Gui.QColor("transparent"))
    photo.setPalette(palette)
    icons, kinds = Qt.QListWidget(maximumHeight=130), Qt.QStyle.StandardPixmap
    for name, kind in (("Folder", kinds.SP_DirIcon), ("Drive", kinds.SP_DriveHDIcon), ("Trash", kinds.SP_TrashIcon)):
        icon = APP.style().standardIcon(kind)
        Qt.QListWidgetItem(icon, name, icons)
        Qt.QListWidgetItem(icon, f"No {name}", icons).setForeground(Gui.QColor("transparent"))
    return [
        button("Cover", cover),
        Qt.QLabel("Ink"),
        Qt.QLabel("No ink", styleSheet="color: transparent"),
        Qt.QLabel("Ink on a gradient", styleSheet=gradient),
        Qt.QLabel("No ink on a gradient", styleSheet=f"color: transparent; {gradient}"),
        photo,
        Qt.QLabel("Ink in a banner", styleSheet=f"color: white; {banner}"),
        Qt.QLabel("No ink in a banner", styleSheet=f"color: #d44; {banner}"),
        Qt.QPushButton("No ink on a button", styleSheet=f"color: #d44; {banner}"),
        Qt.QPushButton(icon, "Ink beside an icon"),
        Qt.QPushButton(icon, "No ink beside an icon", styleSheet="color: transparent"),
        icons,
    ]


def short() -> list[Qt.QWidget]:
    icons = ["SP_DriveHDIcon", "SP_MediaSeekForward", "SP_DialogOkButton", "SP_FileDialogDetailedView", "SP_MediaPause"]
    table = Qt.QTableWidget(len(icons), 2, minimumHeight=200)
    for column, words in enumerate((["7", "42", "OK", "Add", "9.5"], ["3", "11", "No", "Cut", "1.5"])):
        for row, (icon, word) in enumerate(zip(icons, words)):
            item = Qt.QTableWidgetItem(APP.style().standardIcon(getattr(Qt.QStyle.StandardPixmap, icon)), word)
            item.setForeground(Gui.QColor("transparent" if column else "black"))
            table.setItem(row, column, item)
    badge = "border: 1px solid black; border-radius: 12px; min-width: 24px; max-width: 24px; min-height: 24px"
    center = Core.Qt.AlignmentFlag.AlignCenter
    return [
        table,
        Qt.QLabel("X", alignment=center, styleSheet=badge),
        Qt.QLabel("Go", alignment=center, styleSheet=f"color: transparent; {badge}"),
    ]


def far() -> list[Qt.QWidget]:
    lines = [Qt.QLabel(f"Line {line}", styleSheet="color: transparent" * (line == 50)) for line in range(1, 61)]
    area, table = Qt.QScrollArea(widgetResizable=True), Qt.QTableWidget(100, 2)
    area.setWidget(box(*lines, vertical=True))
    for column, words in enumerate(("item", "note")):
        table.setColumnWidth(column, 300)
        for row in range(100):
            table.setItem(row, column, Qt.QTableWidgetItem(f"{words} {row + 1}"))
        table.item(79, column).setForeground(Gui.QColor("transparent"))
    return [button("Stop drawing", lambda _: WINDOW.setUpdatesEnabled(False)), area, table]


APP = Qt.QApplication([sys.argv[2]])
WINDOW = Qt.QMainWindow(windowTitle="Screen", minimumWidth=420)
SCREENS = {"reference": reference, "traps": traps, "grounds": grounds, "short": short, "far": far}
WINDOW.setCentralWidget(box(*SCREENS[sys.argv[2]](), vertical=True))
WINDOW.show()
APP.exec()
