"""The terms of a query, in any script."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import Stemmer

from tersely._tokens import SURROGATE

_FUNCTION_WORDS = {
    "english": """a about an and any are as at be been but by can could did do does for from had has have
        he her his how i if in into is it its many me much my of on or our say says she should so than that
        the their them then there these they this those to was we were what when where which who whom whose
        why will with would you your""",
    "german": """als am an auf aus bei das dem den der des die ein eine einem einen einer für hat im in ist
        mit sich sind um und viele von wann war waren warum was welche welchem welchen welcher welches wem
        wen wer werden wie wird wo wurde wurden zu zum zur""",
    "spanish": """al como con cuál cuáles cuándo cuánta cuántas cuánto cuántos cómo de del dónde el en era
        es fue la las lo los para por que quién quiénes qué se son su sus un una y""",
    "french": """au aux avec ce combien comment dans de des du en est et la le les où par pour pourquoi
        qu quand que quel quelle quelles quels qui quoi sont sur un une""",
    "portuguese": """ao com como da das de do dos em foi na no não onde os para por quais qual quando quantos
        que quem são um uma é""",
    "italian": """che chi come con cosa del della di dove gli il in la le nel per perché qual quale quando
        una è""",
    "dutch": "de een en het hoe hoeveel in is met op van voor waar waarom wanneer wat welke werd wie zijn",
    "turkish": "bir bu hangi için ile kaç kim kimdir mi mı nasıl ne neden nedir nerede ve zaman",
    "russian": """был была были было в во где для за и из к как какая какие каким каких какое какой каком кем
        когда кого кто ли на о от по почему с сколько у чего чем что это""",
    "arabic": "أي أين إلى التي الذي على عن في كان كانت كم كيف لماذا ما ماذا متى من هل هو هي",
    "hindi": "और कब कहाँ का कितने किस किसने की के कैसे को कौन क्या क्यों था थी थे ने पर में से है हैं",
}
FUNCTION_WORDS = {language: frozenset(words.split()) for language, words in _FUNCTION_WORDS.items()}
_SCRIPTS = re.compile(
    "(?P<russian>[\u0400-\u04ff])|(?P<arabic>[\u0620-\u064a])|(?P<hindi>[\u0900-\u097f])"
    "|(?P<greek>[\u03ac-\u03ce]{3})|(?P<tamil>[\u0b80-\u0bff])|(?P<armenian>[\u0531-\u0587])"
)
_LATIN_WORD = re.compile(r"\w+")


def language_of(text: str) -> str:
    """The Snowball name of the language that lower-cased `text` is most likely in."""
    if not text.isascii() and (script := _SCRIPTS.search(text)):
        return str(script.lastgroup)
    words = set(_LATIN_WORD.findall(text))
    return max(FUNCTION_WORDS, key=lambda language: len(words & FUNCTION_WORDS[language]))


_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
# Python's \w leaves out the vowel signs of Indic scripts and other combining marks.
_LETTER = rf"(?:[^\W_{_UNSPACED}]|[\u0300-\u036f\u064b-\u0652\u0900-\u0963\u0970-\u0dff])"
WORD = re.compile(f"{_LETTER}+")
_UNSPACED_RUN = re.compile(f"[{_UNSPACED}]+")
_QUOTED = re.compile(r'"([^"\n]{1,200})"|`([^`\n]{1,200})`|“([^”\n]{1,200})”|(?<!\w)\'([^\'\n]{1,200})\'')
_JOINED = re.compile(r"[^\W_][\W_]+[^\W_]")
_OPTION = re.compile(r"--?[a-z][a-z0-9]*")
_EDGE_PUNCTUATION = "\"'`“”‘’«»()[]{}<>,;:.!?¿¡؟*"
_MAX_QUERY_CHARACTERS = 4000
_MAX_TERMS = 200
_SHORTEST_PARTIAL = 4


@dataclass(frozen=True)
class Term:
    root: str  # what to look for in the lower-cased text
    weight: float = 1.0
    stem: str = ""  # a word that starts with the root matches fully if it has this stem
    bounded: bool = True  # False in scripts that put no spaces between words

    @property
    def matches_inside_words(self) -> bool:
        return bool(self.stem) and len(self.root) >= _SHORTEST_PARTIAL


def literals(query: str) -> list[str]:
    """The quoted phrases and space-separated words of a query, as they are written."""
    query = query[:_MAX_QUERY_CHARACTERS]
    quoted = [match[match.lastindex or 0] for match in _QUOTED.finditer(query)]
    return quoted + [word for part in query.split() if (word := part.strip(_EDGE_PUNCTUATION))]


def query_terms(query: str) -> tuple[list[Term], Callable[[str], str]]:
    """Return what to look for, and the stemmer of the query's language."""
    query = SURROGATE.sub(" ", query[:_MAX_QUERY_CHARACTERS]).lower()
    language = language_of(query)
    stem: Callable[[str], str] = Stemmer.Stemmer(language, 0).stemWord
    skipped = FUNCTION_WORDS.get(language, frozenset())
    words = WORD.findall(query)
    wanted = [word for word in words if word not in skipped and (len(word) > 1 or word.isdigit())]
    # An identifier or a phrase found whole says more than its words found apart.
    terms = [Term(text) for text in literals(query) if _JOINED.search(text) and "’" not in text]
    terms += [Term(text) for text in literals(query) if _OPTION.fullmatch(text)]
    terms += [_word_term(word, stem) for word in wanted]
    for run in _UNSPACED_RUN.findall(query):
        terms += _character_terms(run)
    return list({term.stem or term.root: term for term in terms}.values())[:_MAX_TERMS], stem


def _word_term(word: str, stem: Callable[[str], str]) -> Term:
    if not word.isalpha() and any(map(str.isdigit, word)):
        return Term(word)
    stemmed = stem(word) or word
    root = stemmed if stemmed in word else _shared_start(stemmed, word)
    return Term(root[:6] if len(root) > 1 else word, stem=stemmed)


def _shared_start(first: str, second: str) -> str:
    return next(first[:end] for end in range(len(first), -1, -1) if second.startswith(first[:end]))


def _character_terms(run: str) -> list[Term]:
    """Overlapping character groups stand in for words: pairs of ideographs, longer groups of letters."""
    ideographic = run[0] >= "\u3040"
    sizes = {1: 0.3, 2: 0.7} if ideographic else {min(4, len(run)): 0.4}
    return [
        Term(run[start : start + size], weight, bounded=False)
        for size, weight in sizes.items()
        for start in range(len(run) - size + 1)
    ]
