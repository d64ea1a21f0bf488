"""A headless Claude Code that can read hostile text: it has no tools, and loads nothing local.

Not `--bare`, which does as much but cannot use a subscriber's login.
"""

from watchbill.model.turns import Setup

MODE = "dontAsk"
REPLY_TOOL = "StructuredOutput"

# With no tools, `@path` in a prompt still attaches that file, and the event stream does not say
# so. Sending the prompt verbatim stops that too, but only from 2.1.248 on.
VARIABLES = {"CLAUDE_CODE_DISABLE_ATTACHMENTS": "1", "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1"}


def arguments(system_prompt: str) -> list[str]:
    return [
        *("--tools", ""),
        "--strict-mcp-config",
        *("--setting-sources", ""),
        "--disable-slash-commands",
        "--safe-mode",
        "--no-session-persistence",
        f"--system-prompt={system_prompt}",
    ]


def breach(setup: Setup) -> str | None:
    """Why a process that reports this setup must not go on."""
    if unwanted := sorted({*setup.tools, *setup.mcp_servers} - {REPLY_TOOL}):
        return f"Claude Code {setup.version} started with tools ({', '.join(unwanted[:5])})"
    return None
