"""What the model was after when it made a call."""

from tersely.conversation._transcript import Answer, Transcript
from tersely.conversation._wire import Call

_PART = 600  # characters from each source, so that a long message cannot drown the others


class Queries:
    """Looks only at the messages up to a call, so a later question never changes an earlier result."""

    def __init__(self, transcript: Transcript) -> None:
        self._asked: list[tuple[str, str]] = []
        question = remark = ""
        for view in transcript.views:
            if view.text and view.role in ("user", "tool"):
                question, remark = view.text, ""
            elif view.text and view.role == "assistant":
                remark = view.text
            self._asked.append((question, remark))

    def of(self, answer: Answer) -> str:
        question, remark = self._asked[answer.called_at]
        return query_for(answer.call, question[:_PART], remark[-_PART:])


def query_for(call: Call | None, *context: str) -> str:
    arguments = call.arguments[:_PART].replace("\\n", " ") if call else ""
    return "\n".join(part for part in (arguments, *context) if part)
