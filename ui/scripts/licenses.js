import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

/** Ships the licence of every bundled package, as those licences require. */
export function licenses(root) {
  const read = (...parts) => readFileSync(join(root, ...parts), "utf8");
  const notice = (folder) => {
    const file = readdirSync(join(root, folder)).find((name) => /^licen[cs]e/i.test(name));
    return `${folder.replace("node_modules/", "")}\n\n${read(folder, file)}`;
  };
  return {
    name: "licenses",
    generateBundle() {
      const source = Object.entries(JSON.parse(read("package-lock.json")).packages)
        .filter(([folder, entry]) => folder && !entry.dev)
        .map(([folder]) => notice(folder))
        .join("\n\n");
      this.emitFile({ type: "asset", fileName: "assets/licenses.txt", source });
    },
  };
}
