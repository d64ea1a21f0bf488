import "./frame.css";
import { effect } from "@preact/signals";
import { Banner } from "@/components/banner";
import { DialogOutlet } from "@/components/dialog";
import { Empty, Loading } from "@/components/empty";
import { icon, WarningIcon } from "@/components/icon";
import { ToastOutlet } from "@/components/toast";
import { build, connection, notice } from "@/state/connection";
import { needy } from "@/state/sessions";
import { currentPage } from "./pages";
import { Rail } from "./rail";

const LockIcon = icon("M3.5 7h9v6.5h-9ZM5.5 7V5a2.5 2.5 0 0 1 5 0v2");

effect(() => {
  const count = needy.value.length;
  if (connection.value === "down") document.title = "Offline · Watchbill";
  else if (connection.value === "signed-out") document.title = "Signed out · Watchbill";
  else document.title = count ? `(${count}) Watchbill` : "Watchbill";
});

export function Frame() {
  return (
    <div class="frame" data-connection={connection.value}>
      <Rail />
      <main>
        <Content />
      </main>
      <DialogOutlet />
      <ToastOutlet />
    </div>
  );
}

function Content() {
  const Page = currentPage.value?.component;
  const down = connection.value === "down";
  if (connection.value === "signed-out") {
    return (
      <Empty icon={LockIcon} title="This browser is not signed in">
        Run <code>watchbill open</code> for a new link. Each link works once.
      </Empty>
    );
  }
  if (build.value === null) {
    if (!down) return <Loading />;
    return (
      <Empty icon={WarningIcon} title="The daemon is not answering">
        Run <code>watchbill</code> to start it. This page connects by itself.
      </Empty>
    );
  }
  return (
    <>
      {down && (
        <Banner tone="danger">
          The daemon is not answering, so this page is out of date. Your sessions keep running. Run{" "}
          <code>watchbill</code> and it reconnects by itself.
        </Banner>
      )}
      {notice.value && <Banner tone="info">{notice.value}</Banner>}
      <div class="frame-page">{Page && <Page />}</div>
    </>
  );
}
