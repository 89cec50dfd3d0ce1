"""The parts of a question, an answer, a plan and a notice, for drawing each as what it is."""

import re

from ..base.records import Record

_HEADING = re.compile(r"^#{1,3} +(.+)", re.M)
_ENVELOPE = re.compile(r"\s*<[a-z]+(?:[_-][a-z]+)+[ >]")
_TAG = re.compile(r"</?[a-z]+(?:[_-][a-z]+)*(?: [^<>]{0,200})?>\n?")
_SUMMARY = re.compile(r"<summary>([^<]+)</summary>")


def answers_in(text: str | None) -> list[Record]:
    """Each answer, with the question that it quotes, if any."""
    first, *rest = re.split(r"(?:\A|\n\n)> (.*)(?=\n\n|\Z)", text or "")
    pairs = [("", first)] * bool(first.strip()) + list(zip(rest[::2], rest[1::2], strict=True))
    return [{"asked": asked, "answer": answer.strip("\n")} for asked, answer in pairs]


def questions_in(text: str | None, reply: str | None = None) -> list[Record]:
    """Each question with its choices, of which those that the reply names are `chosen`."""
    answers = {each["asked"]: each["answer"].partition("\n")[0] for each in answers_in(reply)}
    questions: list[Record] = []
    for line in (text or "").splitlines():
        if line.startswith("- ") and questions:
            label, _, detail = line[2:].partition(": ")
            answer = answers.get(" ".join(questions[-1]["asked"].split()), "")
            chosen = f", {label}, " in f", {answer}, "
            questions[-1]["choices"].append({"label": label, "detail": detail, "chosen": chosen})
        elif questions and not questions[-1]["choices"]:
            questions[-1]["asked"] += f"\n{line}"
        elif line.strip():
            questions.append({"asked": line, "choices": []})
    return questions


def plan_title(text: str | None) -> str:
    heading = _HEADING.search(text or "")
    return heading[1] if heading else (text or "").strip().partition("\n")[0]


def unwrapped(text: str | None) -> str:
    """Without the tags in which an agent wraps what it tells its model."""
    text = text or ""
    return _TAG.sub("", text).strip() if _ENVELOPE.match(text) else text


def gist(text: str | None) -> str:
    """The line that stands for a folded notice or thought."""
    start = (text or "")[:1500]
    summary = _ENVELOPE.match(start) and _SUMMARY.search(start)
    return " ".join((summary[1] if summary else unwrapped(start)).replace("**", "").split())
