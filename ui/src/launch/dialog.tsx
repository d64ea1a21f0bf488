import "./launch.css";
import { useState } from "preact/hooks";
import { request } from "@/api/client";
import { useResource } from "@/api/resource";
import type { Schemas, Session } from "@/api/types";
import { Banner } from "@/components/banner";
import { FormDialog, openDialog } from "@/components/dialog";
import { Field } from "@/components/field";
import { enterSession, resumeConversation } from "@/history/actions";
import { FolderField } from "./folder-field";
import { PastField, usePastConversations } from "./past-field";
import { WorktreeFields } from "./worktree-fields";

export function openLaunchDialog() {
  openDialog(<LaunchDialog />);
}

function LaunchDialog() {
  const { data: options, error } = useResource<Schemas["LaunchOptions"]>("/launch-options");
  const [typed, setTyped] = useState<string | null>(null);
  const [pastId, setPastId] = useState("");
  const home = options?.home_directory;
  const shorten = (path: string) => withTilde(path, home);
  const recent = options?.recent_directories.map(shorten) ?? [];
  const folder = typed ?? recent[0] ?? "";
  const directory = folder.replace(/^~(?=\/|$)/, () => home ?? "~").replace(/(?<=.)\/+$/, "");
  const conversations = usePastConversations(directory);
  const past = conversations.find(({ id }) => id === pastId);

  function choosePast(id: string) {
    setPastId(id);
    if (!folder) setTyped(shorten(conversations.find((one) => one.id === id)?.directory ?? ""));
  }

  return (
    <FormDialog
      title="New session"
      action={past ? "Resume" : "Launch"}
      wide
      onSubmit={past ? () => resumeConversation(past.id) : launch}
    >
      <FolderField value={folder} recent={recent} shorten={shorten} onChange={setTyped} />
      <div class="launch-new" hidden={past !== undefined}>
        <Field label="Prompt">
          <textarea name="prompt" rows={4} placeholder="What should it do first? Optional." />
        </Field>
        <div class="launch-options">
          <Field label="Title">
            <input name="title" placeholder="Automatic" autocomplete="off" />
          </Field>
          <Field label="Model">
            <input name="model" placeholder="Default" autocapitalize="off" spellcheck={false} />
          </Field>
          <Choice label="Permission mode" name="mode" choices={options?.modes} />
          <Choice label="Effort" name="effort" choices={options?.efforts} />
          <WorktreeFields directory={directory} />
        </div>
      </div>
      <PastField conversations={conversations} chosen={past} onChange={choosePast} />
      {error && <Banner tone="danger">{error}</Banner>}
    </FormDialog>
  );
}

function Choice({ label, name, choices }: { label: string; name: string; choices?: string[] }) {
  return (
    <Field label={label}>
      <select name={name}>
        <option value="">Default</option>
        {choices?.map((choice) => (
          <option key={choice}>{choice}</option>
        ))}
      </select>
    </Field>
  );
}

async function launch(text: (field: string) => string) {
  const optional = (field: string) => text(field).trim() || null;
  const session = await request<Session>("POST", "/sessions", {
    directory: text("directory"),
    prompt: optional("prompt"),
    title: optional("title"),
    model: optional("model"),
    mode: optional("mode"),
    effort: optional("effort"),
    worktree: optional("worktree"),
    base: optional("base"),
  } satisfies Schemas["Launch"]);
  enterSession(session);
}

function withTilde(path: string, home?: string) {
  return home && `${path}/`.startsWith(`${home}/`) ? `~${path.slice(home.length)}` : path;
}
