import type { Session } from "@/api/types";
import { Banner } from "@/components/banner";
import { Empty, Loading } from "@/components/empty";
import { icon, WarningIcon } from "@/components/icon";
import { useOutline } from "@/reader/outline";
import { Reader } from "@/reader/reader";
import { route } from "@/state/route";

export const path = "conversation";
export const label = "Conversation";
export const order = 20;
export const component = ConversationTab;

const SpeechIcon = icon("M2.5 3h11v8h-6l-3 2.5V11h-2Z");

function ConversationTab({ session }: { session: Session }) {
  const id = session.conversation_id;
  // Clearing a session gives it another conversation.
  return id ? <Following key={id} reference={id} live={session.running} /> : <NothingYet />;
}

function Following({ reference, live }: { reference: string; live: boolean }) {
  const at = route.value.query.get("at");
  const { outline, asked, error } = useOutline(reference, at, live);
  if (outline?.conversation.messages?.length) {
    return (
      <>
        {error && <Banner tone="warning">{error}</Banner>}
        <Reader reference={reference} outline={outline} asked={asked} follow />
      </>
    );
  }
  if (outline) return <NothingYet />;
  if (!error) return <Loading />;
  return (
    <Empty icon={WarningIcon} title="The conversation did not load">
      {error}
    </Empty>
  );
}

function NothingYet() {
  return (
    <Empty icon={SpeechIcon} title="Nothing said yet">
      The conversation appears here after its first prompt.
    </Empty>
  );
}
