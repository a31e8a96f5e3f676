"""Every line shown from a read of a file is that file's own line."""

import json

import pytest
from support import samples
from support.histories import history, notes, orders, results, source

from tersely import MemoryStore, StableCompressor, count_tokens
from tersely.content import files_read

SETTINGS = json.dumps({"Logging": {"Level": "Debug"}, "Hosts": json.loads(orders(20))}, indent=2)
RULES = "# Rules\n\n" + "\n".join(f"- Rule {n}: never deploy service {n} on a Friday." for n in range(1500))


def sent(tool, arguments, text, **options):
    stage = StableCompressor(MemoryStore(), **options)
    return results(stage.process(history((tool, arguments, text))).messages)[0]


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("area.py", source(200, "\r\n")),
        ("appsettings.json", SETTINGS),
        ("locales/en.json", orders(900)),
        ("data/hosts.json", SETTINGS),
        ("README.md", f"# Hosts\n\n```json\n{SETTINGS}\n```\n"),
        ("templates/index.html", samples.html(200)),
        ("SKILL.md", RULES),
        ("prompts/system.txt", RULES),
        ("deploy.yaml", "\n".join(f"- name: web{n}\n  port: {n}\n  ready: true" for n in range(1200))),
        ("public/locales/en/common.json", orders(900)),
        ("app/database.yml", RULES),
        ("CODEOWNERS", RULES),
        ("mail.json", json.dumps({"body": notes(30)})),
        ("Dockerfile", "RUN make all\n" * 90),
        ("mail.j2", samples.log(300)),
        (".env", "\ufeff" + "KEY=value\r\n" * 90),
    ],
    ids=lambda value: value[:20],
)
@pytest.mark.parametrize("how", ["tool", "shell"])
def test_source_configuration_templates_and_instructions_stay_whole(path, text, how):
    call = ("read_file", {"path": path}) if how == "tool" else ("bash", {"command": f"bash -lc 'cat {path}'"})
    assert sent(*call, text, result_budget=100) == text


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("Read", {"file_path": "/srv/hosts.json", "offset": 1}),
        ("readFile", {"absolute_path": "C:\\My Files\\hosts.json"}),
        ("files-read_multiple_files", {"paths": ["a.log", "hosts.json"]}),
        ("str_replace_editor", {"command": "view", "path": "hosts.json"}),
        ("get_file_contents", {"owner": "acme", "repo": "shop", "path": "hosts.json"}),
        ("shell", {"command": ["bash", "-lc", "cd srv && sed -n 1,200p hosts.json"]}),
        ("shell", {"command": ["cat", "hosts.json"]}),
        ("get_text_file_contents", {"files": [{"file_path": "hosts.json"}]}),
        ("workspace", {"operation": "read", "arguments": {"path": "hosts.json"}}),
        ("python", {"code": "print(open('hosts.json').read())"}),
        ("exec", 'const r = await tools.exec_command({cmd: "head -n 300 hosts.json"}); text(r.output);'),
        ("SourceViewer", {"path": "hosts.json"}),
        ("dumpfile", {"path": "hosts.json"}),
        ("mcp__folder_info__open_file_with_stats", {"path": "hosts.json"}),
        ("grep", {"pattern": ".", "path": "hosts.json"}),
        ("read_resource", {"uri": "file:///srv/hosts"}),
        ("tmux", {"keys": "head -n 300 hosts.json\n"}),
        (
            "python",
            {"code": "name = 'hosts.json'\nwith open(name) as f:\n  for row in f:\n    print(f'{row}')\n0"},
        ),
        ("notebook", {"cell": "Path('hosts.json').read_text()"}),
        ("Python_REPL", {"query": "print(''.join(open('hosts.json').readlines()[:90]))"}),
        ("spawn", {"command": "cat", "args": ["hosts.json"]}),
        ("batch", {"commands": ["ls", "cat hosts.json"]}),
        ("terminal", {"text": "cat HOSTS\n"}),
        ("sandbox", {"script": "cd srv\ncat hosts.json NOTICE"}),
        ("sandbox", {"code": "subprocess.run(['head', '-90', 'hosts.json'])"}),
        ("node", {"source": "const text = fs.readFileSync(\n  'hosts.json');\nconsole.log(text);\nend()"}),
    ],
)
def test_a_read_is_known_by_its_call(tool, arguments):
    messages = history((tool, arguments, SETTINGS))
    if isinstance(arguments, str):
        messages[1]["tool_calls"][0]["function"]["arguments"] = arguments
    assert StableCompressor().process(messages).messages == messages


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("list_threads", {"about": "hosts.json"}),
        ("read_query", {"query": "select * from public.hosts"}),
        ("read_emails", {"account": "orders@example.com"}),
        ("list_open_issues", {"repository": "acme/next.js"}),
        ("openapi_request", {"path": "/hosts"}),
        ("read_sheet", {"filepath": "hosts.xlsx"}),
        ("write_file", {"path": "hosts.json", "content": "First\ncat notes.md"}),
        ("bash", {"command": "cat hosts.json | jq .Hosts"}),
        ("get_file_info", {"path": "hosts.json"}),
        ("lint_file", {"path": "hosts.json"}),
        ("grep", {"pattern": "city", "path": "srv/hosts"}),
        ("search_products", {"query": "cat food"}),
        ("search_docs", {"query": "tail Vue.js"}),
        ("search_docs", {"input": "sort a table in Vue.js"}),
        ("delegate", {"prompt": "First cat hosts.json"}),
        ("grep", {"pattern": "print(open(", "path": "srv"}),
        ("get_file_history", {"path": "hosts.json"}),
        ("exec_sql", {"query": "select * from hosts where used < total"}),
        ("shell", {"command": ["glab", "issue", "list", "--search", "type hints in Vue.js"]}),
        ("python", {"code": "print(find('sort a table in Vue.js'))"}),
        ("python", {"code": "with open('hosts.sql') as f: print(cursor.execute(f.read()).fetchall())"}),
        ("python", {"code": "key = open('key.txt').read()\nreply = get(url, auth=key)\nprint(reply.text)"}),
        ("python", {"code": "with open('hosts.json') as f:\n  hosts = json.load(f)\nprint(f'{hosts}')"}),
        (
            "python",
            {"code": "text = open('a.py').read()\nopen('b.py', 'w').write(text)\nprint('text', run())"},
        ),
    ],
)
def test_other_calls_are_no_reads(tool, arguments):
    assert "table of 20 rows" in sent(tool, arguments, SETTINGS)


