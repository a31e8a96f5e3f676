"""An MCP server on the official SDK, with a tool for each shape of result. Run it as a module."""

import json
import os
from typing import Annotated

import pydantic
from mcp import MCPError, types
from mcp.server.mcpserver import Context, Elicit, MCPServer, Resolve
from support import samples

LOG = samples.log(900)
ORDERS = samples.orders(30)
IMAGE = types.ImageContent(type="image", data="AAAA" * 50_000, mime_type="image/png")

server = MCPServer("shop", instructions="Ask about orders.", log_level="CRITICAL")


class Page(pydantic.BaseModel):
    total: int
    orders: list[dict]


class Consent(pydantic.BaseModel):
    name: str


def text(words, **fields):
    return types.TextContent(type="text", text=words, **fields)


@server.tool()
def read_log() -> str:
    return LOG


@server.tool()
def list_orders() -> list[dict]:
    return ORDERS


@server.tool()
def page_of_orders() -> Page:
    return Page(total=30, orders=ORDERS)


@server.tool()
def count_orders() -> types.CallToolResult:
    return types.CallToolResult(content=[text("Found 30.")], structured_content={"orders": ORDERS})


@server.tool(meta={"ui": {"resourceUri": "ui://shop/orders"}})
def show_orders() -> Page:
    return Page(total=30, orders=ORDERS)


@server.tool()
def add(a: int, b: int) -> int:
    return a + b


@server.tool()
def read_file(path: str) -> str:
    return samples.code(300).replace("\n", "\r\n")


@server.tool()
def chart() -> types.CallToolResult:
    link = types.ResourceLink(type="resource_link", name="log", uri="shop://log")
    for_the_user = text(json.dumps(ORDERS), annotations=types.Annotations(audience=["user"]))
    return types.CallToolResult(content=[IMAGE, text(LOG), link, for_the_user], _meta={"trace": "t1"})


@server.tool()
def fail() -> types.CallToolResult:
    return types.CallToolResult(content=[text(LOG)], is_error=True)


@server.tool()
def refuse() -> str:
    raise MCPError(-32042, "Not today.", {"retry": 3})


@server.tool()
def crash() -> str:
    os._exit(3)


@server.tool()
async def greet(
    context: Context, consent: Annotated[Consent, Resolve(lambda: Elicit("Who are you?", Consent))]
) -> str:
    await context.report_progress(1, 2)
    return f"Hello, {consent.name}."


@server.resource("shop://log")
def log() -> str:
    return LOG


@server.prompt()
def review(topic: str) -> str:
    return f"Review {topic}: {json.dumps(ORDERS, indent=2)}"


def serve_over_http(port):
    import uvicorn
    from starlette.responses import Response

    inner = server.streamable_http_app()

    async def with_key(scope, receive, send):
        is_refused = (
            scope["type"] == "http" and (b"authorization", b"Bearer open-sesame") not in scope["headers"]
        )
        await (Response(status_code=401) if is_refused else inner)(scope, receive, send)

    uvicorn.run(with_key, host="127.0.0.1", port=port, log_level="critical")


if __name__ == "__main__":
    if port := os.environ.get("SHOP_PORT"):
        serve_over_http(int(port))
    else:
        server.run()
