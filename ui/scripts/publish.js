import { mkdirSync, readdirSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

const GRACE_MILLISECONDS = 10 * 60 * 1000;

/**
 * Writes the build so that a running daemon always serves a whole one: each file appears
 * atomically, the page comes last, and old assets stay a while for pages that are still open.
 */
export function publish() {
  return {
    name: "publish",
    generateBundle: {
      order: "post",
      handler({ dir }, bundle) {
        const { "index.html": page, ...assets } = bundle;
        for (const file of [...Object.values(assets), page]) {
          replace(join(dir, file.fileName), file.code ?? file.source);
        }
        prune(join(dir, "assets"));
      },
    },
  };
}

function replace(path, content) {
  const draft = `${path}.${process.pid}`;
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(draft, content);
  renameSync(draft, path);
}

function prune(folder) {
  for (const name of readdirSync(folder)) {
    const path = join(folder, name);
    const status = statSync(path, { throwIfNoEntry: false });
    if (status && Date.now() - status.mtimeMs > GRACE_MILLISECONDS) rmSync(path, { force: true });
  }
}