def test_the_view_of_a_folder_is_no_read():
    listing = "\n".join(f"/srv/shop/orders/part_{n}.py" for n in range(30))
    assert sent("view", {"path": "/srv/shop"}, listing).startswith("/srv/shop/orders/:\n")


def test_source_is_known_by_its_look_too():
    assert sent("fetch", {"id": 7}, source(200), result_budget=100) == source(200)


@pytest.mark.parametrize(
    ("command", "files"),
    [
        ("nl -ba a.py | sed -n '10,20p'", ["a.py"]),
        ('head -n 20 "my notes.md" b.css 2>/dev/null; tail -5 app.log', ["my notes.md", "b.css", "app.log"]),
        ("LANG=C sudo -u web /bin/cat /etc/app.ini | grep -v '^#'", ["/etc/app.ini"]),
        ("docker exec web sh -c 'cat /app/a.toml'", ["/app/a.toml"]),
        ("git -C shop show HEAD~1:src/a.json", ["src/a.json"]),
        ('for f in *.json; do cat "$f"; done', ["*.*"]),
        ("find . -name '*.json' -exec cat {} +", ["*.*"]),
        ("ls | xargs cat", ["*.*"]),
        ("# it's small\ncd a && \\\n uv run cat b.json", ["b.json"]),
        ("git show :a.json; grep -n '' b.json", ["a.json", "b.json"]),
        ("make | sed -e s/a/b/ -e s/c/d/ | awk -F , '{print $1}' | tail -n $N", []),
        ("cat < a.json", ["a.json"]),
        ("Get-Content -Path .\\a.json", [".\\a.json"]),
        ("pytest test_a.py | tail -900", []),
        ("cat > run.py <<'EOF'\ncat a.json\nEOF\npython run.py", []),
        ("cat a.json > b.json && sed -i s/a/b/ c.json", []),
        ("cat app.log | python filter.py", []),
        ("git show --stat HEAD", []),
        ("echo cat a.json", []),
        ("cat a.json | some-new-filter --wide | sudo tee b.json", ["a.json"]),
        ("cat a.json | docker exec -i db psql", []),
        ("cat a.json | python -c 'import sys; print(sys.stdin.read()[:900])'", ["a.json"]),
        ("cat a.json | python -c 'import json, sys; print(json.load(sys.stdin))'", []),
        ("tr -d '\\r' < a.json; fold -w 80 b.json", ["a.json", "b.json"]),
        ("grep -C 9 404 a.json; rg -e port -- app.properties", ["a.json", "app.properties"]),
        ("grep -hv '^#' a.ini b.ini", ["a.ini", "b.ini"]),
        ("grep port a.ini b.ini; grep port *.ini; grep -r port etc; rg port etc; grep -c port a.ini", []),
        ("make | grep --color never error", []),
        ("some-new-sandbox run box-3 -- head -n 90 a.json", ["a.json"]),
        ("some-new-sandbox -c 'cd etc && cat a.json'", ["a.json"]),
        ("cmd /c type a.json; npm run type check", ["a.json"]),
        ("ssh web <<EOF\ncat a.json\nEOF", ["a.json"]),
        ('echo "$(cat a.json)"; curl -H "Key: $(cat key.txt)" localhost', ["a.json"]),
        ("perl -ne 'print if /port/' a.json; perl -pi -e s/a/b/ b.json", ["a.json"]),
        ("ruby -e 'puts File.read(\"a.json\")'", ["a.json"]),
        ("python render.py a.yml; kubectl apply -f a.yml -o yaml", []),
        ("psql -c 'select id, type from shop.orders'", []),
        ("gh pr checks fix/cart -R shop/api; svn log -r HEAD a.py", []),
        ("sudo aws logs tail /ecs/cart; npx wrangler tail cart", []),
        ("uv run pytest -k cat tests/cart.py; yarn run type src/cart.ts", []),
        ("alembic downgrade head --config db.ini", []),
        ("sudo -E head /etc/hosts; docker exec -it web sort a.ini", ["/etc/hosts", "a.ini"]),
        ("hg cat -r 3 a.json; some-new-runner head -50 b.json", ["a.json", "b.json"]),
        ("fd -e ini -x cat {}; ls | xargs -n 1 sed -n 1,9p; ls | xargs sed -i s/a/b/", ["*.*", "*.*"]),
        ("cat a.sql | spark submit; cat b.txt | redis-cli; ./judge < c.txt", []),
        ("cat a.json | LC_ALL=C sort | perl -pe s/a/b/", ["a.json"]),
    ],
)
def test_which_files_a_command_prints(command, files):
    assert [read.path for read in files_read(command)] == files


