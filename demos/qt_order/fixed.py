"""An order form. Three items at 4 each come to 12."""

from PySide6.QtWidgets import QApplication, QFormLayout, QLabel, QLineEdit, QPushButton, QWidget

PRICE = 4


def on_order():
    quantity = int(field.text() or 0)
    total = quantity * PRICE
    status.setText(f"Total: {total}")


app = QApplication([])
field = QLineEdit(objectName="quantity")
status = QLabel("No order yet", objectName="status")
window = QWidget(windowTitle="Order")
form = QFormLayout(window)
form.addRow("Quantity", field)
form.addRow(QPushButton("Order", objectName="order", clicked=on_order))
form.addRow(status)
window.show()
app.exec()
