import type { Session } from "@/api/types";
import { Button } from "@/components/button";
import { Empty } from "@/components/empty";
import { icon } from "@/components/icon";
import { askToFork } from "./actions";

const OutsideIcon = icon("M6.5 3h-3.5v10h10V9.5M9.5 2.5h4v4M13.5 2.5 7.5 8.5");

/** Stands in for the terminal of a session that runs elsewhere. */
export function OutsideNotice({ session }: { session: Session }) {
  const action = <Button onClick={() => askToFork(session)}>Fork it here</Button>;
  return (
    <Empty icon={OutsideIcon} title="This session runs outside Watchbill" action={action}>
      You can follow it here, and answer it in its own terminal. Once it exits, you can resume it
      here.
    </Empty>
  );
}
