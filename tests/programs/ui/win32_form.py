"""A Win32 program with a field, a password, a button, a check box and a label. Their ids are their numbers."""

import ctypes
from ctypes import c_ssize_t, c_void_p
from ctypes.wintypes import DWORD, HWND, INT, LPARAM, LPCWSTR, MSG, UINT, WPARAM

NAME, SECRET, SAVE, AGREE, STATUS = range(101, 106)
WM_CLOSE, WM_KEYDOWN, WM_COMMAND = 0x10, 0x100, 0x111
CHILD, FRAMED, BORDER, ES_PASSWORD, BS_AUTOCHECKBOX = 0x50010000, 0x10CF0000, 0x800000, 0x20, 3

user32 = ctypes.WinDLL("user32")
user32.CreateWindowExW.restype = HWND
user32.CreateWindowExW.argtypes = (DWORD, LPCWSTR, LPCWSTR, DWORD, *[INT] * 4, HWND, *[c_void_p] * 3)
user32.SetWindowLongPtrW.argtypes = (HWND, INT, c_void_p)


def on_save():
    text = ctypes.create_unicode_buffer(200)
    user32.GetDlgItemTextW(form, NAME, text, len(text))
    typed = text.value
    user32.SetDlgItemTextW(form, STATUS, f"Saved {typed}")  # @save


@ctypes.WINFUNCTYPE(c_ssize_t, HWND, UINT, WPARAM, LPARAM)
def on_message(window, message, word, _):
    if (message, word) == (WM_COMMAND, SAVE):
        on_save()
    elif message == WM_CLOSE:
        user32.PostQuitMessage(0)
    return 0


form = HWND(user32.CreateWindowExW(0, "#32770", "Form", FRAMED, 100, 100, 300, 240, None, None, None, None))
user32.SetWindowLongPtrW(form, 8, on_message)  # DWLP_DLGPROC
for number, kind, label, style in (
    (NAME, "Edit", "", BORDER),
    (SECRET, "Edit", "hunter2", BORDER | ES_PASSWORD),
    (SAVE, "Button", "Save", 0),
    (AGREE, "Button", "Agree", BS_AUTOCHECKBOX),
    (STATUS, "Static", "Ready", 0),
):
    user32.CreateWindowExW(
        0, kind, label, CHILD | style, 10, 10 + 30 * (number - NAME), 200, 24, form, number, None, None
    )

message = MSG()
while user32.GetMessageW(ctypes.byref(message), None, 0, 0) > 0:
    if message.message == WM_KEYDOWN and message.wParam in (0x0D, *range(0x60, 0x70), 0x90):
        print("key", hex(message.wParam), "extended" if message.lParam >> 24 & 1 else "plain", flush=True)
    user32.TranslateMessage(ctypes.byref(message))
    user32.DispatchMessageW(ctypes.byref(message))
