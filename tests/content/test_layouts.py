"""Where only layout goes, the short form reads as the original does."""

from hypothesis import given, settings
from hypothesis import strategies as st
from support.layout_reader import columns, excerpts, paths_in_tree, screen
from support.line_reader import read_back

from tersely import compress

NAMES = st.sampled_from(["src", "a.py", "01 Intro.mp3", "02 Theme.mp3", "2024", "202401", "01", "x@1.0.0"])
TREES = st.recursive(
    st.just([]), lambda trees: st.lists(st.tuples(NAMES, trees), min_size=3, max_size=4), max_leaves=30
)
BRANCHES = [("├── ", "└── ", "│   "), ("|-- ", "`-- ", "|   "), ("├── ", "└── ", "│\xa0\xa0 ")]
DISPLAYS = [
    lambda n: f"Fetching {n:3}%",
    lambda n: f"Unpacking objects: {n}% ({n}/100)",
    lambda n: f"{n:3}%|{'█' * (n // 10):10}| {n}/100",
    lambda n: f"{'⠋⠙⠹⠸'[n % 4]} Resolving",
    lambda n: f"Copied {n} files",
]
CODE = st.sampled_from(["total = a | b", "    return price", "\tcall(1)", "12 | 13", "x"])


def shortened(text, kind):
    result = compress(text, kind=kind)
    assert result.warnings == ()
    return read_back(result.text)


def drawn(tree, style, margin=""):
    middle, last, trunk = style
    for at, (name, below) in enumerate(tree, 1):
        yield margin + (last if at == len(tree) else middle) + name + "\n"
        yield from drawn(below, style, margin + ("    " if at == len(tree) else trunk))


@settings(max_examples=100)
@given(TREES, st.sampled_from(BRANCHES))
def test_each_name_in_a_tree_keeps_its_path(tree, style):
    text = "root\n" + "".join(drawn(tree, style))
    assert list(paths_in_tree(shortened(text, "listing"))) == list(paths_in_tree(text))


def test_names_that_start_with_numbers_keep_their_place_in_a_tree():
    album = [(f"0{n} Track.mp3", []) for n in range(1, 5)]
    text = "music\n" + "".join(drawn([(f"album{n}", album) for n in range(3)], BRANCHES[0]))
    assert compress(text).text.startswith("music\n  album0\n      01 Track.mp3\n")


@given(
    st.lists(st.tuples(st.sampled_from(DISPLAYS), st.sets(st.integers(0, 100), min_size=2)), min_size=1),
    st.sampled_from(["\r", "\x1b[2K\x1b[1G", "\b" * 40]),
)
def test_what_a_terminal_would_show_stays(displays, back):
    text = "Setting up the packages that the build needs, which may take a few minutes\n" + "".join(
        "".join(back + display(step) for step in sorted(steps)) + f"\nStage {at} is done\n"
        for at, (display, steps) in enumerate(displays)
    )
    assert shortened(text, "log").split("\n") == screen(text)


@given(
    st.lists(st.tuples(st.sampled_from([8, 40, 99]), st.lists(CODE, min_size=1, max_size=4)), min_size=2),
    st.integers(0, 3),
    st.sampled_from([3, 5]),
    st.booleans(),
)
def test_each_mark_stays_under_the_code_that_it_marks(findings, chosen, width, is_framed):
    lines = []
    gutter = " " * width + " |"
    for number, (first, source) in enumerate(findings):
        lines += [f"error: problem {number}", f"{' ' * width}--> a.rs:{first}:1", *[gutter] * is_framed]
        for at, code in enumerate(source):
            lines.append(f"{first + at:{width}} | {code}")
            if at == chosen % len(source):
                lines.append(f"{gutter} {' ' * (len(code) - 1)}^ here")
        lines += [gutter, "help: try", gutter, f"{first:{width}} + y = {number}", gutter] * is_framed
    text = "\n".join(lines) + "\n"
    shown = shortened(text, "log")
    assert len(shown) < len(text)
    assert list(excerpts(shown)) == list(excerpts(text))


@given(
    st.lists(
        st.tuples(
            st.integers(1, 1200),
            st.sampled_from(["error", "warning"]),
            st.sampled_from(["Missing semicolon", "'a  b' is unused", "1:2 is no ratio"]),
            st.sampled_from(["semi", "no-unused-vars", ""]),
        ),
        min_size=3,
    )
)
def test_each_field_of_a_report_stays(rows):
    text = "/srv/cart.js\n"
    text += "".join(
        f"{n:6}:5  {level:7}  {words:30}  {rule}".rstrip() + "\n" for n, level, words, rule in rows
    )
    text += "".join(f" {level + str(n):20} | {n:4} ++-\n" for n, level, _, _ in rows)
    shown = shortened(text, "log")
    assert len(shown) < len(text)
    assert list(columns(shown)) == list(columns(text))
