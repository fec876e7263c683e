"""Where a source's bytes come from: files, or a REST service."""

from typing import Literal

from clinker_engine.config.model.annotated import Annotated
from clinker_engine.config.model.base import (
    NOT_NULL,
    Between,
    Section,
    Tagged,
    Text,
)

_SCHEME = "How a request proves who sends it."
_STRATEGY = "How the next page is found."
_KIND = "Whether the source reads files or calls a REST service."
Count = Annotated[int, Between(0, 2**32 - 1)]


class NoAuth(Section):
    """Requests carry no credentials."""

    open = True
    scheme: Annotated[Literal["none"], _SCHEME]


class BearerAuth(Section):
    """Requests carry a bearer token."""

    open = True
    scheme: Annotated[Literal["bearer"], _SCHEME]
    token: Annotated[Text, "The token. Keep it out of the file.", 'token: "${API_TOKEN}"']


class HeaderAuth(Section):
    """Requests carry a header of your choice."""

    open = True
    scheme: Annotated[Literal["header"], _SCHEME]
    name: Annotated[Text, "The header's name."]
    value: Annotated[Text, "The header's value. Keep it out of the file.", 'value: "${API_KEY}"']


class PlainPages(Section):
    """One page, or pages that a `Link` header chains."""

    open = True
    strategy: Annotated[Literal["none", "link_header"], _STRATEGY]


class OffsetPages(Section):
    """Pages asked for by offset and length."""

    open = True
    strategy: Annotated[Literal["offset"], _STRATEGY]
    limit: Annotated[Count, "How many records a page has."]
    offset_param: Annotated[
        Text | None, "The query parameter of the offset; `offset` if left out.", NOT_NULL
    ] = None
    limit_param: Annotated[
        Text | None, "The query parameter of the length; `limit` if left out.", NOT_NULL
    ] = None


class CursorPages(Section):
    """Pages that each hold the token of the next."""

    open = True
    strategy: Annotated[Literal["cursor_token"], _STRATEGY]
    cursor_param: Annotated[Text, "The query parameter that carries the token."]
    next_token_pointer: Annotated[
        Text, "The JSON pointer to the next token.", "next_token_pointer: /page/next"
    ]


class FileTransport(Section):
    """The source reads files."""

    open = True
    shorthand = "kind"
    kind: Annotated[Literal["file"], _KIND]


class RestTransport(Section):
    """The source calls a REST service that answers in JSON or XML."""

    kind: Annotated[Literal["rest"], _KIND]
    url: Annotated[Text, "The address of the first page."]
    max_pages: Annotated[Count, "The most pages to fetch."]
    max_records: Annotated[int | None, "The most records to read."] = None
    retries: Annotated[Count, "How often to repeat a request that fails.", NOT_NULL] = 3
    timeout_secs: Annotated[int, "How many seconds to wait for an answer.", NOT_NULL] = 30
    auth: Annotated[NoAuth | BearerAuth | HeaderAuth | None, _SCHEME, Tagged("scheme"), NOT_NULL] = None
    pagination: Annotated[
        PlainPages | OffsetPages | CursorPages | None, _STRATEGY, Tagged("strategy"), NOT_NULL
    ] = None
