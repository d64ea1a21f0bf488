"""Conversations rebuilt from exports, and read straight from transcripts to compare them with.

A story is a list of prompts, replies, calls and results. Totals are input, output, cache write
and cache read tokens.
"""

import json

from watchbill.transcript import own_words


def words(content):
    if isinstance(content, list):
        parts = [part.get("block", part) for part in content]
        return "".join(words(part.get("text") or part.get("tool_name")) for part in parts)
    return "".join(content.split()) if isinstance(content, str) else ""


def transcript_story(tree):
    story = []
    for unit in tree.branch():
        response = unit.response
        if response and not unit.start.is_synthetic:
            said = "".join(words(line.data["message"].get("content")) for line in response.lines)
            story += [("reply", said)] if said else []
            story += [("call", call.use.name, call.use.input) for call in response.calls]
            for call in (call for call in response.calls if call.result):
                blocks = call.result.data["message"]["content"]
                block = next(each for each in blocks if each.get("tool_use_id") == call.use.id)
                story.append(("result", words(block.get("content")), bool(block.get("is_error"))))
        for line in response.between if response else [unit.start]:
            if (typed := own_words(line)) is not None:
                story.append(("prompt", words(typed)))
    return story


def transcript_totals(session):
    """From the bytes alone: one count for each message id, at its largest output."""
    usages = {}
    for name in (name for name in session.files if name.endswith(".jsonl")):
        with session.open_file(name) as file:
            records = [json.loads(line) for line in file if line.strip()]
        for each in (each for each in records if each.get("type") == "assistant"):
            message = each.get("message") or {}
            if usage := message.get("usage"):
                keys = ("input", "output", "cache_creation_input", "cache_read_input")
                counts = [usage.get(f"{key}_tokens") or 0 for key in keys]
                key = message.get("id") or each["uuid"], counts[0], counts[3]
                usages[key] = max(usages.get(key, counts), counts)
    return _sum(usages.values())


def asf_entries(content):
    return [json.loads(line) for line in content.split(b"\n")[1:-1]]


def asf_path(content):
    """The entries from the first to the leaf."""
    entries = asf_entries(content)
    by_id = {entry["id"]: entry for entry in entries}
    path = [by_id[entries[-1]["target"]] if entries[-1].get("label") == "leaf" else entries[-1]]
    while path[-1]["parent"]:
        path.append(by_id[path[-1]["parent"]])
    return path[::-1]


def asf_story(content):
    story, said, calls = [], "", []
    for entry in asf_path(content):
        match entry:
            case {"item": {"role": "assistant", "content": parts}}:
                said += words(parts)
            case {"item": {"type": "function_call", "name": name, "arguments": arguments}}:
                calls.append(("call", name, entry.get("claudecode:input") or json.loads(arguments)))
            case {"type": "response"}:
                story += ([("reply", said)] if said else []) + calls
                said, calls = "", []
            case {"item": {"type": "function_call_output", "output": output}}:
                story.append(("result", words(output), entry.get("failed", False)))
            case {"item": {"content": parts}, "source": {"kind": "human"}}:
                story.append(("prompt", words(entry.get("claudecode:own_words", parts))))
    return story


def asf_totals(files):
    def counts(usage):
        details = usage["input_tokens_details"]
        written = details.get("openresponses-experimental.cache_write_tokens", 0)
        read = details["cached_tokens"]
        return usage["input_tokens"] - written - read, usage["output_tokens"], written, read

    entries = (entry for content in files.values() for entry in asf_entries(content))
    return _sum(counts(entry["usage"]) for entry in entries if "usage" in entry)


def atif_story(trajectory):
    story = []
    for step in trajectory["steps"]:
        said = words(step["message"])
        if step["extra"]["kind"] == "prompt":
            story.append(("prompt", said))
        elif step["source"] == "agent":
            story += [("reply", said)] if said else []
            for call in step.get("tool_calls", []):
                story.append(("call", call["function_name"], call["arguments"]))
            for result in step.get("observation", {}).get("results", []):
                if "content" in result:
                    story.append(("result", words(result["content"]), result["extra"]["is_error"]))
    return story


def atif_totals(trajectory):
    def counts(metrics):
        written, read = metrics["extra"]["cache_creation_input_tokens"], metrics["cached_tokens"]
        return (
            metrics["prompt_tokens"] - written - read,
            metrics["completion_tokens"],
            written,
            read,
        )

    own = [counts(step["metrics"]) for step in trajectory["steps"] if "metrics" in step]
    return _sum([*own, *map(atif_totals, trajectory.get("subagent_trajectories", []))])


def _sum(rows):
    return [sum(column) for column in zip([0, 0, 0, 0], *rows, strict=True)]
