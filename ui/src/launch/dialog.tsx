import "./launch.css";
import { useState } from "preact/hooks";
import { request } from "@/api/client";
import { useResource } from "@/api/resource";
import type { Schemas, Session } from "@/api/types";
import { Banner } from "@/components/banner";
import { FormDialog, openDialog } from "@/components/dialog";
import { Field } from "@/components/field";
import { href, navigate } from "@/state/route";
import { applyChanges, sessions } from "@/state/sessions";
import { focusTerminal } from "@/terminal/view";
import { FolderField } from "./folder-field";

export function openLaunchDialog() {
  openDialog(<LaunchDialog />);
}

function LaunchDialog() {
  const { data: options, error } = useResource<Schemas["LaunchOptions"]>("/launch-options");
  const [typed, setTyped] = useState<string | null>(null);
  const shorten = (path: string) => withTilde(path, options?.home_directory);
  const recent = options?.recent_directories.map(shorten) ?? [];

  return (
    <FormDialog title="New session" action="Launch" wide onSubmit={launch}>
      <FolderField
        value={typed ?? recent[0] ?? ""}
        recent={recent}
        shorten={shorten}
        onChange={setTyped}
      />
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
      </div>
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
  } satisfies Schemas["Launch"]);
  // The stream's copy, if it came first, may be newer than this one.
  if (!sessions.value.has(session.id)) applyChanges(new Map([[session.id, session]]));
  navigate(href("sessions", session.id));
  focusTerminal(session.id);
}

function withTilde(path: string, home?: string) {
  return home && `${path}/`.startsWith(`${home}/`) ? `~${path.slice(home.length)}` : path;
}
