"""A message that can reach a page names no flag, HTTP verb or path on the server."""

import ast
import re
from pathlib import Path

from simulator.spec.errors import Problem
from simulator.spec.readers import text_of_error, written_for

SOURCE = Path(__file__).parents[2] / "simulator"
NOT_FOR_A_PAGE = re.compile(r"(?<![\w-])--[a-z]|\b(GET|POST|PUT|PATCH|DELETE)\b|(?<!\w)/v1/|ringtest\.ya?ml")
# Only a command, a Python caller or an agent reads what these say.
NEVER_SHOWN = (
    *("cli/", "api/", "agent/", "plugins", "pytest_plugin", "collector/server.py", "service/server.py"),
    *("report/terminal", "report/replay.py", "report/progress.py", "report/drafts.py", "drafts/"),
    *(f"runs/execute/{name}.py" for name in ("compare_saved", "rescore")),
    *(f"runs/results/{name}.py" for name in ("baseline", "folder")),
)


def sentences_for_a_page(node):
    """Every text of several words, less docstrings, and the words that `worded` keeps for other readers."""
    if isinstance(node, ast.Call) and getattr(node.func, "id", None) == "worded":
        node = next(each for each in node.keywords if each.arg == "page")
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
        return
    if isinstance(node, ast.Constant) and isinstance(node.value, str) and " " in node.value:
        yield node
    for child in ast.iter_child_nodes(node):
        yield from sentences_for_a_page(child)


def test_advice_that_names_a_flag_or_a_route_has_other_words_for_a_page():
    files = {file.relative_to(SOURCE).as_posix(): file for file in SOURCE.rglob("*.py")}
    found = [
        f"{name}:{text.lineno}: {text.value}"
        for name, file in files.items()
        if not name.startswith(NEVER_SHOWN)
        for text in sentences_for_a_page(ast.parse(file.read_text()))
        if NOT_FOR_A_PAGE.search(text.value)
    ]
    assert found == [], "Say it for every reader, or use worded() from spec/readers.py."


def test_no_script_of_a_page_has_such_a_sentence():
    code = (re.sub(r"(?m)(^|\s)(//|/?\*).*", "", file.read_text()) for file in SOURCE.rglob("*.js"))
    texts = [text for each in code for text in re.findall(r'"[^"\n]*"|`[^`\n]*`', each)]
    sentences = [text for text in texts if re.search(r"[a-z]+ [a-z]+ [a-z]", text)]
    assert len(sentences) > 50
    assert [text for text in sentences if NOT_FOR_A_PAGE.search(text.replace("var(--", ""))] == []


def test_a_problem_or_anothers_error_gives_a_page_the_files_name_alone():
    def texts():
        return [
            str(Problem("is required", "/srv/ringtest/scenarios/booking.yaml:3", "steps")),
            str(Problem("cannot be written", "--out")),
            text_of_error(PermissionError(13, "Permission denied", "/srv/data/recording.wav")),
            text_of_error(RuntimeError("Unable to open /srv/models/tiny"), Path("/srv/models/tiny")),
        ]

    assert [re.search("/srv/|--out", each) is not None for each in texts()] == [True] * 4
    with written_for("page"):
        assert texts() == [
            "booking.yaml:3: steps: is required",
            "cannot be written",
            "[Errno 13] Permission denied: 'recording.wav'",
            "Unable to open tiny",
        ]
