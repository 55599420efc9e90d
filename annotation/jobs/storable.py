def storable_text(text: str) -> str:
    """Databases take neither NUL nor half a surrogate pair, and a model, a server or a file's name may hold both."""
    return text.encode(errors="replace").decode().replace("\x00", "\ufffd")
