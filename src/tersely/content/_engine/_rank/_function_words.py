"""The words that say nothing of a query's subject, which also tell its language."""

import re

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
