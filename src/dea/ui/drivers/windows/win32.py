"""The calls of Win32 that the driver makes. They are declared on libraries of its own, which nobody else changes."""

import contextlib
import ctypes
import sys
from ctypes import c_size_t, c_ssize_t, c_void_p
from ctypes.wintypes import DWORD, HANDLE, HWND, INT, LPARAM, POINT, UINT, WCHAR, WPARAM
from typing import Any

assert sys.platform == "win32"

user32, gdi32, kernel32, dwmapi = map(ctypes.WinDLL, ("user32", "gdi32", "kernel32", "dwmapi"))

PER_MONITOR_AWARE = -4

_PROTOTYPES: tuple[Any, ...] = (
    (user32.CallNextHookEx, c_ssize_t, HANDLE, INT, WPARAM, LPARAM),
    (user32.ClientToScreen, INT, HWND, c_void_p),
    (user32.GetAncestor, HWND, HWND, UINT),
    (user32.GetClientRect, INT, HWND, c_void_p),
    (user32.GetClipboardData, HANDLE, UINT),
    (user32.GetDC, HANDLE, HWND),
    (user32.GetForegroundWindow, HWND),
    (user32.GetWindow, HWND, HWND, UINT),
    (user32.GetWindowLongW, DWORD, HWND, INT),
    (user32.GetWindowRect, INT, HWND, c_void_p),
    (user32.GetWindowThreadProcessId, DWORD, HWND, c_void_p),
    (user32.InternalGetWindowText, INT, HWND, c_void_p, INT),
    (user32.IsIconic, INT, HWND),
    (user32.IsWindowEnabled, INT, HWND),
    (user32.IsWindowVisible, INT, HWND),
    (user32.IsZoomed, INT, HWND),
    (user32.PostMessageW, INT, HWND, UINT, WPARAM, LPARAM),
    (user32.PrintWindow, INT, HWND, HANDLE, UINT),
    (user32.ReleaseDC, INT, HWND, HANDLE),
    (user32.SetClipboardData, HANDLE, UINT, HANDLE),
    (user32.SetForegroundWindow, INT, HWND),
    (user32.SetWindowPos, INT, HWND, HWND, INT, INT, INT, INT, UINT),
    (user32.SetWindowsHookExW, HANDLE, INT, c_void_p, HANDLE, DWORD),
    (user32.ShowWindowAsync, INT, HWND, INT),
    (user32.UnhookWindowsHookEx, INT, HANDLE),
    (user32.VkKeyScanW, ctypes.c_short, WCHAR),
    (user32.WindowFromPoint, HWND, POINT),
    (gdi32.BitBlt, INT, HANDLE, INT, INT, INT, INT, HANDLE, INT, INT, DWORD),
    (gdi32.CreateCompatibleDC, HANDLE, HANDLE),
    (gdi32.CreateDIBSection, HANDLE, HANDLE, c_void_p, UINT, c_void_p, HANDLE, DWORD),
    (gdi32.DeleteDC, INT, HANDLE),
    (gdi32.DeleteObject, INT, HANDLE),
    (gdi32.SelectObject, HANDLE, HANDLE, HANDLE),
    (kernel32.GetModuleHandleW, HANDLE, c_void_p),
    (kernel32.GlobalAlloc, HANDLE, UINT, c_size_t),
    (kernel32.GlobalLock, c_void_p, HANDLE),
    (kernel32.GlobalUnlock, INT, HANDLE),
    (dwmapi.DwmGetWindowAttribute, INT, HWND, DWORD, c_void_p, DWORD),
)
for function, result, *arguments in _PROTOTYPES:
    function.restype, function.argtypes = result, arguments

with contextlib.suppress(AttributeError):  # else Windows would scale coordinates, and not pixels
    user32.SetProcessDpiAwarenessContext(c_void_p(PER_MONITOR_AWARE))
