"""Made-up output of jobs, test runs and linters that failed, in the layouts of the real tools."""

_FILES = ("cart", "order", "pay", "ship", "user")
_WORDS = ("amber", "basin", "cedar", "delta", "ember", "fjord", "grove", "harbor", "inlet", "jetty")


def _word(n):
    return f"{_WORDS[n % 10]}_{_WORDS[n // 10 % 10]}"


def ci_job(count=60):
    lines = [
        "Complete job name: checks (ubuntu)",
        "##[group]Run cargo test",
        "cargo test",
        "##[endgroup]",
        "error: could not reach the cache, going on without it",
        *(f"test parser::error_on_{_word(n)} ... ok" for n in range(count)),
        f"test result: ok. {count} passed; 0 failed",
        "##[group]Run just format",
        "just format",
        "shell: /usr/bin/bash -e {0}",
        "##[endgroup]",
        "pnpm format",
        "sh: 1: pnpm: not found",
        "##[error]Process completed with exit code 127.",
        "Post job cleanup.",
        *(f"Removing the credentials of {_word(n)}" for n in range(10)),
    ]
    return "".join(
        f"2026-03-01T10:{n // 60 % 60:02}:{n % 60:02}.{n * 7919 % 10**7:07}Z {line}\n"
        for n, line in enumerate(lines)
    )


def findings_under_files(count=6):
    """As ESLint prints them."""
    reports = [
        f"/shop/src/{file}.js\n"
        + "".join(
            f"  {4 * n + at:2}:7   error  '{file}{n}' is assigned a value but never used  no-unused-vars\n"
            f"  {4 * n + at + 1:2}:12  error  '{_word(n + at)}' is not defined  no-undef\n"
            for n in range(count)
        )
        for at, file in enumerate(_FILES, 1)
    ]
    return "\n".join([*reports, f"✖ {10 * count} problems ({10 * count} errors, 0 warnings)\n"])


def findings_with_excerpts(count=30):
    """As ruff and rustc print them."""
    rules = ["F821 Undefined name `{}`"] * 4 + ["ANN201 Missing return type annotation for `{}`"]
    return (
        "".join(
            f"""\
{rules[n % 5].format(_word(n))}
  --> shop/{_FILES[n * 5 // count]}.py:{n + 11}:5
   |
{n + 10} | # Step {n} of the checkout.
{n + 11} | def {_word(n)}(order):
   |     ^^^^^^^^^^^
   |

"""
            for n in range(count)
        )
        + f"Found {count} errors.\n"
    )


def jest_run(count=15):
    return (
        "".join(
            f"FAIL t/{file}.test.js\n"
            + "".join(f"  ✓ {file} throws an error for {_word(n)} (2 ms)\n" for n in range(count))
            + f"""\
  ✕ {file} adds up (3 ms)

  ● {file} adds up

    expect(received).toEqual(expected) // deep equality

    - Expected  - 1
    + Received  + 1

      Object {{
        "currency": "EUR",
    -   "total": {20 + at},
    +   "total": {30 + at},
      }}

      at equals (node_modules/expect/build/index.js:88:11)
      at Object.toEqual (t/{file}.test.js:23:48)

"""
            for at, file in enumerate(_FILES)
        )
        + f"Tests:       5 failed, {5 * count} passed, {5 * count + 5} total\n"
    )


def go_crash(count=60):
    passes = "".join(f"=== RUN   TestCase{n}\n--- PASS: TestCase{n} (0.00s)\n" for n in range(count))
    waiting = "".join(
        f"\ngoroutine {n} [chan receive]:\ntesting.(*T).Run(0xc{n:04})\n"
        "\t/usr/local/go/src/testing/testing.go:2109 +0x4e5\n"
        for n in range(10, 10 + count // 4)
    )
    return f"""\
{passes}=== RUN   TestCache
fatal error: concurrent map writes

goroutine 7 [running]:
internal/runtime/maps.fatal(0x58c687)
\t/usr/local/go/src/runtime/panic.go:1181 +0x18
shop.put(...)
\t/shop/cache.go:31
{waiting}FAIL\tshop\t0.009s
"""


SAMPLES = {
    "ci job": (ci_job, "log"),
    "findings under files": (findings_under_files, "log"),
    "findings with excerpts": (findings_with_excerpts, "log"),
    "jest": (jest_run, "log"),
    "go crash": (go_crash, "log"),
}