@pytest.mark.parametrize(
    ("command", "is_read"),
    [
        ("grep -n port a.ini; make check", False),
        ("make check && cat a.ini | rg -C 2 port", False),
        ("sh -c 'grep port a.ini'; make check", False),
        ("while read host; do ping $host; done < a.ini", False),
        ("cd etc && grep port a.ini; echo; grep port b.ini", True),
        ('while read line; do echo "$line"; done < a.ini', True),
        ("grep -v '^#' a.ini; make check", True),
        ("grep -A 90 port a.ini; make check", True),
        ("grep '' a.ini; make check", True),
        ("grep port a.ini; cat b.ini; make check", True),
    ],
)
def test_a_few_hits_beside_other_output_keep_only_a_short_result_exact(command, is_read):
    log = samples.log(900)
    assert (sent("bash", {"command": command}, log) == log) is is_read
    assert sent("bash", {"command": command}, SETTINGS) == SETTINGS


def test_a_tools_line_numbers_lose_only_their_padding():
    lines = source(9, "\r\n").split("\n")
    read = "\n".join(f"{n:6}\t{line}" for n, line in enumerate(lines, 1))
    assert sent("view", {"path": "a.py"}, read).split("\n") == [f"{n}\t{x}" for n, x in enumerate(lines, 1)]
    assert sent("bash", {"command": "cat columns.tsv"}, read) == read


