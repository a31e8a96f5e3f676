"""Made-up output whose lines share or repeat something."""


def ci_log(count=60):
    return "".join(
        f"2026-03-01T10:{n // 25:02}:{n * 2 % 50:02}.{n * 7919 % 10**7:07}Z step {n} of the build is done\n"
        for n in range(count)
    )


def compiler_errors(count=8):
    return "".join(
        f"src/net/{name}.c:{10 + n}:12: error: 'missing_{n}' undeclared\n"
        f"   {10 + n} |     return missing_{n};\n"
        "      |            ^~~~~~~~~\n"
        for name in ("socket_pool", "resolver")
        for n in range(count)
    )


def long_listing(folders=6, files=12):
    return "\n".join(
        f"src/part{folder}:\ntotal 48\n"
        "drwxr-xr-x 2 dev dev  4096 Mar  1 10:00 .\ndrwxr-xr-x 9 dev dev  4096 Mar  1 10:00 ..\n"
        + "".join(
            f"-rw-r--r-- 1 dev dev {100 + 37 * n + folder:5} Mar  1 10:00 file_{folder}_{n}.py\n"
            for n in range(files)
        )
        for folder in range(folders)
    )


def snapshot_of_orders(count=30):
    rows = "".join(
        f"""\
    - row [ref=e{10 * n + 10}]:
      - cell [ref=e{10 * n + 11}]:
        - link "{1000 + n}" [ref=e{10 * n + 12}] [cursor=pointer]:
          - /url: /orders/{1000 + n}
      - cell "{"disputed" if n == 21 else "paid"}" [ref=e{10 * n + 13}]
      - cell [ref=e{10 * n + 14}]:
        - button "Refund" [ref=e{10 * n + 15}]
"""
        for n in range(count)
    )
    return f"""\
- main [ref=e1]:
  - heading "Orders" [level=1] [ref=e2]
  - table [ref=e3]:
    - row [ref=e4]:
      - columnheader "Order" [ref=e5]
      - columnheader "State" [ref=e6]
      - columnheader [ref=e7]
{rows}  - button "Next page" [ref=e8]
"""


SAMPLES = {
    "ci log": (ci_log, "log"),
    "compiler errors": (compiler_errors, "log"),
    "long listing": (long_listing, "listing"),
    "snapshot": (snapshot_of_orders, "snapshot"),
}
