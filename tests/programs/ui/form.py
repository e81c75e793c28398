"""A Qt program with the same controls as form.c. Given an argument, it shows something else."""

import sys

from PySide6 import QtCore, QtWidgets
from PySide6.QtWidgets import QLabel, QLineEdit, QPushButton


class Pad(QLabel):
    """Tells what the mouse does to it."""

    def event(self, event):
        kind = event.type().name
        if kind in ("MouseButtonPress", "MouseButtonRelease", "MouseButtonDblClick"):
            place = event.position().toPoint()
            print(kind, event.button().name, event.modifiers().name, place.x(), place.y(), flush=True)
            return True
        if kind == "Wheel":
            print(kind, event.angleDelta().x(), event.angleDelta().y(), flush=True)
        if kind == "Enter":
            self.setText("Hovered")
        return super().event(event)


class Window(QtWidgets.QWidget):
    def __init__(self, title):
        super().__init__(windowTitle=title)
        QtWidgets.QVBoxLayout(self).setSpacing(2)

    def add(self, widget, name=""):
        widget.setObjectName(name)
        self.layout().addWidget(widget)
        return widget


class Form(Window):
    def __init__(self):
        super().__init__("Form")
        menu = self.add(QtWidgets.QMenuBar()).addMenu("File")
        menu.addAction("Reset", lambda: self.status.setText("Reset"))
        menu.addAction("Browse", self.on_open)
        self.name = self.add(QLineEdit(textChanged=self.on_edit), "name")
        self.add(QLineEdit("hunter2", echoMode=QLineEdit.Password), "secret")
        self.add(QPushButton("Save", clicked=self.on_save), "save")
        self.add(QPushButton("Twin"))
        self.add(QPushButton("Twin", enabled=False))
        self.add(QPushButton("Unseen")).hide()
        self.add(QtWidgets.QCheckBox("Agree"), "agree")
        self.add(QtWidgets.QSpinBox(maximum=100), "amount")
        self.add(QtWidgets.QComboBox(), "color").addItems(["Red", "Green"])
        self.status = self.add(QLabel("Ready"), "status")
        tree = self.add(QtWidgets.QTreeWidget(headerHidden=True, maximumHeight=60), "tree")
        QtWidgets.QTreeWidgetItem(QtWidgets.QTreeWidgetItem(tree, ["More"]), ["Detail"])
        tabs = self.add(QtWidgets.QTabWidget(), "tabs")
        for name in ("One", "Two"):
            tabs.addTab(QLabel(f"Page {name}"), name)
        people = self.add(QtWidgets.QTableWidget(1000, 2), "people")
        people.setSelectionBehavior(people.SelectionBehavior.SelectRows)
        people.setHorizontalHeaderLabels(["Name", "Age"])
        for row in range(1000):
            for column, text in enumerate((f"Person {row}", str(20 + row % 50))):
                people.setItem(row, column, QtWidgets.QTableWidgetItem(text))
        self.resize(400, 600)

    def on_save(self):
        typed = self.name.text()
        self.status.setText(f"Saved {typed}")  # @save

    def on_edit(self):
        sys.stdout.flush()  # @edit

    def on_open(self):
        self.status.setText(QtWidgets.QFileDialog.getOpenFileName(self, "Pick")[0])


def icons():
    window = Window("Icons")
    window.add(QtWidgets.QToolButton(toolTip="<b>Send</b> it"))
    window.add(QtWidgets.QToolButton())
    return [window]


def crowd():
    window = Window("Crowd")
    for number in range(2000):
        QLabel(f"Item {number}", window).move(number % 20 * 60, number // 20 * 8)
    window.resize(1200, 820)
    return [window]


def trio():
    windows = [Window(title) for title in ("First", "Second", "Black")]
    for place, window in enumerate(windows):
        window.setGeometry(50 + 300 * place, 50, 200, 100)
    for window in windows[:2]:
        window.add(QPushButton("Hello", clicked=lambda _=None, it=window: print(it.windowTitle(), flush=True)), "hello")
    windows[0].add(Pad("Pad", minimumHeight=40), "pad")
    windows[0].add(QLineEdit(textChanged=lambda: print("edited", sys.stdin.readline(), flush=True)), "slow")
    later = windows[1].add(QPushButton("Later"), "later")
    later.clicked.connect(lambda: QtCore.QTimer.singleShot(700, later.hide))
    windows[2].setStyleSheet("background: black")
    return windows


app = QtWidgets.QApplication([])
windows = globals()[sys.argv[1]]() if sys.argv[1:] else [Form()]
for window in windows:
    window.show()
app.exec()
