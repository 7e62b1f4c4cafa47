"""Reading a file that a person wrote."""

from json import detect_encoding


def decode(data: bytes, errors: str = "replace") -> str:
    """The text of a file that a person saved.

    Without its byte order mark. Windows PowerShell saves UTF-16, and Notepad a mark in UTF-8.
    """
    return data.decode(detect_encoding(data), errors)
