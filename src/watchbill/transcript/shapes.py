"""The objects inside a line. Members that are not declared here stay in `Line.data`."""

from __future__ import annotations

from typing import Any

from msgspec import Struct, field


class MediaSource(Struct, gc=False):
    type: str | None = None
    media_type: str | None = None
    data: str | None = None
    url: str | None = None
    file_id: str | None = None


class Block(Struct, gc=False):
    """One content block. `type` says which members apply."""

    type: str | None = None
    text: str | None = None
    thinking: str | None = None
    signature: str | None = None
    data: str | None = None
    id: str | None = None
    name: str | None = None
    input: dict[str, Any] | None = None
    tool_use_id: str | None = None
    content: str | list[Block] | dict[str, Any] | None = None
    is_error: bool = False
    source: MediaSource | str | None = None
    tool_name: str | None = None


def as_blocks(content: object) -> list[Block]:
    """Content is a string or a list of blocks; a string counts as one text block."""
    if isinstance(content, str):
        return [Block("text", content)]
    return content if isinstance(content, list) else []


def text_of(content: object) -> str:
    return "\n".join(block.text for block in as_blocks(content) if block.text)


class OutputDetails(Struct, gc=False):
    thinking_tokens: int = 0


class Usage(Struct, gc=False):
    input_tokens: int = 0
    """Without cache reads and writes."""
    output_tokens: int = 0
    cache_creation_input_tokens: int = 0
    cache_read_input_tokens: int = 0
    output_tokens_details: OutputDetails | None = None


class Message(Struct, gc=False):
    id: str | None = None
    role: str | None = None
    model: str | None = None
    content: str | list[Block] = ""
    stop_reason: str | None = None
    stop_sequence: str | None = None
    usage: Usage | None = None


class Origin(Struct, gc=False):
    kind: str | None = None


class Attachment(Struct, rename="camel", gc=False):
    """Context that Claude Code added to a turn. There are dozens of types."""

    type: str | None = None
    prompt: str | list[Block] | None = None
    command_mode: str | None = None
    origin: Origin | None = None
    is_meta: bool = False
    plan_file_path: str | None = None


class PreservedSegment(Struct, rename="camel"):
    anchor_uuid: str | None = None
    head_uuid: str | None = None
    tail_uuid: str | None = None


class PreservedMessages(Struct, rename="camel"):
    anchor_uuid: str | None = None
    uuids: list[str] = []
    all_uuids: list[str] = []


class CompactMetadata(Struct, rename="camel"):
    trigger: str | None = None
    pre_tokens: int | None = None
    post_tokens: int | None = None
    preserved_segment: PreservedSegment | None = None
    preserved_messages: PreservedMessages | None = None

    @property
    def first_preserved(self) -> str | None:
        """The uuid of the earliest line that the compaction kept word for word."""
        if self.preserved_messages and self.preserved_messages.uuids:
            return self.preserved_messages.uuids[0]
        return self.preserved_segment.head_uuid if self.preserved_segment else None


class ToolDefinition(Struct):
    name: str | None = None
    description: str | None = None
    input_schema: dict[str, Any] | None = None


class SnapshotTool(Struct):
    name: str | None = None
    description: str | None = None
    schema: ToolDefinition | None = None


class PromptSnapshot(Struct, rename="camel"):
    """The system prompt of the requests from this point on."""

    cli_prefix: str | None = None
    system_prompt: list[str] = []
    tools: list[SnapshotTool] | None = None
    """`None` leaves the tools as they were."""
    echo_wire_tool_inputs: bool = False


class RequestShape(Struct):
    system: str | list[Block] = ""
    tools: list[ToolDefinition] = []


class Rendered(Struct):
    """Text that an attachment put into the model's context."""

    content: str = ""


class AgentMeta(Struct, rename="camel"):
    agent_type: str | None = None
    description: str | None = None
    tool_use_id: str | None = None
    parent_agent_id: str | None = None
    is_fork: bool = False
    name: str | None = None
    team_name: str | None = None
    model: str | None = None
    spawn_depth: int | None = None
    request_shape: str | None = None
    """`foreground` when the call waited for the agent, `background` when it did not."""
    data: dict[str, Any] = field(default_factory=dict, name="watchbill:data")
    """The whole file."""
