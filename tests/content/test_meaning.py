"""What is shown must not say something that the original does not."""

from inline_snapshot import snapshot

from tersely import compress


def test_one_odd_value_is_not_counted_among_the_usual_ones():
    lines = [f"10:{n // 60:02}:{n % 60:02} INFO job {n} ended rc={137 * (n == 211)}" for n in range(300)]
    assert compress("\n".join(lines), budget=90).text == snapshot("""\
10:00:00 INFO job 0 ended rc=0
[… 299 lines like this in all]
10:00:01 INFO job 1 ended rc=0
[… lines 3-211 omitted]
10:03:31 INFO job 211 ended rc=137
[… lines 213-299 omitted]
10:04:59 INFO job 299 ended rc=0\
""")


def test_a_failure_in_nodes_test_runner_stays():
    lines = [f"✔ accepts order {n} (0.{n}ms)" for n in range(120)]
    lines[70] = "✖ rounds the tax (1.2ms)"
    shown = compress("\n".join([*lines, "ℹ tests 120", "ℹ pass 119", "ℹ fail 1", "ℹ todo 0"]), budget=80).text
    assert "✖ rounds the tax" in shown
    assert "fail 1" in shown


def test_a_compilers_error_stays_under_its_own_function():
    text = "".join(
        f"app.c: In function 'step_{n}':\n"
        f"app.c:{n}:5: {'error: total undeclared' if n == 25 else 'warning: unused variable'}\n"
        for n in range(40)
    )
    assert "In function 'step_25':\napp.c:25:5: error" in compress(text, budget=110).text


def test_a_setting_stays_under_its_own_keys():
    text = "services:\n" + "".join(
        f"  app{n}:\n    image: shop:{n}\n    limits:\n      memory: {n + 100}Mi\n" for n in range(40)
    )
    assert compress(text, query="Which service has 123Mi?", budget=60).text == snapshot("""\
services:
  app0:
    image: shop:0
    limits:
[… lines 5-93 omitted]
  app23:
    image: shop:23
    limits:
      memory: 123Mi
  app24:
[… lines 99-161 omitted]\
""")


def test_ranges_are_not_given_beside_other_line_numbers():
    text = "".join(f"{n:6}\tentry_{n} = {n * 3}\n" for n in range(500, 600))
    assert compress(text, query="entry_550", budget=50).text == snapshot("""\
[… 50 lines omitted]
   550	entry_550 = 1650
   551	entry_551 = 1653
   552	entry_552 = 1656
[… 47 lines omitted]\
""")


def test_an_option_is_found_by_its_letter_and_comes_with_its_description():
    text = "Options:\n" + "".join(
        f"  -{letter}\n      use mode {n} for every file\n"
        for n, letter in enumerate("abcdefghijklmnopqrstuvwxyz")
    )
    assert "  -k\n      use mode 10 " in compress(text, query="What does -k do?", budget=50).text


def test_a_type_checkers_one_error_outlasts_its_many_notes():
    lines = [f"shop/part{n // 9}.py:{n}: note: Body of step_{n} is not checked" for n in range(90)]
    lines[49] = 'shop/part5.py:49: error: Name "total" is not defined  [name-defined]'
    result = compress("\n".join(lines), budget=90)
    assert lines[49] in result.text
    assert compress(result.text, budget=90).text == result.text
