"""Text files in and out, and the limits that every format shares."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, ParseError, parse

from poseviewer.support.errors import InputError
from poseviewer.support.files import StrPath, atomic_output, check_size

MAX_TABLE_BYTES = 2 * 2**30
# JSON and XML take about ten times their size in memory.
MAX_DOCUMENT_BYTES = 512 * 2**20
MAX_SETTINGS_BYTES = 4 * 2**20


def read_text(path: StrPath, limit_bytes: int, may_be_empty: bool = False) -> str:
    check_size(path, limit_bytes)
    try:
        text = Path(path).read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"line {line} is not UTF-8 text; save the file as UTF-8", path) from None
    if not may_be_empty and (not text or text.isspace()):
        raise InputError("the file is empty", path)
    if "\0" in text:
        raise InputError("this is not UTF-8 text, or it is damaged; save the file as UTF-8", path)
    return text


def write_text(path: StrPath, text: str | Iterable[str]) -> None:
    with atomic_output(path) as draft, draft.open("w", encoding="utf-8", newline="\n") as file:
        file.writelines([text] if isinstance(text, str) else text)


def read_json(path: StrPath, limit_bytes: int = MAX_DOCUMENT_BYTES) -> Any:
    text = read_text(path, limit_bytes)
    try:
        # The hook lets other threads run meanwhile, the window's among them.
        return json.loads(text, object_hook=lambda record: record)
    except json.JSONDecodeError as error:
        raise InputError(f"line {error.lineno}: the JSON is damaged or cut off ({error.msg})", path) from None
    except (RecursionError, ValueError):
        raise InputError("the JSON is nested too deeply or holds an endless number", path) from None


def read_yaml(path: StrPath) -> Any:
    """Every value is read as text, and tags such as OpenCV's are passed over."""
    import yaml

    # OpenCV's first line is not YAML.
    text = re.sub(r"\A\s*%YAML:.*", "", read_text(path, MAX_SETTINGS_BYTES))
    try:
        if "*" in text and any(isinstance(token, yaml.AliasToken) for token in yaml.scan(text)):
            raise InputError("YAML references (*name) are not read; write the values out", path)
        return yaml.load(text, yaml.BaseLoader)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        raise InputError(f"line {mark.line + 1 if mark else 1}: the YAML is damaged or cut off", path) from None
    except RecursionError:
        raise InputError("the YAML is nested too deeply", path) from None


def read_xml(path: StrPath, limit_bytes: int = MAX_DOCUMENT_BYTES) -> Element:
    """A document type is refused, and with it every trick with entities."""
    from defusedxml import DefusedXmlException, ElementTree

    check_size(path, limit_bytes)
    try:
        # The guarded parser is written in Python. A document type comes before the root, so it stops there.
        with Path(path).open("rb") as file:
            next(ElementTree.iterparse(file, ("start",), forbid_dtd=True))
        return parse(path).getroot()
    except DefusedXmlException:
        raise InputError("XML with a document type or entities is not read", path) from None
    except (ParseError, LookupError, ValueError) as error:
        raise InputError(f"the XML is damaged or cut off ({error})", path) from None


@contextmanager
def reading(path: StrPath, what: str) -> Iterator[None]:
    """Report whatever the block finds missing or malformed as a fault of the file, which holds `what`."""
    try:
        yield
    except InputError as error:
        if error.path is not None:
            raise
        raise InputError(error.cause, path) from None
    except KeyError as error:
        raise InputError(f"this is not {what}, or it is damaged: {error} is missing", path) from error
    except (IndexError, TypeError, ValueError, AttributeError, ArithmeticError, RecursionError) as error:
        raise InputError(f"this is not {what}, or it is damaged ({str(error)[:200]})", path) from error
