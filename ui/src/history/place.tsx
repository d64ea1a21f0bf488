import "@/session/facts.css";
import { icon } from "@/components/icon";
import { folderName } from "@/format";

const BranchIcon = icon("M4.5 2v12M11.5 3v1.5c0 4-7 2.5-7 6.5");

export function Place({
  directory,
  branch,
}: {
  directory?: string | null;
  branch?: string | null;
}) {
  return (
    <span class="location" title={directory ?? undefined}>
      <span class="truncate">{directory && folderName(directory)}</span>
      {branch && <BranchIcon size={12} />}
      {branch && <span class="truncate">{branch}</span>}
    </span>
  );
}
