import "./place.css";
import { folderName } from "@/format";
import { BranchIcon } from "./icon";

interface Props {
  directory?: string | null;
  repository?: string | null;
  branch?: string | null;
}

/** Where a session or a conversation works. */
export function Place({ directory, repository, branch }: Props) {
  return (
    <span class="location" title={directory ?? undefined}>
      <span class="truncate">{folderName(repository ?? directory ?? "")}</span>
      {branch && <BranchIcon size={12} />}
      {branch && <span class="truncate">{branch}</span>}
    </span>
  );
}