@pytest.mark.parametrize(
    ("tool", "arguments", "is_own"),
    [
        ("bash", {"command": "cat listing.md"}, True),
        ("bash", {"command": "nl a.py; cat listing.snap"}, True),
        ("read_file", {"path": "listing.snap"}, True),
        ("bash", {"command": "cat -n listing.txt"}, False),
        ("bash", {"command": "head listing.snap | nl -ba"}, False),
    ],
)
def test_numbers_that_may_be_the_files_own_keep_their_padding(tool, arguments, is_own):
    text = "\n".join(f"{n:6}\tstop {n} of the tour" for n in range(1, 20))
    assert (sent(tool, arguments, text) == text) is is_own


@pytest.mark.parametrize(
    "path", ["reply.json", "reply.json5", "reply.snap", "reply.txt", "reply", "config.json"]
)
def test_a_file_that_looks_like_an_envelope_is_not_opened(path):
    text = json.dumps({"type": "text", "text": notes(30)})
    assert sent("bash", {"command": f"cat {path}"}, text) == text


@pytest.mark.parametrize("command", ["cat notes.md", "grep -n team reply.json"])
def test_json_that_cannot_be_the_file_is_opened(command):
    assert f"\n{notes(30)}\n" in sent("bash", {"command": command}, json.dumps({"output": notes(30)}))


def test_a_log_in_an_envelope_is_cut_by_its_own_lines():
    log = samples.log(600)
    shown = sent("bash", {"command": "cat app.log"}, json.dumps({"output": log}), result_budget=400)
    assert "expand ref" in shown and len(set(shown.split("\n")) & set(log.split("\n"))) > 2


def test_an_envelopes_escapes_do_not_make_a_file_too_large_to_edit():
    files = (json.dumps(json.loads(orders(count)), indent=1) for count in range(100, 900, 10))
    file = next(file for file in files if count_tokens(json.dumps(file)) > 8100)
    envelope = json.dumps({"output": file})
    assert count_tokens(file) < 7900
    assert results(StableCompressor().process(history(("read", {"path": "a.json"}, envelope))).messages) == [
        envelope
    ]


def test_a_read_in_an_envelope_shows_the_files_own_lines():
    envelope = json.dumps({"type": "text", "text": SETTINGS})
    shown = sent("read_file", {"path": "appsettings.json"}, envelope, result_budget=100)
    assert f"\n{SETTINGS}\n" in shown


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("app.log", samples.log(600)),
        ("users.csv", samples.csv_text(200)),
        ("e.jsonl", samples.json_lines(60)),
    ],
    ids=range(3),
)
def test_logs_and_rows_are_cut_by_their_own_lines(path, text):
    assert sent("read_file", {"path": path}, text, result_budget=100_000) == text
    shown = sent("read_file", {"path": path}, text, result_budget=400)
    own = [line for line in shown.split("\n") if not line.startswith("[… ")]
    assert count_tokens(shown) <= 400 and "expand ref" in shown
    assert len(own) > 2 and set(own) <= set(text.split("\n"))


def test_only_a_large_data_file_takes_another_form_and_says_so():
    marker = "[… the file's data in a shorter form; the file itself looks different]"
    assert sent("read_file", {"path": "orders.json"}, orders(150)) == orders(150)
    assert sent("read_file", {"path": "orders.json"}, orders(400)).startswith(f"{marker}\ntable of 400 rows")
    assert marker in sent("read_file", {"path": "orders.json"}, orders(400), result_budget=300)


def test_without_a_budget_the_kind_decides_when_to_cut():
    def size(text, **options):
        shown = sent("fetch", {}, text, **options)
        return count_tokens(shown) if "expand ref" in shown else None

    assert size(samples.log(900)) <= 2000
    assert size(samples.html(200)) <= 2000
    assert size("\0\1\2\3 PK" * 3000) <= 200
    assert size(orders(600)) is size(notes(500)) is None
    assert 2000 < size(orders(3000)) <= 10_000
    assert size(orders(600), result_budget=500) <= 500
    assert size(orders(600), result_budget=9000, tool_budgets={"fetch": 200}) <= 200
